"""``hsdaemon mark``."""

from typing import Annotated

import typer

from hsdaemon.cli.common import ConfigFile, control_of, warn


def mark(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Such as the condition that begins.")],
    config: ConfigFile = None,
    person: Annotated[
        str | None, typer.Option(metavar="SEAT", help="By default, it is for everyone.")
    ] = None,
) -> None:
    """Add a marker to a running daemon's events and recording."""
    with control_of(config) as control:
        warn(control.mark(text, person=person).warnings)
