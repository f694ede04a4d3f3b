"""Reading a ``labels.csv``, as programs write it and as spreadsheets save it."""

import csv
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from hsdaemon.affect import AXES
from hsdaemon.errors import HsdaemonError

LARGEST_BYTES = 64 << 20
COLUMNS = ("file", "subject", "day", "person", "start", "end", "emotion", *AXES)
HEADER_WITHIN = 20
OTHER_AXES = {"valence": "pleasure", "dominance": "stance"}
_OTHER_NAMES = {
    **dict.fromkeys(("condition", "class", "label"), "emotion"),
    "participant": "subject",
    **OTHER_AXES,
}
_UNKNOWN = ("", "na", "n/a", "#n/a", "nan", "null")
"""As R, pandas and spreadsheets write an empty cell. "None" may be a condition."""


class LabelError(HsdaemonError):
    """The labels cannot be read, or nothing can be learned from them."""


@dataclass(frozen=True)
class Segment:
    """A labelled stretch, in seconds. A missing rating is NaN."""

    start: float
    end: float
    condition: str
    arousal: float = math.nan
    pleasure: float = math.nan
    stance: float = math.nan


class Whose(NamedTuple):
    """Whom some labels are about. What the table does not say is empty."""

    file: Path
    subject: str
    day: str
    person: str
    """The seat, in a recording of several people."""


def is_table(path: Path) -> bool:
    """Tell a table of labels from a recording, by its name or else by its header."""
    suffix = path.suffix.lower()
    if not path.is_file() or suffix not in (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods"):
        return False
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return bool(_find_header(path, list(islice(file, HEADER_WITHIN))))
    except OSError, csv.Error, LabelError:
        return "labels" in path.stem.lower()


def read_labels(path: Path) -> dict[Whose, list[Segment]]:
    """List the labelled stretches, in the order of the files' names."""
    labels: dict[Whose, list[Segment]] = {}
    spellings: dict[str, str] = {}
    for line, cells in _rows(path):
        try:
            if not cells["file"] or not cells["subject"]:
                raise ValueError(f"its {'subject' if cells['file'] else 'file'} is empty")
            file = path.parent / cells["file"].replace("\\", "/")
            subject = spellings.setdefault(identity(cells["subject"]), cells["subject"])
            whose = Whose(file, subject, _text(cells["day"]), _text(cells["person"]))
            labels.setdefault(whose, []).append(_segment(cells))
        except ValueError as error:
            raise LabelError(f"{path}, line {line}: {error}") from None
    if not labels:
        raise LabelError(f"{path} has no labels below its header")
    return dict(sorted(labels.items()))


def identity(subject: str) -> str:
    """Give one key to the ways of typing a name, or its bearer would be on both sides of a fold."""
    name = normalize("NFKC", subject).casefold().strip(". ").removeprefix("sub-")
    return re.sub(r"(?<!\d)0+(?=\d)", "", name)  # A spreadsheet makes 7 of 07.


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise LabelError(f"{path} is larger than the {LARGEST_BYTES >> 20} MB that it may be")
        lines = path.read_text(encoding="utf-8-sig").split("\n")
        top, separator, header = _find_header(path, lines)
        # Unless it is strict, a quote that is never closed swallows all the rows below it.
        reader = csv.reader(
            lines[top + 1 :], delimiter=separator, skipinitialspace=True, strict=True
        )
        for row in reader:
            line, cells = top + 1 + reader.line_num, [cell.strip() for cell in row]
            if any(cells[len(header) :]):
                raise LabelError(f"{path}, line {line}: it has more cells than the header")
            if any(cells) and not cells[0].startswith("#"):
                yield line, dict.fromkeys(COLUMNS, "") | dict(zip(header, cells, strict=False))
    except OSError as error:
        raise LabelError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise LabelError(f"{path} is not UTF-8 text; save it again as CSV UTF-8") from None
    except csv.Error as error:
        raise LabelError(f"{path} is no CSV table ({error}); look for a stray quote") from None


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    for top, line in enumerate(lines[:HEADER_WITHIN]):
        for separator in ",;\t":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [cell.strip().lower() for cell in cells]
            names = [n if _OTHER_NAMES.get(n) in names else _OTHER_NAMES.get(n, n) for n in names]
            if "file" in names and "subject" in names:
                if twice := [name for name in COLUMNS if names.count(name) > 1]:
                    raise LabelError(f"{path} has two columns for {twice[0]}")
                if ("start" in names) != ("end" in names):
                    raise LabelError(f"{path} needs both a start and an end column, or neither")
                return top, separator, names
    raise LabelError(f"{path} needs a header such as file,subject,start,end,emotion,arousal")


def _segment(cells: dict[str, str]) -> Segment:
    start, end = _number(cells, "start", 0.0), _number(cells, "end", math.inf)
    if start >= end:
        raise ValueError(f"its end, {end:g}, is not after its start, {start:g}")
    ratings = [_number(cells, axis, math.nan) for axis in AXES]
    for axis, rating in zip(AXES, ratings, strict=True):
        if abs(rating) > 1:
            raise ValueError(f"its {axis} is {rating:g}; rescale the ratings to lie from -1 to 1")
    return Segment(start, end, _text(cells["emotion"]), *ratings)


def _text(cell: str) -> str:
    return "" if cell.lower() in _UNKNOWN else normalize("NFC", cell)


def _number(cells: dict[str, str], column: str, default: float) -> float:
    text = cells[column]
    if text.lower() in (*_UNKNOWN, "none"):
        return default
    is_time = column not in AXES
    if is_time and text[-4:-3] == "," and text[0] != "0":
        raise ValueError(f"its {column}, {text!r}, may or may not be thousands; use no comma")
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        wanted = "a number of seconds" if is_time else "a number from -1 to 1"
        raise ValueError(f"its {column}, {text!r}, is not {wanted}") from None
