"""``hsdaemon web``."""

import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from hsdaemon.cli.common import (
    BAD_CONFIGURATION,
    ConfigFile,
    daemon_address,
    leave,
    start_log,
    stop_on_signals,
)
from hsdaemon.errors import ConfigError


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
    given = {"port": port, "token_file": token_file}
    try:
        _serve(config, {key: value for key, value in given.items() if value is not None})
    except ConfigError as error:
        leave(BAD_CONFIGURATION, error)


def _serve(config: Path | None, given: Mapping[str, object]) -> None:
    stop = stop_on_signals()
    start_log()
    from hsdaemon.config.file import load_config
    from hsdaemon.web.dashboard import open_dashboard

    server = load_config(config).web.model_copy(update=given)
    with open_dashboard(server, daemon_address(config)) as address:
        if server.token_file and not sys.stdout.isatty():  # A lasting token stays out of logs.
            address = f"{address.partition('=')[0]}=TOKEN, with the token in {server.token_file}"
        print(f"Dashboard: {address}", flush=True)
        while not stop.is_set():
            time.sleep(0.1)
