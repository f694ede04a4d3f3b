"""``hsdaemon emulate``."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from hsdaemon.cli.common import ConfigFile, stop_on_signals


def emulate(
    device: Annotated[
        str,
        typer.Argument(
            metavar="DEVICE", help="bitalino, chords, cyton, cyton-daisy, lines or shimmer3."
        ),
    ],
    play: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A recording, in place of simulated signals."),
    ] = None,
    link: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The name to give the port.")
    ] = None,
    config: ConfigFile = None,
) -> None:
    """Play a serial device on a pseudo-terminal, and print the [[source]] that reads it.

    A configuration says what the recording's signals are, as for analyze.
    """
    stop = stop_on_signals()
    signal.signal(signal.SIGHUP, lambda *_: stop.set())  # A closed terminal must leave no link.
    from hsdaemon.config.file import load_config
    from hsdaemon.setup.emulation import run_emulator

    run_emulator(device, stop, typer.echo, recording=play, config=load_config(config), link=link)
