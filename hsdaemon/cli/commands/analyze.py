"""``hsdaemon analyze``."""

from pathlib import Path
from typing import Annotated

import typer

from hsdaemon.cli.common import ConfigFile
from hsdaemon.cli.studies import Again, Jobs, Scheduler, progress_bar
from hsdaemon.errors import ConfigError


def analyze(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE", help="XDF, CSV, EDF, exports, sound, video.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets a folder for each file.")],
    config: ConfigFile = None,
    rate: Annotated[float | None, typer.Option(metavar="HZ", help="Estimates a second.")] = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    again: Again = False,
    report: Annotated[bool, typer.Option(help="Also write a page of plots.")] = True,
    words: Annotated[
        bool, typer.Option("--words", help="Also score what is said, if it is English.")
    ] = False,
    overlay: Annotated[
        bool, typer.Option("--overlay", help="Also write each video with boxes and labels.")
    ] = False,
) -> None:
    """Run the engine over recordings, each on its own."""
    from rich.console import Console

    from hsdaemon.analysis.batch import analyze_all
    from hsdaemon.analysis.workers import Workers
    from hsdaemon.config.file import FASTEST_HZ, SLOWEST_HZ, load_config
    from hsdaemon.perceivers.first_use import fetch_for_files

    settings, workers = load_config(config), Workers(jobs, scheduler)
    if rate is not None:
        if not SLOWEST_HZ <= rate <= FASTEST_HZ:
            raise ConfigError(
                f"--rate should be from {SLOWEST_HZ:g} to {FASTEST_HZ:g}, not {rate:g}"
            )
        settings = settings.model_copy(update={"rate_hz": rate})
    console = Console(stderr=True)
    if words:
        speech = settings.speech.model_copy(update={"words": True})
        settings = settings.model_copy(update={"speech": speech})
    if overlay:
        video = settings.video.model_copy(update={"overlay": True})
        settings = settings.model_copy(update={"video": video})
    fetch_for_files(files, settings, console.out)
    has_failed = False
    with progress_bar(console, "Analysing", len(set(files))) as show:
        for path, folder, (notes, error, *_), was_skipped in analyze_all(
            files, out, settings, workers, with_report=report, again=again, on_progress=show
        ):
            verb = "are up to date" if was_skipped else "are"
            lines = [f"{path}: {note}" for note in notes]
            lines.append(f"hsdaemon: {error}" if error else f"{path}: results {verb} in {folder}")
            console.out(*lines, sep="\n", highlight=False)
            has_failed |= bool(error)
    raise typer.Exit(has_failed)
