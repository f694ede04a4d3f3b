"""``hsdaemon agreement``."""

import json
from pathlib import Path
from typing import Annotated

import typer

from hsdaemon.cli.common import warn
from hsdaemon.errors import ConfigError, RecordingError

LONGEST_WINDOW_S = 3600


def agreement(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="RATINGS", help="Files of annotate, CSV, .xlsx, or folders."),
    ],
    system: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The results of analyze, or a sheet.")
    ] = None,
    window: Annotated[
        float, typer.Option(metavar="SECONDS", help="How far apart two marks may match.")
    ] = 20.0,
    person: Annotated[
        list[str] | None, typer.Option(metavar="NAME=SEAT", help="Who is who, such as Ann=p1.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="For scripts.")] = False,
) -> None:
    """Score how raters agree with each other and with the system, beside chance."""
    from hsdaemon.analysis.agreement.accounts import gather
    from hsdaemon.analysis.agreement.scores import score
    from hsdaemon.analysis.agreement.wording import tables

    if not 0 <= window <= LONGEST_WINDOW_S:
        raise ConfigError(f"--window should be from 0 to {LONGEST_WINDOW_S} s, not {window:g}")
    seats = {}
    for written in person or ():
        name, _, seats[name] = written.rpartition("=")
        if not (name and seats[name]):
            raise ConfigError(f"--person should be NAME=SEAT, such as Ann=p1, not {written!r}")
    notes: list[str] = []
    scores = score(gather(files, system, seats, notes).values(), window)
    warn(notes)
    if not (shown := tables(scores)):
        raise RecordingError(
            "there is nothing to compare: give two raters of the same video, or --system"
        )
    if as_json:
        typer.echo(json.dumps(scores | {"notes": notes}, indent=2))
    else:
        counts = f"Videos: {scores['videos']}. Raters: {len(scores['raters'])}."
        typer.echo("\n\n".join([counts, *shown]))
