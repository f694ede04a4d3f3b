"""When each row of a table was sampled, in seconds from the first."""

import math
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hsdaemon.dsp.kernel import Floats
from hsdaemon.errors import RecordingError
from hsdaemon.recording.text.cells import Block, Table
from hsdaemon.recording.text.layout import CLOCK, TIME_LABEL

BACK_S, BEATS_BACK_S = 2.0, 30.0
"""Stamps may jitter back this far, and those of beats further. More is a new beginning."""
FASTEST_PLAIN_HZ = 50_000

_DAY_S, _HOUR_S = 86400, 3600
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:")
_UNITS_S = {
    "s|secs?|seconds?|unix": 1.0,
    "ms|msecs?|millis.*": 1e-3,
    "[uμ]s|micros.*": 1e-6,
    "ns|nanos.*": 1e-9,
    "min|minutes?": 60.0,
    "h|hours?": 3600.0,
}

type Timed = Iterator[tuple[Floats, Block]]


class Clock(NamedTuple):
    """A way to time the rows."""

    read: Callable[[], Timed]
    """Gives each block with its times, NaN where a row has none."""
    places: tuple[int, ...] = ()
    """The columns that hold time and no signal."""
    rate_hz: float = 0.0
    """The rate of rows, if it is stated."""


def counted(table: Table, rate_hz: float, counter: int | None = None, wrap: int = 0) -> Clock:
    """Time rows by their count, or by a device's ``counter``, whose skips are lost samples."""

    def read() -> Timed:
        done, last, stride = -1.0, math.nan, 0.0
        for block in table.blocks():
            steps = np.ones(len(block))
            if counter is not None:
                counts = block.numbers(counter)
                skips = np.nan_to_num(np.diff(counts, prepend=last)) % wrap
                stride, last = stride or max(float(np.median(skips)), 1), counts.item(-1)
                steps = np.maximum(np.round(skips / stride), 1)
            numbers = done + np.cumsum(steps)
            done = numbers.item(-1)
            yield numbers / rate_hz, block

    return Clock(read, () if counter is None else (counter,), rate_hz)


def chained(table: Table, place: int) -> Clock:
    """Time a bare list of beat intervals by adding them up."""
    unit_s = 1e-3 if np.nanmedian(table.head.numbers(place)) > 20 else 1.0

    def read() -> Timed:
        time = 0.0
        for block in table.blocks():
            times = time + unit_s * np.nancumsum(block.numbers(place))
            time = times.item(-1)
            yield times, block

    return Clock(read)


def time_places(table: Table) -> list[int]:
    """List the columns that are called time or hold times of day, the finest clock first."""
    head = table.head
    places = [
        place
        for place, column in enumerate(table.layout.columns)
        if head.holds_clock(place) or (TIME_LABEL.search(column.label) and not head.is_empty(place))
    ]

    def fineness(place: int) -> tuple[float, bool]:
        if not (head.holds_clock(place) or head.holds_numbers(place)):
            return -math.inf, False
        steps = np.diff(
            _read_clock(head, place) if head.holds_clock(place) else head.numbers(place)
        )
        has_unit = bool(table.layout.columns[place].unit)
        return round(float(np.mean(steps > 0) - 2 * np.mean(steps < 0)), 1), has_unit

    return sorted(places, key=fineness, reverse=True) if len(places) > 1 else places


def stamped(table: Table, places: list[int], rate_hz: float | None, *, is_beats: bool) -> Clock:
    """Time rows by the first of ``places``. A stated rate settles a unit that is not written."""
    place, head = places[0], table.head
    if head.holds_clock(place):
        seconds = partial(_read_clock, place=place)
        has_hours = head.texts(place)[:50].str.count(":").max() > 1
        period_s = _DAY_S if has_hours else _HOUR_S
    else:
        head.require_numbers(place)
        unit_s, period_s = _unit_s(table, place, rate_hz, is_beats), 0
        seconds = partial(_read_scaled, place=place, unit_s=unit_s)
    steps = np.diff(_finite(seconds(head)))
    if np.sum(steps > 0) <= np.sum(steps < 0):
        raise RecordingError(
            f"the times in {table.title_of(place)} do not rise. Sort the rows by time, and "
            "save the times with all their digits"
        )
    back_s = BEATS_BACK_S if is_beats else BACK_S
    return Clock(partial(_read_stamps, table, place, seconds, period_s, back_s), tuple(places))


