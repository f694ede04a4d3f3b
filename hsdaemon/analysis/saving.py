"""Putting results on the disk, or saying why not."""

import csv
import io
import os
from collections.abc import Iterable
from pathlib import Path

from hsdaemon.errors import RecordingError


def make_folder(out: Path) -> None:
    """Make a folder for results, or say why not."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise RecordingError(f"cannot write to {out}: {error.strerror}") from None


def write_whole(path: Path, text: str, mode: int = 0o666) -> None:
    """Replace a file at once, so that no reader finds half of it, even after a crash."""
    unfinished = path.with_name(f".{path.name}")
    try:
        unfinished.touch(mode)
        with unfinished.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    except OSError as error:
        raise RecordingError(f"cannot write {path}: {error.strerror}") from None


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """Give a small table as text."""
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue()
