"""The CSV tables, written row by row as the engine runs."""

import csv
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import lru_cache
from itertools import repeat
from pathlib import Path
from typing import TextIO

from hsdaemon.affect import AXES, Estimate, Event, likeliest
from hsdaemon.channels.base import Features

ESTIMATE_COLUMNS = (
    *("t", "person", "state", *AXES, *(f"{axis}_sd" for axis in AXES)),
    *("emotion", "arousal_rise", "pleasure_rise", "why", "rules", "prior"),
)
EVENT_COLUMNS = ("t", "person", "channel", "kind", "value")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?([eE][+-]?\d+)?")


class Tables:
    """``estimates.csv``, ``features.csv`` and ``events.csv``, open as long as ``files`` is."""

    def __init__(
        self,
        folder: Path,
        files: ExitStack,
        names: Mapping[str, Features],
        classes: Sequence[str] = (),
    ) -> None:
        """Take everyone's features by channel, and a lab's own classes."""
        self.names = {channel: list(features) for channel, features in names.items() if features}
        columns = [f"{channel}.{name}" for channel, names in self.names.items() for name in names]
        self.classes = classes
        own = ["class", *(_quoted(f"class.{name}_p") for name in classes)] if classes else []
        self.estimates = begin_table(files, folder / "estimates.csv", *ESTIMATE_COLUMNS, *own)
        self.features = begin_table(files, folder / "features.csv", "t", "person", *columns)
        events = begin_table(files, folder / "events.csv", *EVENT_COLUMNS)
        self.events = csv.writer(events, lineterminator="\n", quoting=csv.QUOTE_MINIMAL)
        # Most ticks bring no new measurement, so the text of the last one is kept.
        self.rows: dict[str, tuple[Mapping[str, Features], str]] = {}
        self.rests: dict[str, tuple[object, str]] = {}
        self.cells: dict[tuple[str, str], tuple[Features | None, str]] = {}

    def add_tick(self, estimate: Estimate, features: Mapping[str, Features]) -> None:
        """Write a row of estimates and one of features."""
        t, person, _, _, state, axes, emotions, _, _, trend, why, extras = estimate
        start = f"{t:.4f},{person}"
        means, sds = "", []
        for axis in AXES:
            known = axes.get(axis)
            means += f",{known[0]:.4f}" if known else ","
            sds.append(known and known[1])
        steady = sds, emotions, trend, why, extras
        if (rest := self.rests.get(person)) is None or rest[0] != steady:
            rest = self.rests[person] = steady, self._cells_after_means(estimate, sds)
        self.estimates.write(f"{start},{state!s}{means}{rest[1]}")
        row = self.rows.get(person)
        if row is None or row[0] != features:
            row = self.rows[person] = features, self._feature_cells(person, features)
        self.features.write(start + row[1])

    def add_events(self, person: str, events: list[Event]) -> None:
        """Write events."""
        for t, channel, kind, value in events:
            cell = f"{value:.6g}" if isinstance(value, float) else as_text(value or "")
            self.events.writerow((f"{t:.4f}", person, channel, kind, cell))

    def _cells_after_means(self, estimate: Estimate, sds: list[float | None]) -> str:
        spreads = "".join([f",{sd:.4f}" if sd else "," for sd in sds])
        emotion, trend = likeliest(estimate.emotions) or "", _trend_cells(estimate)
        cause = _cause_cells(estimate) if estimate.extras else ","
        own = _class_cells(estimate, self.classes) if self.classes else ""
        return f"{spreads},{emotion},{trend},{cause}{own}\n"

    def _feature_cells(self, person: str, features: Mapping[str, Features]) -> str:
        row = ""
        for channel, names in self.names.items():
            values = features.get(channel)
            kept = self.cells.get((person, channel))
            if kept is None or kept[0] is not values:
                kept = self.cells[person, channel] = values, _cells(values or {}, names)
            row += kept[1]
        return row + "\n"


def begin_table(files: ExitStack, path: Path, *columns: str) -> TextIO:
    """Open a table for as long as ``files`` is open, and write its heading."""
    file = files.enter_context(path.open("w", encoding="utf-8", newline=""))
    file.write(",".join(columns) + "\n")
    return file


def as_text(text: str) -> str:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _trend_cells(estimate: Estimate) -> str:
    trend = estimate.trend or {}
    arousal = f"{trend['arousal']:.3f}" if "arousal" in trend else ""
    pleasure = f"{trend['pleasure']:.3f}" if "pleasure" in trend else ""
    return f"{arousal},{pleasure},{_quoted(estimate.why) if estimate.why else ''}"


def _cause_cells(estimate: Estimate) -> str:
    rules = (estimate.extras.get("rules") or {}).items()
    fired = "; ".join(f"{name} ({strength:.2f})" for name, strength in rules)
    return ",".join(text and _quoted(text) for text in (fired, estimate.extras.get("prior") or ""))


def _class_cells(estimate: Estimate, names: Sequence[str]) -> str:
    if not (classes := estimate.extras.get("classes")):
        return "," * (1 + len(names))
    return f",{_quoted(estimate.extras['class'])}" + "".join(f",{classes[n]:.3f}" for n in names)


@lru_cache(64)
def _quoted(text: str) -> str:
    return '"' + as_text(text).replace('"', '""') + '"'


def _cells(values: Features, names: list[str]) -> str:
    numbers = tuple(map(values.get, names, repeat(math.nan)))
    return (",%.6g" * len(names) % numbers).replace("nan", "")
