"""``hsdaemon web``."""

import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from hsdaemon.cli.common import ConfigFile, start_log, stop_on_signals


def web(
    config: ConfigFile = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="In place of web.port; 0 for any.")
    ] = None,
    token_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="In place of web.token_file.")
    ] = None,
) -> None:
    """Serve the dashboard: a running daemon, live in a browser."""
    stop = stop_on_signals()
    start_log()
    from hsdaemon.config.file import load_config
    from hsdaemon.web.dashboard import open_dashboard

    settings = load_config(config)
    given = {"port": port, "token_file": token_file}
    server = settings.web.model_copy(update={k: v for k, v in given.items() if v is not None})
    with open_dashboard(server, settings.zmq.address) as address:
        if server.token_file and not sys.stdout.isatty():  # A lasting token stays out of logs.
            address = f"{address.partition('=')[0]}=TOKEN, with the token in {server.token_file}"
        print(f"Dashboard: {address}", flush=True)
        while not stop.is_set():
            time.sleep(0.1)
