"""One sample to a line of text, as an Arduino prints them."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from hsdrivers.sensor import Feed, Reading, Samples
from hsdrivers.serial_port import Port
from hsdrivers.serial_sensor import Board, numbered
from hsdrivers.stamper import Counter
from hsdrivers.stream import Column, Condition, Link, Vitals

MOST_COLUMNS = 64
LONGEST_LINE = 1024
LOCK_LINES = 3
"""This many lines in a row with the same labels and width set the stream's columns."""
MOST_BAD_BYTES = 2048
LEADS_OFF = b"!"

_NUMBER = rb"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|-?(?:nan|inf|ovf)|!"
_FIELD = re.compile(
    rb"[ \t]*(?:>?([a-z_][\w.-]*) ?[:=] ?)?(%b)(?: *[,\t]|(?= )|\Z) *" % _NUMBER, re.IGNORECASE
)

type Shape = tuple[bytes, ...]
"""The label of each field of a line, empty where it has none."""


def split_line(line: bytes) -> tuple[Shape, list[float]]:
    """Give a line's labels and values, NaN for a placeholder; none if it is anything else."""
    labels, values, at = [], [], 0
    while field := _FIELD.match(line, at):
        label, text = field.groups(b"")
        value = float(text) if text[-1] in b"0123456789." else math.nan
        labels.append(label)
        values.append(value if math.isfinite(value) else math.nan)
        at = field.end()
    return (tuple(labels), values) if at == len(line) <= LONGEST_LINE else ((), [])


class LinesParser:
    """Numbers the lines itself. One that cannot be read leaves a hole."""

    def __init__(self, settings: Lines) -> None:
        self.settings = settings
        self.feed: Feed | None = None
        self.shape: Shape = ()
        self.alike = self.number = self.bad_bytes = 0
        self.has_told_contact = False
        """A sketch that has never said that the leads are off may be unable to."""
        self.unfinished = b"?"  # The first line may have been cut: 512 would pass as 12.

    def parse(self, data: bytes) -> Iterator[Reading]:
        """Take the next bytes."""
        *lines, rest = (self.unfinished + data).split(b"\n")
        self.unfinished = rest[: LONGEST_LINE + 2]
        was_complaining = self.bad_bytes > MOST_BAD_BYTES
        self.bad_bytes += len(data)
        rows, numbers, has_contact = [], [], None
        for line in filter(None, map(bytes.strip, lines)):
            self.number += 1
            if row := self._row(line):
                rows.append(row)
                numbers.append(self.number)
                has_contact = LEADS_OFF not in line
        if rows and self.feed:
            self.bad_bytes = 0
            if has_contact is False or self.has_told_contact:
                self.has_told_contact = True
                yield Vitals(has_contact=has_contact)
            yield Samples(self.feed, np.array(rows), np.array(numbers))
        elif self.bad_bytes > MOST_BAD_BYTES and not was_complaining:
            problem = (
                f"it sends no lines of numbers; does the sketch use {self.settings.baud} baud?"
            )
            yield Condition(Link.FAILED, problem)

    def _row(self, line: bytes) -> list[float] | None:
        if self.feed and line == LEADS_OFF:
            return [math.nan] * len(self.shape)
        shape, values = split_line(line)
        if self.feed is None:
            self.alike = self.alike + 1 if shape == self.shape else 1
            self.shape = shape
            if self.alike < LOCK_LINES or line == LEADS_OFF or not 0 < len(shape) <= MOST_COLUMNS:
                return None
            self.feed = self.settings.feed([label.decode() for label in shape])
        return values if shape == self.shape else None


@dataclass(frozen=True, kw_only=True)
class Lines(Board):
    """Numbers split by commas, tabs or spaces, each perhaps as ``label:value``.

    Samples are timed by the rate at which they really come. Nothing is sent to the board.
    """

    model: ClassVar[str] = "Lines"
    first_data_s: ClassVar[float] = 10.0

    rate_hz: float = 0.0
    """The rate that the sketch aims at, for the record."""
    labels: tuple[str, ...] = ()
    """For the first columns, in place of the sketch's own."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.rate_hz <= 10_000:
            raise ValueError(f"rate_hz should be at most 10000, not {self.rate_hz:g}")

    @property
    def inputs(self) -> Sequence[str]:
        """Give the labels of columns that the sketch does not label."""
        return numbered("CH", 1, MOST_COLUMNS, self.labels)

    def wired(self, kinds: Mapping[int | str, str]) -> Self:
        """Pass over labels that only the sketch will tell."""
        known = {c: kind for c, kind in kinds.items() if isinstance(c, int) or c in self.inputs}
        return super().wired(known)

    def feed(self, printed: Sequence[str]) -> Feed:
        """Describe the stream, given the labels in its lines."""
        columns = tuple(
            Column(label if label and at >= len(self.labels) else usual.label, "raw", usual.type)
            for at, (label, usual) in enumerate(
                zip(printed, self.columns([""] * len(printed)), strict=True)
            )
        )
        counter = Counter(1 / (self.rate_hz or 100), 1, drift=math.inf)
        return Feed("Biosignals", columns, self.rate_hz, counter)

    def start(self, port: Port) -> LinesParser:
        """Only listen."""
        return LinesParser(self)
