"""Putting a device's counter on this machine's clock, from nothing but times of arrival."""

import math
from collections import deque
from collections.abc import Iterable
from statistics import linear_regression
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsdrivers.clock import JUMP_S, LATEST_S

type Floats = NDArray[np.float64]
type Counts = NDArray[np.int64]

SURVEY_S = 0.75
"""The first samples wait this long, so that their stamps rest on more than one arrival."""
HOLD_S = 1.0
"""How long late samples wait to show whether the link stalled or the counter wrapped unseen."""
STALL_S = 0.1
MEMORY_S = 300
LEAST_FIT_S = 5
DOUBT = 20
"""A hull's slope is seldom off by more than this many jitters, over its span and its points."""
EASE_S = 3.0
"""The time constant with which stamps move to a better line. They never step."""
STEEPEST_EASE = 0.01


class Counter(NamedTuple):
    """How a device numbers its samples."""

    period_s: float
    """Of one count, nominally."""
    wrap: int
    stride: int = 1
    """Counts from one sample to the next."""
    drift: float = 0.01
    """How far off the period may be; infinity if it is unknown.

    A device that seems slower still is falling behind, and its stamps are left to show that.
    """


class _Block(NamedTuple):
    positions: Counts
    values: Floats
    arrived: float
    follows_break: bool


