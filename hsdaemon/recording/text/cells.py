"""Reading a table's cells, a bounded block of rows at a time, through pandas."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from hsdaemon.dsp.kernel import Floats
from hsdaemon.errors import RecordingError
from hsdaemon.recording.text.layout import CLOCK, MISSING, SPACES, Layout

BLOCK_CELLS = 200_000
MOST_UNREADABLE = 0.05
"""A few spoilt cells are missing samples. More mean that numbers are written some other way."""
_TOTAL = re.compile(r"(total|sum|mean|average|sd|min|max)\W*", re.IGNORECASE)


@contextmanager
def open_lines(path: Path) -> Iterator[TextIO]:
    """Open a text file, with a message that says what to do if it is not UTF-8."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise RecordingError("it is not UTF-8 text; save it again as CSV UTF-8") from None


class Table:
    """A file's rows of values, which may be read any number of times."""

    def __init__(self, path: Path, layout: Layout) -> None:
        self.path, self.layout = path, layout
        self.notes: list[str] = []
        self.share_read = 0.0
        self._noted: set[object] = set()
        self.head = next(self.blocks())

    def blocks(self) -> Iterator[Block]:
        """Read from the first row."""
        layout, size = self.layout, self.path.stat().st_size
        with open_lines(self.path) as file:
            for _ in layout.preamble:
                file.readline()
            frames = pd.read_csv(
                file,
                sep=r"\s+" if layout.separator == SPACES else layout.separator,
                decimal="," if layout.has_decimal_comma and layout.separator != "," else ".",
                names=range(len(layout.columns) + 1),  # A row may end in a separator.
                header=None,
                keep_default_na=False,
                na_values=[""],
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
                chunksize=max(BLOCK_CELLS // (len(layout.columns) + 1), 1000),
            )
            try:
                with frames:
                    for frame in frames:
                        self.share_read = file.buffer.tell() / size
                        if len(frame := _without_totals(frame.dropna(how="all"))):
                            yield Block(self, frame)
            except pd.errors.ParserError as error:
                problem = re.sub(
                    r"(?<=in line )\d+",
                    lambda line: str(int(line[0]) + len(layout.preamble)),
                    str(error).rpartition("error: ")[2].strip(),
                )
                raise RecordingError(f"its rows do not line up: {problem}") from None

    def note_once(self, subject: object, note: str) -> None:
        """Keep only the first note on a subject, however often the file is read."""
        if subject not in self._noted:
            self._noted.add(subject)
            self.notes.append(note)

    def title_of(self, place: int) -> str:
        """Name a column in a message."""
        label = self.layout.columns[place].label
        return f"column {label!r}" if label else f"column {place}"


class Block:
    """Consecutive rows, none of them empty."""

    def __init__(self, table: Table, frame: Any) -> None:
        self.table, self.frame = table, frame

    def __len__(self) -> int:
        return len(self.frame)

    def only(self, is_kept: Any) -> Block:
        """Give some of the rows."""
        return self if is_kept.all() else Block(self.table, self.frame[is_kept])

    def line_of(self, row: int) -> int:
        """Tell where a row stands in the file."""
        return int(self.frame.index[row]) + len(self.table.layout.preamble) + 1

    def numbers(self, place: int) -> Floats:
        """Give a column as numbers, NaN where one is missing or cannot be read."""
        numbers, is_unreadable = self._parse(place)
        self.note_unreadable(place, is_unreadable, "number")
        return numbers

    def texts(self, place: int) -> Any:
        """Give a column as text, empty where it is."""
        return self.frame[place].astype("str").fillna("").str.strip()

    def changes(self, place: int) -> Iterator[tuple[int, str]]:
        """Give the first row and each whose cell differs from the one above, with its text."""
        codes, cells = pd.factorize(self.frame[place])
        texts = [*map(_marker_text, cells), ""]  # An empty cell has the code -1.
        for row in np.flatnonzero(np.diff(codes, prepend=-2)).tolist():
            yield row, texts[codes[row]]

    def is_empty(self, place: int) -> bool:
        """Tell whether a column has nothing in these rows."""
        return bool(self.frame[place].isna().all())

    def holds_clock(self, place: int) -> bool:
        """Tell whether a column has times of day, with or without dates."""
        cells = self.frame[place].dropna()[:50]
        return bool(sum(bool(CLOCK.search(str(cell))) for cell in cells) > len(cells) / 2)

    def holds_numbers(self, place: int) -> bool:
        """Tell whether a column can be read as numbers."""
        return not self.is_empty(place) and self._parse(place)[1].mean() <= MOST_UNREADABLE

    def holds_words(self, place: int) -> bool:
        """Tell whether a column has text with no digit in it, such as a key's name."""
        texts = self.texts(place)
        return not (texts.str.contains(r"\d").any() or texts.str.lower().isin(MISSING).all())

    def require_numbers(self, place: int) -> None:
        """Refuse a column that ought to hold numbers and does not."""
        is_unreadable = self._parse(place)[1]
        if is_unreadable.mean() > MOST_UNREADABLE:
            raise RecordingError(
                f"{self._point_at(place, is_unreadable)} is no number, nor are many more there. "
                "Write plain numbers, such as -1.5, with any unit in the header"
            )

    def require_plain_separators(self, place: int) -> None:
        """Refuse 987 beside 1,023 or 1.023, which could be a thousand or one."""
        sizes = abs(np.nan_to_num(self._parse(place)[0], posinf=0, neginf=0))
        is_small = sizes % 1 != 0
        small, has_hundreds = sizes[is_small], np.any((sizes >= 500) & (sizes < 1000) & ~is_small)
        could_be_thousands = small.size and 1 < small.min() < 1.5 and small.max() < 100
        if has_hundreds and could_be_thousands and np.any(np.round(small * 1000) % 10):
            raise RecordingError(
                f"{self._point_at(place, is_small)} stands among hundreds, so it may have a "
                "thousands separator. Save the numbers without one"
            )

    def note_unreadable(self, place: int, is_unreadable: Any, expected: str) -> None:
        """Name the first cell of a column that is taken as missing though it is not empty."""
        if is_unreadable.any():
            note = f"{self._point_at(place, is_unreadable)} is no {expected}; such are left out"
            self.table.note_once(place, note)

    def _point_at(self, place: int, is_meant: Any) -> str:
        row = int(is_meant.argmax())
        cell = str(self.frame[place].iloc[row])[:40]
        return f"line {self.line_of(row)}, {self.table.title_of(place)}: {cell!r}"

    def _parse(self, place: int) -> tuple[Floats, Any]:
        if self.frame[place].dtype.kind in "iuf":
            return self.frame[place].to_numpy(float), np.zeros(len(self), bool)
        written = self.texts(place)
        texts = written.str.normalize("NFKC").str.replace("\u2212", "-")
        texts = _without_grouping(texts, self.table.layout.has_decimal_comma).str.replace(",", ".")
        numbers = pd.to_numeric(texts, errors="coerce").to_numpy(float, na_value=np.nan)
        return numbers, np.isnan(numbers) & ~written.str.lower().isin(MISSING).to_numpy()


def _without_totals(frame: Any) -> Any:
    """Leave out the sums and means below a spreadsheet's rows. A word that repeats is a label."""
    while len(frame) and _TOTAL.fullmatch(word := str(frame.iloc[-1, 0])):
        if len(frame) > 1 and word == frame.iloc[-2, 0]:
            break
        frame = frame[:-1]
    return frame


def _without_grouping(texts: Any, has_decimal_comma: bool) -> Any:
    """Take out thousands separators. A number with both marks shows which is which."""
    if (both := texts.str.fullmatch(r"-?[\d.,]*(\.\d{3},|,\d{3}\.)\d+")).any():
        has_decimal_comma = bool(re.search(r",\d+$", texts[both].iloc[0]))
    texts = texts.str.replace(r"(\d)[ '](\d{3})\b", r"\1\2", regex=True)
    other = "." if has_decimal_comma else ","
    grouped = texts.str.fullmatch(rf"-?[1-9]\d{{0,2}}([{other}]\d{{3}})+([.,]\d*)?")
    if (~grouped & texts.str.contains(other, regex=False)).any():
        return texts  # This column has the other mark as its decimal one.
    return texts.where(~grouped, texts.str.replace(other, ""))


def _marker_text(cell: object) -> str:
    """Spell alike what looks alike, such as 3 and 3.0."""
    text = f"{cell:.15g}" if isinstance(cell, float) else str(cell)
    text = unicodedata.normalize("NFC", text).replace("\xa0", " ").strip(" \t\0")
    return re.sub(r"^(-?\d+)\.0*$", r"\1", text)