def typical_rate_hz(times: Floats) -> float:
    """Judge the rate from stamps that may be rounded, repeated or have holes; 0 if too few."""
    times = _finite(times)
    changes = np.flatnonzero(np.diff(times) > 0) + 1
    if len(changes) < 2:
        return 0.0
    steps, counts = np.diff(times[changes]), np.diff(changes)
    is_usual = steps <= 3 * np.percentile(steps, 95, method="lower")
    return float(f"{counts[is_usual].sum() / max(steps[is_usual].sum(), 1e-9):.5g}")


def _finite(times: Floats) -> Floats:
    return times[np.isfinite(times)]


def _unit_s(table: Table, place: int, rate_hz: float | None, is_beats: bool) -> float:
    column = table.layout.columns[place]
    for words, unit_s in _UNITS_S.items():
        if re.fullmatch(words, (column.unit or column.label).lower()):
            return unit_s
    stamps = _finite(table.head.numbers(place))
    if not (per_unit := typical_rate_hz(stamps)):
        return 1.0
    for unit_s in (1.0, 1e-3, 1e-6, 1e-9):
        is_unix = 9e8 < stamps[0] * unit_s < 4e9
        is_stated = rate_hz and 0.7 < per_unit / unit_s / rate_hz < 1.4
        if is_unix or is_stated or (is_beats and 0.3 < per_unit / unit_s < 4):
            return unit_s
    if rate_hz and per_unit == 1:
        return 1 / rate_hz  # It counts samples.
    if 1 < per_unit < FASTEST_PLAIN_HZ:
        return 1.0
    raise RecordingError(
        f"{table.title_of(place)} rises by {1 / per_unit:.4g} a row, in an unknown unit. "
        f'Write the unit in its header, as "{column.label} (s)" or "{column.label} (ms)"'
    )


def _read_scaled(block: Block, place: int, unit_s: float) -> Floats:
    return block.numbers(place) * unit_s


def _read_clock(block: Block, place: int) -> Floats:
    """Give seconds. Of a date that is not ISO's, whose order is unsure, only the time is read."""
    texts = block.texts(place)
    if any(map(_ISO_DATE.match, texts[:3])):
        dates = pd.to_datetime(
            texts.str.replace(",", "."), format="ISO8601", utc=True, errors="coerce"
        )
        seconds: Floats = (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
    else:
        parts = texts.str.replace(",", ".").str.extract(CLOCK.pattern)
        hours, half = pd.to_numeric(parts[0]).fillna(0), parts[3].str.lower()
        hours = hours.where(half.isna(), hours % 12 + 12 * (half == "p"))
        seconds = (hours * 3600 + parts[1].astype(float) * 60 + parts[2].astype(float)).to_numpy()
    block.note_unreadable(place, np.isnan(seconds) & (texts != "").to_numpy(), "time")
    return seconds


def _find_strays(stamps: Floats, back_s: float) -> NDArray[np.bool_]:
    """Find mistyped or cut stamps: far from both neighbours, or years from the rest."""
    is_stray = np.zeros(len(stamps), bool)
    if len(rows := np.flatnonzero(np.isfinite(stamps))) > 2:
        known = stamps[rows]
        before, own, after = known[:-2], known[1:-1], known[2:]
        is_outside = (own > np.maximum(before, after) + back_s) | (
            own < np.minimum(before, after) - back_s
        )
        is_stray[rows[1:-1]] = is_outside & (after >= before)
        is_stray[rows] |= abs(known - np.median(known)) > 1000 * _DAY_S
    return is_stray


def _read_stamps(
    table: Table, place: int, seconds: Callable[[Block], Floats], period_s: int, back_s: float
) -> Timed:
    last, shift_s = -math.inf, math.nan
    for block in table.blocks():
        stamps = seconds(block)
        is_stray = _find_strays(stamps, back_s)
        block.note_unreadable(place, is_stray, "time that fits its neighbours")
        rows = np.flatnonzero(np.isfinite(stamps) & ~is_stray)
        times = np.full(len(block), math.nan)
        if len(rows):
            stamps = stamps[rows]
            shift_s = -stamps.item(0) if math.isnan(shift_s) else shift_s
            steps = np.diff(stamps, prepend=last)
            # A clock that has no date comes round. Any other jump back leaves a short gap.
            wraps = (steps < -period_s / 4) & (period_s > 0) & (stamps < period_s)
            is_jump = (steps < -back_s) & ~wraps
            if is_jump.any():
                line = block.line_of(rows.item(is_jump.argmax()))
                note = f"time jumps back at line {line}; the rows are taken in the file's order"
                table.note_once("jump", note)
            shifts = shift_s + np.cumsum(np.where(is_jump, BACK_S - steps, wraps * period_s))
            times[rows], last, shift_s = stamps + shifts, stamps.item(-1), shifts.item(-1)
        yield times, block
