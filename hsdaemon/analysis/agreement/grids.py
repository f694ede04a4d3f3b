"""A spreadsheet as rows of text, and the header among them."""

import csv
import datetime as dt
import io
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

from hsdaemon.analysis.agreement.words import EMOTION_OF, TONE_OF, plain
from hsdaemon.analysis.results import as_written
from hsdaemon.errors import RecordingError
from hsdaemon.recording.text.cells import open_lines

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
LARGEST_MB = 20
WIDEST = 500
HEADER_WITHIN = 30
_COLUMNS = {
    "video": "(video|file|clip|meeting|recording|item|stimulus) ?(name|id|file)?",
    "rater": "(rater|annotator|coder|observer|judge|listener) ?(name|id)?",
    "time": r"(t|time ?(stamp|code)?|when|onset|(start|begin) ?(time)?|seconds|secs?)( in)?"
    r" ?(?P<unit>m?s|m?secs?|(milli)?seconds|min|minutes|[hms ]+)?",
    "person": "(person|who|actor|speaker|seat|target) ?(name|id)?",
    "subject": "(subject|participant) ?(name|id)?|name",
    "emotion": "emotions?|emotion (label|category|shift)|label|category|feeling",
    "word": "(finer )?word",
    "strength": "strength|intensity",
    "length": "video (length|duration)( s)?",
    "tone": "(final |overall )?(group )?tone",
}

type Row = list[str]


class Grid(NamedTuple):
    """The table on one sheet."""

    sheet: str
    """Empty in a text file."""
    columns: dict[str, int]
    """The place of each column that is understood."""
    time_unit: str
    raters: dict[str, int]
    """Where each rater has a column of labels."""
    rows: list[tuple[int, Row]]
    """With their numbers in the file."""


def read_grids(path: Path) -> list[Grid]:
    """Find the table of ratings on each sheet."""
    suffix = path.suffix.lower()
    _limit(path.stat().st_size, LARGEST_MB)
    if suffix not in SUFFIXES:
        raise RecordingError("it is neither CSV nor .xlsx; save it as one of those")
    if suffix.startswith(".xls"):
        grids = [grid for name, rows in _workbook(path) if (grid := _find_table(name, rows))]
    else:
        with open_lines(path) as file:
            grids = _read_text(file.read())
    if not grids:
        raise RecordingError(
            "it has no header that names an emotion or a tone column, such as"
            " video, rater, time, person, emotion, tone"
        )
    return grids


def _limit(size: int, most_mb: int) -> None:
    if size > most_mb * 1e6:
        raise RecordingError(f"it holds {size / 1e6:.0f} MB, and the limit is {most_mb}")


def _read_text(text: str) -> list[Grid]:
    """Take the separator by which most columns are understood."""
    found = {mark: grid for mark in ",;\t|" if (grid := _find_table("", _split(text, mark)))}
    if not found:
        return []
    separator = max(found, key=lambda mark: len(found[mark].columns))
    _split(text, separator, strict=True)  # A quote that is never closed swallows the rows below.
    return [found[separator]]


def _split(text: str, separator: str, *, strict: bool = False) -> list[Row]:
    lines = io.StringIO(text)
    try:
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict))
    except csv.Error as error:
        raise RecordingError(
            f"its rows cannot be told apart ({error}); look for a stray quote"
        ) from None


def _workbook(path: Path) -> Iterator[tuple[str, list[Row]]]:
    from openpyxl import load_workbook

    try:
        with ZipFile(path) as archive:
            _limit(sum(part.file_size for part in archive.infolist()), 5 * LARGEST_MB)
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = load_workbook(file, read_only=True, data_only=True)
            for sheet in (sheet for sheet in book if sheet.sheet_state == "visible"):
                sheet.reset_dimensions()  # Some programs state them wrongly.
                yield sheet.title, [list(map(_shown, row[:WIDEST])) for row in sheet.iter_rows()]
    except RecordingError:
        raise
    except Exception:  # noqa: BLE001 (openpyxl passes on whatever its parsers raise)
        raise RecordingError("it is no .xlsx workbook, is damaged or has a password") from None


def _shown(cell: Any) -> str:
    """Give a cell as its writer saw it. Excel holds a typed 1:23 as hours and minutes."""
    value = cell.value
    if isinstance(value, dt.time):
        value = dt.datetime.combine(dt.date.min, value) - dt.datetime.min
    if isinstance(value, dt.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        shown = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
        # From 24:00 on, Excel adds seconds of its own to what was typed.
        is_typed = cell.number_format == "[h]:mm:ss" and minutes >= 24 * 60 and not seconds
        return shown if is_typed or "s" not in cell.number_format else f"{shown}:{seconds:06.3f}"
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


def _find_table(sheet: str, rows: list[Row]) -> Grid | None:
    filled = [
        (number, [as_written(cell.strip()) for cell in row])
        for number, row in enumerate(rows, 1)
        if any(map(str.strip, row))
    ]
    found = []
    for at, (_, header) in enumerate(filled[:HEADER_WITHIN]):
        columns, unit = _understand(header)
        if columns:
            body = [(number, row) for number, row in filled[at + 1 :] if row != header]
            has_labels = bool(columns.keys() & {"emotion", "word", "tone"})
            raters = {} if has_labels or "rater" in columns else _rater_columns(header, body)
            if has_labels or raters:
                found.append(Grid(sheet, columns, unit, raters, body))
    return max(found, key=lambda grid: len(grid.columns), default=None)


def _understand(header: Row) -> tuple[dict[str, int], str]:
    columns: dict[str, int] = {}
    unit = ""
    for place, title in enumerate(header[:WIDEST]):
        words = re.sub(r"[\W_]+", " ", plain(title)).strip()
        bare = re.sub(r"\s*[(\[].*", "", plain(title))
        for name, pattern in _COLUMNS.items():
            match = re.fullmatch(pattern, words) or re.fullmatch(pattern, bare)
            if match and columns.setdefault(name, place) == place and name == "time":
                unit = match["unit"] or ""
    return columns, unit


def _rater_columns(header: Row, body: list[tuple[int, Row]]) -> dict[str, int]:
    def holds_labels(place: int) -> bool:
        cells = [plain(row[place]) for _, row in body[:200] if place < len(row) and row[place]]
        return sum(cell in EMOTION_OF or cell in TONE_OF for cell in cells) > len(cells) / 2

    return {title: at for at, title in enumerate(header[:WIDEST]) if title and holds_labels(at)}
