"""The recent past of a series, always at hand as one array."""

import math

import numpy as np

from hsdaemon.dsp.kernel import Floats
from hsdaemon.dsp.state import Stateful


class History(Stateful):
    """The last ``span_s`` of an evenly spaced series, NaN where there was no signal.

    The store is twice that long and is moved down only when full.
    """

    def __init__(self, rate_hz: float, span_s: float, columns: int | None = None) -> None:
        self.rate_hz = rate_hz
        self.length = self.end = round(rate_hz * span_s)
        rows = 2 * self.length
        self.store = np.full(rows if columns is None else (rows, columns), math.nan)

    def push(self, value: float | tuple[float, ...] | Floats) -> None:
        """Add one value."""
        if self.end == len(self.store):
            self._move_down()
        self.store[self.end] = value
        self.end += 1

    def extend(self, values: Floats) -> None:
        """Add at most a span of values."""
        if self.end + len(values) > len(self.store):
            self._move_down()
        start, self.end = self.end, self.end + len(values)
        self.store[start : self.end] = values

    def interrupt(self, gap_s: float) -> None:
        """Leave room for a gap."""
        count = round(min(gap_s * self.rate_hz, self.length))
        self.extend(np.full((count, *self.store.shape[1:]), math.nan))

    def newest(self) -> float:
        """Give the last value of a series of one column."""
        return float(self.store.item(self.end - 1))

    def last(self, span_s: float, *, skip_s: float = 0.0) -> Floats:
        """View the ``span_s`` that end ``skip_s`` before the newest value's end."""
        end = self.end - round(skip_s * self.rate_hz) if skip_s else self.end
        return self.store[end - round(span_s * self.rate_hz) : end]

    def _move_down(self) -> None:
        self.store[: self.length] = self.store[self.end - self.length : self.end]
        self.end = self.length
