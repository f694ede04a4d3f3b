"""Changes of emotion, after Choy et al. (2024)."""

import math
from collections.abc import Mapping
from typing import Any

from hsdaemon.affect import likeliest
from hsdaemon.dsp.state import Stateful

IN_A_ROW = 3
LONGEST_GAP_S = 2.5
"""Readings further apart are not in a row."""


class Changes(Stateful):
    """A new emotion has been the strongest three times in a row, and strong enough on average.

    How someone starts out is no change.

    Attributes:
        strength: Of the latest change.
    """

    def __init__(self, least_strength: float) -> None:
        self.least_strength = least_strength
        self.current: str | None = None
        self.strength = math.nan
        self.readings: list[list[Any]] = []
        """The latest few, each a time and the probabilities."""

    def take(self, t: float, emotions: Mapping[str, float]) -> float | None:
        """Take a reading. If it confirms a change to ``current``, tell when that began."""
        if self.readings and t - self.readings[-1][0] > LONGEST_GAP_S:
            self.readings = []
        self.readings = [*self.readings[1 - IN_A_ROW :], [t, dict(emotions)]]
        strongest = likeliest(emotions)
        if strongest is None or strongest == self.current or len(self.readings) < IN_A_ROW:
            return None
        if self.current is None:
            self.current = strongest
            return None
        if any(likeliest(earlier) != strongest for _, earlier in self.readings):
            return None
        strength = sum(earlier[strongest] for _, earlier in self.readings) / IN_A_ROW
        if strength < self.least_strength:
            return None
        self.current, self.strength = strongest, strength
        return float(self.readings[0][0])
