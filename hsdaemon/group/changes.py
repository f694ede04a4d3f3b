"""Changes of emotion, after Choy et al. (2024).

The paper asks that an emotion be the strongest three times in a row, and strong enough. A talking
face flickers, so here it must also lead the old emotion, and its own recent past, by a margin.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from hsdaemon.affect import EMOTIONS
from hsdaemon.dsp.state import Stateful

IN_A_ROW = 3
MARGIN, GROUP_MARGIN = 0.25, 0.1
"""A mean over people flickers less, and moves less."""
SETTLING = 4
"""How someone is in their first readings is no change."""
USUAL_OVER = 16
LONGEST_GAP_S = 2.5
"""Readings further apart are not in a row."""


class Changes(Stateful):
    """Follows one person's emotions, or the group's.

    Attributes:
        strength: The mean probability behind the latest change.
    """

    def __init__(self, least_strength: float, margin: float = MARGIN) -> None:
        self.least_strength, self.margin = least_strength, margin
        self.current = "neutral"
        self.strength = math.nan
        self.count = 0
        self.usual = np.zeros(len(EMOTIONS))
        self.readings: list[list[Any]] = []
        """The latest few: a time, the probabilities, and what was usual before."""

    def strongest(self) -> str:
        """Name the emotion that leads the latest reading, confirmed or not."""
        return EMOTIONS[np.argmax(self.readings[-1][1])]

    def take(self, t: float, emotions: Mapping[str, float]) -> float | None:
        """Take a reading. If it confirms a change to ``current``, tell when that began."""
        now = np.array([emotions[name] for name in EMOTIONS])
        if self.readings and t - self.readings[-1][0] <= LONGEST_GAP_S:
            now = (now + self.readings[-1][1]) / 2
        else:
            self.readings = []
        self.readings = [*self.readings[1 - IN_A_ROW :], [t, now.tolist(), self.usual.tolist()]]
        self.count += 1
        self.usual += (now - self.usual) / min(self.count, USUAL_OVER)
        if self.count <= SETTLING:
            self.current = EMOTIONS[self.usual.argmax()]
            return None
        new, old = int(now.argmax()), EMOTIONS.index(self.current)
        if new == old or len(self.readings) < IN_A_ROW:
            return None
        began_at, _, before = self.readings[0]
        row = np.array([probabilities for _, probabilities, _ in self.readings])
        mean = row.mean(axis=0).tolist()
        least = max(self.least_strength, max(mean[old], before[new]) + self.margin)
        if (row.argmax(axis=1) != new).any() or mean[new] < least:
            return None
        self.current, self.strength = EMOTIONS[new], mean[new]
        return float(began_at)


def mean_emotions(readings: list[dict[str, float]]) -> dict[str, float]:
    """Average probabilities. Of no readings, nothing is known."""
    if not readings:
        return {}
    return {name: sum([own[name] for own in readings]) / len(readings) for name in EMOTIONS}
