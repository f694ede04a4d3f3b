"""``hsdaemon participant``."""

from typing import Annotated

import typer

from hsdaemon.cli.common import ConfigFile, control_of, warn
from hsdaemon.cli.seats import OneSeat
from hsdaemon.errors import CommandError


def participant(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="Such as sub-07.")] = None,
    config: ConfigFile = None,
    person: OneSeat = None,
    clear: Annotated[bool, typer.Option("--clear", help="Leave the seat unnamed.")] = False,
) -> None:
    """Say who sits in a seat. It forgets all that was learned there, and closes the file."""
    if clear == (name is not None):
        raise CommandError("give either the participant's name or --clear")
    with control_of(config) as control:
        reply = control.seat(name, person=person)
    warn(reply.warnings)
    if reply.closed:
        print(f"closed {reply.closed}")
    print(f"{reply.person} is now {name or 'unnamed'}")
    print(f"recording to {reply.path}" if reply.path else "nothing is being recorded")
