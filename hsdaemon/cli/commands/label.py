"""``hsdaemon label``."""

from typing import Annotated

import typer

from hsdaemon.affect import EMOTIONS
from hsdaemon.cli.common import ConfigFile, control_of, warn
from hsdaemon.cli.seats import OneSeat

Rating = Annotated[float | None, typer.Option(metavar="RATING", help="From -1 to 1.")]


def label(
    emotion: Annotated[
        str | None, typer.Argument(metavar="EMOTION", help=f"One of {', '.join(EMOTIONS)}.")
    ] = None,
    arousal: Rating = None,
    pleasure: Rating = None,
    stance: Rating = None,
    span: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="How far back it holds; 10 by default.")
    ] = None,
    person: OneSeat = None,
    config: ConfigFile = None,
) -> None:
    """Record how a participant says that they feel."""
    with control_of(config) as control:
        reply = control.label(
            emotion, arousal=arousal, pleasure=pleasure, stance=stance, person=person, span_s=span
        )
    warn(reply.warnings)
    print(f"{reply.person}: noted{' and learned' if reply.learned else ''}")
