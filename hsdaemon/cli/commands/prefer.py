"""``hsdaemon prefer``."""

from typing import Annotated

import typer

from hsdaemon.cli.common import ConfigFile, control_of, warn
from hsdaemon.cli.seats import OneSeat


def prefer(
    ignore: Annotated[
        str | None,
        typer.Option(metavar="CHANNELS", help='To leave out, such as ecg,face; "" for none.'),
    ] = None,
    learn: Annotated[bool | None, typer.Option(help="Learn from their self-reports.")] = None,
    prior: Annotated[bool | None, typer.Option(help="Use their past states as a prior.")] = None,
    person: OneSeat = None,
    config: ConfigFile = None,
) -> None:
    """Show or change how the participant in a seat is read."""
    channels = None if ignore is None else ignore.replace(",", " ").split()
    with control_of(config) as control:
        reply = control.prefer(person=person, ignore=channels, learn=learn, prior=prior)
    warn(reply.warnings)
    for name, value in (reply.preferences or {}).items():
        print(f"{name}: {', '.join(value) or 'none' if name == 'ignore' else _yes_or_no(value)}")


def _yes_or_no(is_on: bool) -> str:
    return "yes" if is_on else "no"
