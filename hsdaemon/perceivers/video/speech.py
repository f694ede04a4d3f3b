"""Telling from the lips alone whether someone is speaking."""

from collections import deque

import numpy as np

WINDOW_S = 1.2
LEAST_WAVER = 0.025
"""In face heights: how far the lips must go back and forth, beyond one opening and closing."""


class Lips:
    """A smile or a gasp opens the mouth once. Speech opens it again and again."""

    def __init__(self) -> None:
        self._gaps: deque[tuple[float, float]] = deque()

    def are_speaking(self, t: float, gap: float) -> bool:
        """Take the next gap between the lips."""
        self._gaps.append((t, gap))
        while not 0 <= t - self._gaps[0][0] <= WINDOW_S:
            self._gaps.popleft()
        gaps = np.array(self._gaps)[:, 1]
        steps = abs(np.diff(gaps))
        there_and_back = 2 * gaps.max() - gaps[0] - gaps[-1]
        return bool(steps[steps > LEAST_WAVER / 5].sum() - there_and_back > LEAST_WAVER)
