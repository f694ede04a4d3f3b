"""This machine's clock, and keeping a sender's stamps on it."""

import math
import sys
import time
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

if sys.platform == "linux":
    local_clock = time.monotonic  # The clock that LSL reads here, without loading LSL.
else:
    from pylsl import local_clock

JUMP_S = 2.0
"""Stamps that step further than this are checked against the clock afresh."""
LATEST_S = 30.0
"""No sample arrives later than this; one that seems to is on another clock."""
EARLIEST_S = 0.05

__all__ = ["JUMP_S", "ArrivalCheck", "local_clock", "unbroken_runs"]


def unbroken_runs(stamps: NDArray[np.float64]) -> Iterator[slice]:
    """Split stamps where they jump, and leave out any that are not numbers."""
    is_smooth = abs(stamps[1:] - stamps[:-1]) <= JUMP_S
    cuts = [] if is_smooth.all() else (np.flatnonzero(~is_smooth) + 1).tolist()
    for start, end in pairwise([0, *cuts, len(stamps)]):
        if math.isfinite(stamps[start]):
            yield slice(start, end)


class ArrivalCheck:
    """Mends stamps that cannot be true, given when their samples arrived.

    Senders stamp in Unix time, jump, or count samples on a crystal that runs fast. Stamps that
    fall behind by degrees are left alone: that is how a source that cannot keep up looks.
    """

    def __init__(self, *, is_regular: bool) -> None:
        self.is_regular = is_regular
        self.shift_s = 0.0
        self.last = math.nan

    def shift_for(self, first: float, last: float, arrived: float) -> float:
        """Give the shift for an unbroken run of corrected stamps, from ``first`` to ``last``."""
        if not abs(first - self.last) <= JUMP_S:
            # A regular stream never goes back, so a step back is never just lateness.
            floor = self.last + self.shift_s if self.is_regular else math.nan
            plausible = (
                shift
                for shift in (0.0, self.shift_s)
                if -JUMP_S < arrived - last - shift < LATEST_S and not first + shift < floor
            )
            self.shift_s = next(plausible, arrived - last)
        self.shift_s = min(self.shift_s, arrived + EARLIEST_S - first)
        self.last = last
        return self.shift_s
