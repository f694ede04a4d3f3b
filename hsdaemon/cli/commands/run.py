"""``hsdaemon run``."""

from pathlib import Path
from typing import Annotated

import typer

from hsdaemon.cli.common import ConfigFile, start_log, stop_on_signals
from hsdaemon.errors import ConfigError


def run(
    config: ConfigFile = None,
    replay: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Play an XDF file in place of live sources.")
    ] = None,
    speed: Annotated[float, typer.Option(min=0.01, help="Of a replay, against real time.")] = 1.0,
) -> None:
    """Run the daemon until it is stopped."""
    stop = stop_on_signals()
    start_log()
    from hsdaemon.config import load_config

    settings = load_config(config)
    if replay:
        from hsdaemon.service.replay import run_replay

        run_replay(replay, settings, stop, speed=speed)
    elif settings.source:
        from hsdaemon.service.live import run_live

        run_live(settings, stop)
    elif config:
        raise ConfigError(f"{config} has no [[source]], so there is nothing to read")
    else:
        raise ConfigError("give a configuration with -c FILE, or a recording with --replay FILE")
