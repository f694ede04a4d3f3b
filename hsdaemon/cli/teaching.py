"""What ``train`` and ``evaluate`` share."""

from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

import typer

from hsdaemon.cli.studies import progress_bar
from hsdaemon.learning.request import LeaveOut, Request, Target

Data = Annotated[
    list[Path],
    typer.Argument(metavar="DATA", help="A labels.csv, its folder, or recordings with markers."),
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Gets the results.")]
Wanted = Annotated[
    Target | None,
    typer.Option(help="What to learn. By default axes if there are ratings, and else classes."),
]
Methods = Annotated[
    list[str] | None,
    typer.Option(
        "--method",
        metavar="[CHANNEL=]NAME",
        help="logistic (the default), fisher, sffs, hybrid, thresholds, cues or none; "
        "repeatable. For trend: estimates, features, measures, words or lasca.",
    ),
]
Classes = Annotated[
    list[str] | None,
    typer.Option(
        "--class",
        metavar="NAME[=CONDITION,...]",
        help="A class, and the conditions in it. Repeatable. By default each condition is one.",
    ),
]
LeftOut = Annotated[
    LeaveOut | None, typer.Option(help="By default people, or days if there is one person.")
]
WindowS = Annotated[
    float | None, typer.Option(metavar="S", help="For trend: a window's length, such as 3 or 5.")
]
Change = Annotated[
    float | None,
    typer.Option(
        metavar="SHARE",
        help="For trend: the least change of a rating, as a share of the scale, such as 0.1.",
    ),
]


def teach(
    data: Sequence[Path],
    config: Path | None,
    *,
    leave_out: LeaveOut | None,
    jobs: int,
    scheduler: str | None,
    again: bool,
    **asked: Any,
) -> None:
    """Run the task that the target names. ``asked`` are the fields of the request."""
    from rich.console import Console

    from hsdaemon.analysis.workers import Workers
    from hsdaemon.config.file import load_config
    from hsdaemon.learning.study import Study, find_sources
    from hsdaemon.perceivers.first_use import fetch_for_files

    request, console = Request(config=load_config(config), **asked), Console(stderr=True)
    workers, sources = Workers(jobs, scheduler), find_sources(data)
    fetch_for_files(list(sources), request.config, console.out)
    task = "trend" if request.target == Target.TREND else "lab"
    with progress_bar(console, "Playing", len(sources)) as show:
        study = Study(sources, request.out, request.config, workers, leave_out, again, show)
        try:
            lines = resolve_name(f"hsdaemon.learning.{task}.task:run")(study, request)
        finally:
            skipped = [f"{study.skipped} of {len(sources)} files were up to date"] * bool(
                study.skipped
            )
            for note in [*skipped, *study.notes]:
                console.out(note, highlight=False)
    print(*lines, sep="\n")
