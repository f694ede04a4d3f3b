"""Reading back what ``analyze`` wrote for one file."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hsdaemon.analysis.tables import as_text

SUMMARY = "summary.json"
LONGEST_CELL = 2**31 - 1


class Response(NamedTuple):
    """A change of emotion that the system or a rater saw in a person or in the group."""

    t: float
    person: str
    emotion: str


def read_summary(folder: Path) -> dict[str, Any]:
    """Load ``summary.json``."""
    return dict(json.loads((folder / SUMMARY).read_text(encoding="utf-8")))


def read_changes(folder: Path) -> list[Response]:
    """List the changes of emotion by time."""
    rows = read_rows(folder / "changes.csv")
    return sorted(Response(float(row["t"]), row["person"], row["emotion"]) for row in rows)


def read_rows(path: Path) -> Iterator[dict[str, str]]:
    """Give a table's rows one at a time."""
    csv.field_size_limit(LONGEST_CELL)
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file)


def as_written(cell: str) -> str:
    """Undo ``as_text``."""
    return cell[1:] if as_text(cell[1:]) == cell else cell
