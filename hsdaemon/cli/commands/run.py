"""``hsdaemon run``."""

from pathlib import Path
from threading import Event
from typing import Annotated

import typer

from hsdaemon.cli.common import (
    BAD_CONFIGURATION,
    ConfigFile,
    hangups,
    leave,
    start_log,
    stop_on_signals,
)
from hsdaemon.errors import ConfigError, HsdaemonError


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
    """Run the daemon until it is stopped. SIGHUP makes it read its sources again."""
    stop = stop_on_signals()
    start_log()
    if not speed > 0:
        raise ConfigError(f"--speed should be above 0, not {speed:g}")
    if replay:
        _replay(replay, config, stop, speed=speed, afresh=afresh, lsl=lsl)
    elif lsl or afresh or speed != 1:
        raise ConfigError("--speed, --afresh and --lsl go with --replay FILE")
    elif config:
        _run_live(config, stop)
    else:
        raise ConfigError("give a configuration with -c FILE, or a recording with --replay FILE")


def _run_live(path: Path, stop: Event) -> None:
    reloads = hangups()
    from hsdaemon.models.store import ModelError
    from hsdaemon.service.live import run_live
    from hsdaemon.service.reloading import load_runnable
    from hsdaemon.service.supervisor import notify

    try:
        run_live(load_runnable(path), stop, path=path.absolute(), reloads=reloads)
    except HsdaemonError as error:
        notify(STATUS=error)
        leave(BAD_CONFIGURATION if isinstance(error, ConfigError | ModelError) else 1, error)
    leave(0)


def _replay(
    path: Path, config: Path | None, stop: Event, *, speed: float, afresh: bool, lsl: bool
) -> None:
    from hsdaemon.config.file import load_config

    if lsl:
        from hsdaemon.service.outlets import play_into_lsl

        play_into_lsl(path, load_config(config), stop, speed=speed)
    else:
        from hsdaemon.service.replay import run_replay

        run_replay(path, load_config(config), stop, speed=speed, afresh=afresh)
