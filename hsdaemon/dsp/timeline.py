"""Turning the stamps that senders really give into even, rising times with explicit gaps."""

import math
from typing import Any, NamedTuple

import numpy as np

from hsdaemon.dsp.kernel import Floats, Record, inlined, kernel, record
from hsdaemon.dsp.ring import RingBuffer
from hsdaemon.dsp.state import Stateful

SURVEY_S = 1.5
"""The stamps from which a stretch's period and jitter are first judged."""
HOLD_S = 1.0
"""How long a late sample is held to see whether its sender catches up."""
MEMORY_S = 60.0
"""The span of the running line fit."""
LEAST_TOLERANCE_S = 0.003
"""A new clock correction may move stamps this far, so a smaller hole cannot be told."""
LARGEST_VALUE = 1e18
"""No sensor gives more; such a value is a placeholder, like NaN."""

_DRAINED, _GAP = 0, 1
_ON_TIME, _LOST, _UNDECIDED = 0, 1, 2


class Run(NamedTuple):
    """Evenly timed samples with no gap among them. The next run overwrites its arrays."""

    times: Floats
    values: Floats
    is_first: bool
    """They begin the signal, or follow a gap."""
    is_last: bool
    """A gap follows, and perhaps more samples."""


class Timeline(Stateful):
    """A running line fit through a regular signal's stamps.

    Bursts and stalls are evened out. Repeated or swapped packets are dropped. A hole that
    the sender never makes up, or a sample with no number in it, ends the stretch.
    """

    unsaved = ("times", "kept")

    def __init__(self, rate_hz: float, columns: int) -> None:
        self.ring = RingBuffer(columns)
        self.period_s = self.nominal_s = 1 / rate_hz if rate_hz else 0.0
        self.is_in_stretch = False
        self.is_first = True
        self.fit = record(
            **dict.fromkeys(("time", "period", "jitter", "error", "gain", "smoothing"), "f8"),
            **dict.fromkeys(("count", "cleared", "drop"), "i8"),
        )
        self.fit["time"] = -math.inf
        self.previous = np.zeros((2, columns))
        """The last sample kept and the last one dropped."""
        self.times, self.kept = np.empty(0), np.empty((0, columns))

    def release(self, until: float) -> Run | None:
        """Take the next run out of the ring, looking at no stamp later than ``until``."""
        ring, until = self.ring, float(until)  # An integer would compile the kernels again.
        if ring.start == ring.end or not (self.is_in_stretch or self._survey(until)):
            return None
        if len(self.times) != len(ring.stamps):
            self.times, self.kept = np.empty_like(ring.stamps), np.empty_like(ring.values)
        times, kept, start, end = self.times, self.kept, ring.start, ring.end
        ring.start, verdict, count = _follow(
            self.fit, self.previous, ring.stamps, ring.values, start, end, until, times, kept
        )
        is_first = self.is_first
        if verdict == _GAP:
            self.is_in_stretch, self.is_first = False, True
        elif count:
            self.is_first = False
        return Run(times[:count], kept[:count], is_first, verdict == _GAP)

    def held_since(self) -> float:
        """Return the stamp of the oldest sample not yet released; infinity if there is none."""
        ring = self.ring
        return (
            ring.stamps.item(ring.start % len(ring.stamps)) if ring.start < ring.end else math.inf
        )

    def _survey(self, until: float) -> bool:
        """Begin a stretch, once enough of it has come to judge its period and jitter."""
        ring = self.ring
        ended = float(self.fit["time"][0])
        ring.start, count = _find_stretch(
            ring.stamps, ring.values, ring.start, ring.end, ended, until
        )
        if not count:
            return False
        stamps = ring.stamps.take(np.arange(ring.start, ring.start + count), mode="wrap")
        if count > 3 and stamps[-1] - stamps[-2] > SURVEY_S:
            stamps, count = stamps[:-1], count - 1
        self.period_s = period = _judge_period(stamps, self.nominal_s or self.period_s)
        # A loss only ever steps the residual up, so its falls measure the jitter.
        residual = stamps - period * np.arange(count)
        # A lone fall is a packet out of order.
        is_jittery = np.sum(np.diff(residual) < -1e-4) > 1
        jitter = float(np.max(np.maximum.accumulate(residual) - residual)) if is_jittery else 0.0
        if np.mean(np.diff(stamps) < period / 4) > 0.5:
            jitter = max(jitter, float(np.max(np.diff(stamps)[: count // 2])))
        unbroken = residual[abs(residual - residual[0]) <= _tolerance(period, jitter)]
        first = residual[0] + float(np.mean(unbroken - residual[0]))
        self.fit[0] = (
            max(first - period, ended),
            period,
            jitter,
            0,
            0,
            0,
            count,
            ring.start + 1,
            0,
        )
        self.is_in_stretch = True
        return True


def _judge_period(stamps: Floats, claimed_s: float) -> float:
    """Believe steady stamps first, then the claimed rate if it is near, then the average."""
    steps = np.diff(stamps)
    average = float(np.mean(steps))
    middle = float(np.median(steps))
    steady = steps[abs(steps - middle) < 0.1 * middle]
    if average <= 0 or (len(steps) < 2 and claimed_s):
        return claimed_s or SURVEY_S
    if len(steady) > 0.6 * len(steps) and 0.7 * middle < average:
        return float(np.mean(steady))
    return claimed_s if 0.5 * average < claimed_s < 1.5 * average else average


@kernel
def _tolerance(period: float, jitter: float) -> float:
    return max(0.75 * period, LEAST_TOLERANCE_S, 1.5 * jitter)


@inlined
def _is_blank(values: Floats, at: int) -> bool:
    blanks = 0
    for column in range(values.shape[1]):
        blanks += not abs(values[at, column]) < LARGEST_VALUE
    return bool(blanks == values.shape[1])


@kernel
def _find_stretch(
    stamps: Floats, values: Floats, start: int, end: int, ended: float, until: float
) -> tuple[int, int]:
    """Skip what is blank or past. Return the new start and how many samples span the survey."""
    mask = len(stamps) - 1
    while start < end and not stamps[start & mask] > until:
        if stamps[start & mask] > ended and not _is_blank(values, start & mask):
            break
        start += 1
    for number in range(start, end):
        if stamps[number & mask] > until:
            break
        if stamps[number & mask] >= stamps[start & mask] + SURVEY_S:
            return start, number - start + 1
    return start, 0


@kernel
def _judge_late(fit: Any, stamps: Floats, number: int, end: int, until: float) -> int:
    """Tell a stall, after which stamps return to the line, from a loss."""
    mask = len(stamps) - 1
    tolerance = _tolerance(fit.period, fit.jitter)
    for later in range(number + 1, end):
        stamp = stamps[later & mask]
        if stamp > until:
            break
        error = stamp - fit.time - (later - number + 1) * fit.period
        if error < -tolerance or stamp > stamps[number & mask] + HOLD_S:
            return _LOST
        if error <= tolerance:
            fit.cleared = later
            return _ON_TIME
    return _UNDECIDED


@inlined
def _steer(fit: Any, error: float) -> None:
    """Advance the line by one sample, as a critically damped loop with a growing memory."""
    fit.count += 1
    if fit.count % 32 == 0 or not fit.gain:  # Dividing for every sample would double the cost.
        # The first period is the device's own and seldom far off, so a young fit yields slowly.
        fit.gain = 1 / (8 + min(max(fit.count, 15 / fit.period), MEMORY_S / fit.period))
        fit.smoothing = fit.period / (1 + fit.period)
    nudge = 4 * fit.gain * fit.error
    fit.time += fit.period + min(max(nudge, -fit.period / 2), fit.period / 2)
    fit.period += fit.gain * nudge
    # Bursts make a saw of the error, which unsmoothed would pass for heart-rate variability.
    fit.error += fit.smoothing * (error - fit.error)
    fit.jitter = max(fit.jitter * (1 - 0.1 * fit.smoothing), abs(error))


@kernel
def _follow(
    state: Record,
    previous: Floats,
    stamps: Floats,
    values: Floats,
    start: int,
    end: int,
    until: float,
    times: Floats,
    kept: Floats,
) -> tuple[int, int, int]:
    """Time samples up to ``until`` or a gap. Return the next start, why, and how many are kept."""
    fit = state[0]
    mask, columns = len(stamps) - 1, values.shape[1]
    stop = start
    while stop < end and not stamps[stop & mask] > until:
        stop += 1
    count = 0
    for number in range(start, stop):
        at = number & mask
        error = stamps[at] - fit.time - fit.period
        tolerance = _tolerance(fit.period, fit.jitter)
        if number >= fit.cleared and not error >= -(fit.period / 2 if fit.drop else tolerance):
            fit.drop = 1
            for column in range(columns):
                previous[1, column] = values[at, column]
            continue
        is_gap = _is_blank(values, at)
        if fit.drop:
            # A repeated packet ends on the sample last kept. Anything else was real signal.
            fit.drop = 0
            for column in range(columns):
                is_gap |= previous[0, column] != previous[1, column]
        if not is_gap and error > tolerance and number >= fit.cleared:
            verdict = _judge_late(fit, stamps, number, stop, until)
            if verdict == _UNDECIDED:
                return number, _DRAINED, count
            is_gap = verdict == _LOST
        if is_gap:
            return number, _GAP, count
        _steer(fit, min(max(error, -tolerance), tolerance) if math.isfinite(error) else 0.0)
        times[count] = fit.time
        for column in range(columns):
            if abs(values[at, column]) < LARGEST_VALUE:
                previous[0, column] = values[at, column]
            kept[count, column] = previous[0, column]
        count += 1
    return stop, _DRAINED, count
