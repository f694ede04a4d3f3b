"""One file's folder of results."""

import json
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from hsdaemon.analysis.conditions import find_spans
from hsdaemon.analysis.epochs import Epochs, Row
from hsdaemon.analysis.report.courses import Courses
from hsdaemon.analysis.report.writing import write_report
from hsdaemon.analysis.tabulating import tabulate
from hsdaemon.config.file import Config
from hsdaemon.engine.inputs import ROOM
from hsdaemon.errors import HsdaemonError
from hsdaemon.perceivers.catalogue import VIDEO_SUFFIXES
from hsdaemon.recording.formats import name_parts
from hsdaemon.recording.playback import Playback

OVERLAY = "overlay.mp4"


class Outcome(NamedTuple):
    """How a file fared."""

    notes: list[str]
    error: str | None = None
    epochs: Sequence[Row] = ()
    meanings: Mapping[str, str] = {}
    """Of the channels' columns in ``epochs``."""


def analyze(
    path: Path,
    folder: Path,
    config: Config,
    *,
    with_report: bool = True,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Outcome:
    """Write a file's tables, summary and report. Earlier results stay until the new are whole."""
    unrecognised = f"{path} has no signal that is recognised"
    try:
        with Playback(path, config, on_progress) as playback:
            if not playback.routes:
                return Outcome(playback.notes, unrecognised)
            folder.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=folder, prefix=".") as name:
                scratch = Path(name)
                epochs = _plan_epochs(playback)
                courses = Courses() if with_report else None
                figures = tabulate(playback, config.recipe, scratch, epochs, courses, on_progress)
                if config.video.overlay and path.suffix.lower() in VIDEO_SUFFIXES:
                    playback.notes += _draw_overlay(path, scratch)
                playback.notes[:] = dict.fromkeys(playback.notes)
                _write_summary(scratch / "summary.json", path, figures, playback.notes)
                rows = _epoch_rows(path, folder, epochs)
                if courses:
                    write_report(scratch, courses, rows)
                for optional in ("report.html", OVERLAY):
                    (folder / optional).unlink(missing_ok=True)
                for result in scratch.iterdir():
                    result.replace(folder / result.name)
    except HsdaemonError as error:
        return Outcome([], str(error))
    except OSError as error:
        return Outcome([], f"cannot write the results of {path} to {folder}: {error.strerror}")
    if not playback.has_biosignal:
        return Outcome(playback.notes, unrecognised)
    meanings = {name: text for own in epochs.values() for name, text in own.meanings().items()}
    return Outcome(playback.notes, None, rows, meanings)


def _plan_epochs(playback: Playback) -> dict[str, Epochs]:
    lines = playback.markers()
    return {
        person: Epochs(find_spans(person, lines, playback.seats, playback.notes), playback.rate_hz)
        for person in dict.fromkeys(route.person for route in playback.routes)
        if person != ROOM
    }


def _epoch_rows(path: Path, folder: Path, epochs: dict[str, Epochs]) -> list[Row]:
    named = name_parts(path).get("sub") if len(epochs) == 1 else None
    named = None if named == "unnamed" else named
    return [
        row
        | {"file": str(path), "results": folder.name, "person": person}
        | {"participant": row["participant"] or (named and f"sub-{named}")}
        for person, own in epochs.items()
        for row in own.rows()
    ]


def _draw_overlay(path: Path, folder: Path) -> list[str]:
    """Give a note if it cannot be done, as that is no reason to lose the tables."""
    from hsdaemon.analysis.overlay import write_overlay  # It needs the video extra.

    try:
        write_overlay(path, folder, folder / OVERLAY)
    except HsdaemonError as error:
        (folder / OVERLAY).unlink(missing_ok=True)
        return [f"there is no overlay, because {error}"]
    return []


def _write_summary(path: Path, source: Path, figures: dict[str, Any], notes: list[str]) -> None:
    summary = {"file": source.name, "version": version("hsdaemon"), **figures, "notes": notes}
    path.write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
