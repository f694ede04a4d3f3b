"""``hsdaemon run``."""

from pathlib import Path
from typing import Annotated

import typer

from hsdaemon.cli.common import ConfigFile, start_log, stop_on_signals
from hsdaemon.errors import ConfigError


def run(
    config: ConfigFile = None,
    replay: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Play a recording in place of live sources.")
    ] = None,
    speed: Annotated[float, typer.Option(help="Of a replay; inf for the fastest.")] = 1.0,
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Replay as analyze would, not as it was recorded.")
    ] = False,
    lsl: Annotated[
        bool, typer.Option("--lsl", help="Replay into LSL outlets, and estimate nothing.")
    ] = False,
) -> None:
    """Run the daemon until it is stopped."""
    stop = stop_on_signals()
    start_log()
    from hsdaemon.config.file import load_config

    settings = load_config(config)
    if not speed > 0:
        raise ConfigError(f"--speed should be above 0, not {speed:g}")
    if not replay and (lsl or afresh or speed != 1):
        raise ConfigError("--speed, --afresh and --lsl go with --replay FILE")
    if replay and lsl:
        from hsdaemon.service.outlets import play_into_lsl

        play_into_lsl(replay, settings, stop, speed=speed)
    elif replay:
        from hsdaemon.service.replay import run_replay

        run_replay(replay, settings, stop, speed=speed, afresh=afresh)
    elif settings.source:
        from hsdaemon.service.live import run_live

        run_live(settings, stop)
    elif config:
        raise ConfigError(f"{config} has no [[source]], so there is nothing to read")
    else:
        raise ConfigError("give a configuration with -c FILE, or a recording with --replay FILE")
