"""Finding the table in a text file: its separator, its first row and its header."""

import csv
import re
import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from hsdaemon.engine.recognise import kind_named
from hsdaemon.errors import RecordingError, SignalError
from hsdaemon.signals import SCALES, spell_unit
from hsdrivers.stream import MAX_COLUMNS, Column

SPACES = " "
MISSING = ("", "nan", "na", "n/a", "#n/a", "null", "none", "-", ".")
GROUPED = re.compile(r"-?[1-9]\d{0,2}((,\d{3})+(\.\d+)?|(\.\d{3})+(,\d+)?)")
CLOCK = re.compile(r"(?:^|[ T_])(?:(\d{1,3}):)?(\d\d?):(\d\d(?:[.,]\d+)?)\s*([AaPp])?")
TIME_LABEL = re.compile(
    r"^(t|s|secs?|seconds?|ms|millis\w*|date)$|time(?!n)|elapsed|zeit|temps|tiempo|tijd",
    re.IGNORECASE,
)

_SEPARATORS = ("\t", ";", "|", ",", SPACES)
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_LIKE_A_VALUE = re.compile(r"[-+\u2212(.]*\d")
_BRACKETED = re.compile(r"(.*?)\s*[(\[](.*)[)\]]")
_SUFFIXED = re.compile(
    r"(.+?)(?:[ _/,]+|(?-i:(?<=[a-z]{3})(?=[A-Z][a-z])))"
    r"([munμ]?[sv]|m?sec|(?:milli|micro|nano)?(?:seconds|siemens|volts)|millis|min"
    r"|[km]?ohms?|bpm|m?g|°?[cf])",
    re.IGNORECASE,
)

type Row = list[str]


@dataclass(frozen=True)
class Layout:
    """How a file's table is written."""

    separator: str
    has_decimal_comma: bool
    preamble: list[str]
    """The lines above the first row of values, the header among them."""
    columns: list[Column]
    """One for each column; without a header their labels are empty."""


