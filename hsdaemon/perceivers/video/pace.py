"""Choosing the frames to read."""

import math


class Pace:
    """Picks the last frame before each multiple of the period, so a tick finds it fresh."""

    def __init__(self, rate_hz: float) -> None:
        self.rate_hz = rate_hz
        self._last = self._served = -math.inf

    def is_due(self, t: float) -> bool:
        """Take the time of the next frame, and tell whether to read it."""
        if t <= self._last:
            return False
        period_s = 1 / self.rate_hz
        next_frame = t + min(t - self._last, period_s)
        self._last = t
        moment = math.floor(next_frame * self.rate_hz - 1e-6) * period_s
        if moment < self._served + period_s / 4:
            return False
        self._served = moment
        return True