class Stamper:
    """Stamps one connection's samples. Stamps only rise, and lost samples leave a hole.

    A link can delay a sample but never hasten it, so the clock is the highest line that lies
    under all arrivals (Moon, Skelly and Towsley, INFOCOM 1999), here of the last five minutes.
    """

    _held: list[_Block]

    def __init__(self, counter: Counter) -> None:
        self.counter = counter
        self.last_stamp = -math.inf
        self._restart()

    def stamp(self, counts: Counts, values: Floats, arrived: float) -> list[tuple[Floats, Floats]]:
        """Take a run of samples, whose counts rise without wrapping. Give those that are ready."""
        block = self._unwrap(counts, values, arrived)
        if block is None:
            return []
        self._held.append(block)
        if not (self._is_placed(block) if self._has_line else self._survey()):
            return []
        held, self._held, self._allowed_s = self._held, [], math.inf
        return [ready for block in held if len((ready := self._release(block))[0])]

    def _restart(self) -> None:
        self._has_line = False
        self._period_s = self.counter.period_s
        self._position, self._time = 0, 0.0
        """The last sample released, and its place on the line."""
        self._newest: tuple[int, int] | None = None
        """The count and the position of the newest sample taken."""
        self._held = []
        self._allowed_s = math.inf
        self._lag_s = self._error_s = 0.0
        self._earliest = deque[tuple[int, float]](maxlen=MEMORY_S)
        """For each second, the position and arrival of the sample that was delayed least."""
        self._second_ends = -math.inf

    def _lag(self, position: int, arrived: float) -> float:
        return arrived - self._time - (position - self._position) * self._period_s

    def _unwrap(self, counts: Counts, values: Floats, arrived: float) -> _Block | None:
        first, last, wrap = counts.item(0), counts.item(-1), self.counter.wrap
        count, position = self._newest or (first - self.counter.stride, 0)
        step = (first - count) % wrap if wrap > 1 else first - count
        end, wrap_s = position + step + last - first, wrap * self._period_s
        is_break = abs(step - self.counter.stride) > self.counter.stride / 2
        # Until there is a line, the first arrival stands in for it.
        lag_s = self._lag(end, arrived) if self._has_line or self._held else 0.0
        if is_break and wrap > 1 and lag_s < -wrap_s / 2:
            end, lag_s = end - wrap, lag_s + wrap_s
        is_leap = not -JUMP_S < lag_s < LATEST_S
        if (is_leap and (self._has_line or is_break)) or (position - end) * self._period_s > JUMP_S:
            self._restart()
            return self._unwrap(counts, values, arrived)
        if self._newest is None:
            self._position, self._time = end, arrived
        elif end <= position:
            return None  # Repeated, or overtaken by a later packet.
        self._newest = last, end
        return _Block(counts - last + end, values, arrived, is_break)

    def _survey(self) -> bool:
        """Draw the first line, once enough has come."""
        held = self._held
        if held[-1].arrived - held[0].arrived < SURVEY_S:
            return False
        ends = [(block.positions.item(-1), block.arrived) for block in held]
        if self.counter.drift == math.inf:
            positions, arrivals = zip(*ends, strict=True)
            self._period_s = linear_regression(positions, arrivals).slope
        self._position = held[0].positions.item(0) - 1
        self._time += min(self._lag(*end) for end in ends)
        self._has_line = True
        return True

    def _is_placed(self, block: _Block) -> bool:
        """Tell whether the held samples' places are known, adding any wraps that went unseen."""
        wrap_s = self.counter.wrap * self._period_s
        allowed_s = wrap_s / 2 if block.follows_break else max(wrap_s / 2, self._lag_s + STALL_S)
        self._allowed_s = min(self._allowed_s, allowed_s)
        if self._lag(block.positions.item(-1), block.arrived) <= self._allowed_s:
            return True
        held = self._held
        if block.arrived - held[0].arrived < HOLD_S:
            return False
        start = next((at for at, late in enumerate(held) if late.follows_break), 0)
        lag_s = min(self._lag(late.positions.item(-1), late.arrived) for late in held[start:])
        lost = round(lag_s / wrap_s) * self.counter.wrap
        held[start:] = [late._replace(positions=late.positions + lost) for late in held[start:]]
        self._newest = self._newest and (self._newest[0], self._newest[1] + lost)
        return True

    def _release(self, block: _Block) -> tuple[Floats, Floats]:
        end = block.positions.item(-1)
        self._lag_s = self._lag(end, block.arrived)
        self._note(end, block.arrived)
        span_s = (end - self._position) * self._period_s
        ease = min(max(self._error_s / max(EASE_S, span_s), -STEEPEST_EASE), STEEPEST_EASE)
        stamps = (block.positions - self._position) * (self._period_s * (1 + ease)) + self._time
        self._error_s -= ease * span_s
        self._position, self._time = end, stamps.item(-1)
        # Half a period keeps out a repeated sample whose stamp has been eased a little.
        least = self.last_stamp + self._period_s * self.counter.stride / 2
        new = 0 if stamps.item(0) > least else int(stamps.searchsorted(least))
        self.last_stamp = max(self.last_stamp, self._time)
        return stamps[new:], block.values[new:]

    def _note(self, position: int, arrived: float) -> None:
        earliest = self._earliest
        if arrived < self._second_ends:
            if self._lag_s < self._lag(*earliest[-1]):
                earliest[-1] = position, arrived
            return
        if len(earliest) >= LEAST_FIT_S:
            self._period_s = self._fit_period()
        self._error_s = min((self._lag(*point) for point in earliest), default=0.0)
        earliest.append((position, arrived))
        self._second_ends = arrived + 1

    def _fit_period(self) -> float:
        """Leave the nominal period only by as much as the jitter cannot explain."""
        points, nominal_s, drift = self._earliest, self.counter.period_s, self.counter.drift
        slope = _slope_beneath(points)
        if drift == math.inf:
            return slope
        heights = sorted(time - slope * (at - self._position) for at, time in points)
        jitter_s = heights[len(points) // 2] - heights[0]
        doubt = DOUBT * jitter_s / (len(points) * (points[-1][0] - points[0][0]))
        departure = min(max(abs(slope - nominal_s) - doubt, 0.0), drift * nominal_s)
        return nominal_s + math.copysign(departure, slope - nominal_s)


def _slope_beneath(points: Iterable[tuple[int, float]]) -> float:
    """Give the slope of the points' lower hull, half way along."""
    hull: list[tuple[int, float]] = []
    for point in points:
        while len(hull) > 1 and _slope(hull[-2], hull[-1]) >= _slope(hull[-1], point):
            hull.pop()
        hull.append(point)
    middle = (hull[0][0] + hull[-1][0]) / 2
    after = next(at for at, (position, _) in enumerate(hull) if position > middle)
    return _slope(hull[after - 1], hull[after])


def _slope(one: tuple[int, float], other: tuple[int, float]) -> float:
    return (other[1] - one[1]) / (other[0] - one[0])