def find_layout(lines: list[str]) -> Layout:
    """Judge from a file's first lines."""
    filled = [line for line in lines if line.strip(" \t\n,;")]
    body = filled[-min(len(filled) // 2 + 1, 100) :]
    present = [s for s in _SEPARATORS if sum(s in line.strip() for line in body) > len(body) / 2]
    separator = max(present, key=lambda s: _share_of_values(body, s), default="\t")
    rows = [_split(line, separator) for line in lines]
    numeric = _numeric_places([_split(line, separator) for line in body])
    first = _first_data_row(rows, numeric)
    above, data = [row for row in rows[:first] if any(row)], rows[first:]
    if separator == "," and above and len(above[-1]) == 1 and _are_lone_decimals(body):
        separator, numeric, data = "\t", [0], [_split(line, "\t") for line in lines[first:]]
    width = max(map(len, data))
    if width > MAX_COLUMNS:
        raise RecordingError(f"it has {width} columns, and the limit is {MAX_COLUMNS}")
    columns = _read_header(above, numeric)
    if len(columns) == numeric[-1] and data[0][0] == "1":
        columns = [Column("index"), *columns]  # R leaves its row numbers out of the header.
    if 0 < len(columns) <= numeric[-1]:
        raise RecordingError(
            f"line {first + 1} has more values than the header's {len(columns)}. "
            "If its numbers have decimal commas, save it with semicolons between the columns"
        )
    columns += [Column()] * (width - len(columns))
    return Layout(separator, _has_decimal_comma(data, separator, first), lines[:first], columns)


def _split(line: str, separator: str) -> Row:
    if separator == SPACES:
        return [cell.strip('"') for cell in re.split(r"\s+(?![(\[\s])", line.strip("#% \n"))]
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _share_of_values(lines: list[str], separator: str) -> float:
    cells = [cell for line in lines for cell in _split(line, separator) if cell]
    values = sum(bool(_NUMBER.fullmatch(c) or _is_clock(c)) for c in cells)
    return values / max(len(cells), 1)


def _is_clock(cell: str) -> bool:
    """Allow no separator but a space, and a comma as the seconds' decimal mark."""
    rest = re.sub(r"(?<=:\d\d),\d+$", "", cell)
    return bool(CLOCK.search(cell)) and not re.search(r"[,;|\t]", rest)


def _numeric_places(rows: list[Row]) -> list[int]:
    columns = (
        [row[place] for row in rows if place < len(row)]
        for place in range(min(max(map(len, rows), default=0), MAX_COLUMNS))
    )
    return [place for place, cells in enumerate(columns) if _are_values(cells)]


def _are_values(cells: list[str]) -> bool:
    known = [cell for cell in cells if cell.lower() not in MISSING]
    return sum(bool(_LIKE_A_VALUE.match(cell)) for cell in known) > len(known) / 2


def _first_data_row(rows: list[Row], numeric: list[int]) -> int:
    """Find the first of three rows of values, since one number may be part of a title."""
    filled = [at for at, row in enumerate(rows) if any(cell.lower() not in MISSING for cell in row)]
    is_data = [_are_values([rows[at][p] for p in numeric if p < len(rows[at])]) for at in filled]
    for number, at in enumerate(filled[:-1]):
        if all(is_data[number : number + 3]):
            while at and any(rows[at - 1]) and at - 1 not in filled:
                at -= 1  # Rows of NaN are samples too.
            return _with_spoilt_rows(rows, at, numeric)
    raise RecordingError("it holds no table with rows of numbers")


def _with_spoilt_rows(rows: list[Row], first: int, numeric: list[int]) -> int:
    """Go back over rows that are only partly values, if a plain header stands above them."""
    earliest = first
    for at in reversed(range(max(first - 6, 0), first)):
        cells = [rows[at][place] for place in numeric if place < len(rows[at])]
        if any(map(_LIKE_A_VALUE.match, cells)) and not _are_units(cells):
            earliest = at
        elif len(cells) == len(numeric) and all(cells):
            return earliest if any(kind_named(c) or TIME_LABEL.search(c) for c in cells) else first
    return first


def _has_decimal_comma(rows: list[Row], separator: str, lines_above: int) -> bool:
    """Let the plain cases decide, such as 0,5 and 1.234,5. Semicolons alone settle 1,234."""
    plain, unsure = Counter[str](), Counter[str]()
    for cell in chain.from_iterable(rows[:200]):
        if not (_NUMBER.fullmatch(cell) or GROUPED.fullmatch(cell)):
            plain.update(re.findall(r"(?<=:\d\d)[.,](?=\d+$)", cell))
            continue
        marks = re.findall("[.,]", cell)
        if len(marks) > 1:
            plain["," if marks[0] == "." else "."] += 1
        else:
            (unsure if GROUPED.fullmatch(cell) else plain).update(marks)
    votes = plain or unsure
    if votes[","] > votes["."] and not plain and separator != ";":
        cells = ((line, cell) for line, row in enumerate(rows, lines_above + 1) for cell in row)
        line, cell = next(at for at in cells if "," in at[1] and GROUPED.fullmatch(at[1]))
        raise RecordingError(
            f"line {line} has {cell!r}, which could be {cell.replace(',', '.')} or "
            f"{cell.replace(',', '')}. Save the numbers without thousands separators, and with "
            "decimal points or else semicolons between the columns"
        )
    return votes[","] > votes["."]


def _are_lone_decimals(lines: list[str]) -> bool:
    return all(_NUMBER.fullmatch(line.strip()) for line in lines)


def _read_header(above: list[Row], numeric: list[int]) -> list[Column]:
    wide = [row for row in above[-2:] if sum(map(bool, row)) >= min(len(numeric), 2) - (not row[0])]
    if not wide or wide[-1] is not above[-1]:
        return []
    labels, units = wide[-1], []
    if len(wide) == 2 and _are_units(wide[1]):
        labels, units = wide
    units = units + [""] * (len(labels) - len(units))
    labels = [labels[0].lstrip("#% "), *labels[1:]]
    return [_column(label, unit) for label, unit in zip(labels, units, strict=False)]


def _are_units(row: Row) -> bool:
    if any(map(kind_named, row)):
        return False
    return any(cell[0] in "([" or _is_unit(cell) for cell in row if cell)


def _is_unit(text: str) -> bool:
    for kind in SCALES:
        with suppress(SignalError):
            return bool(spell_unit(kind, text))
    return False


def _column(label: str, unit: str) -> Column:
    label, unit = (unicodedata.normalize("NFKC", text) for text in (label, unit.strip("()[] ")))
    if match := _BRACKETED.fullmatch(label):
        # Brackets also hold remarks, such as a filter's band or a muscle's name.
        if _is_unit(match[2]) or (match[1] and not re.search(r"[\d ]|\w{6}", match[2])):
            return Column(match[1], match[2])
        return Column(label, unit or match[2])
    match = _SUFFIXED.fullmatch(label)
    return Column(label, unit or (match[2] if match else ""))
