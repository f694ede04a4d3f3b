"""A participant's past states: the day's mood, and histograms that serve as a prior."""

import math
from collections.abc import Mapping
from typing import Any

from hsdaemon.affect import EMOTIONS, Axes
from hsdaemon.dsp.state import Stateful
from hsdaemon.fusion.personal.memory import BINS, Memory

MOOD_S = 3600.0
HALF_TRUSTED_S = 600.0
"""A histogram of this much time has half its weight."""
REMEMBERED_S = 20 * 3600.0
NOVELTY = 0.2
"""The prior's share for states never seen, so that clear evidence of one is left alone."""
EVERY_S = 1.0
LONGEST_STEP_S = 10.0

_WIDTH = 2 / (BINS - 1)
_CENTRES = [place * _WIDTH - 1 for place in range(BINS)]


class Past(Stateful):
    """It counts the states as they were before its own pull, so it cannot feed on itself.

    Attributes:
        shifts: By axis, the prior's pull on the latest estimate.
    """

    def __init__(self, memory: Memory, weight: float) -> None:
        self.weight = weight
        self.moods = {axis: list(mood) for axis, mood in memory.mood.items()}
        self.axes = {axis: list(seconds) for axis, seconds in memory.axis_histograms.items()}
        self.emotions = {name: memory.emotion_histogram.get(name, 0.0) for name in EMOTIONS}
        self.mood = {axis: level for axis, (level, _) in self.moods.items()}
        self.shifts: dict[str, float] = {}
        self.odds = dict.fromkeys(EMOTIONS, 1.0)
        self.last_t = -math.inf

    def add(self, t: float, axes: Axes, emotions: Mapping[str, float] | None) -> None:
        """Count the present state, once a second, and work out the pull on it."""
        if (elapsed_s := t - self.last_t) < EVERY_S:
            return
        self.last_t, step_s = t, elapsed_s if elapsed_s <= LONGEST_STEP_S else EVERY_S
        self.shifts = {}
        for axis, (mean, sd) in axes.items():
            level, behind_s = self.moods.get(axis, (0.0, 0.0))
            behind_s = min(behind_s + step_s, MOOD_S)
            self.moods[axis] = [level + (mean - level) * step_s / behind_s, behind_s]
            seconds = self.axes.setdefault(axis, [0.0] * BINS)
            self.shifts[axis] = self._trust(sum(seconds)) * _pull(seconds, mean, sd)
            seconds[round((mean + 1) / _WIDTH)] += step_s
            if sum(seconds) > REMEMBERED_S:
                self.axes[axis] = [0.99 * each for each in seconds]
        self.mood = {axis: level for axis, (level, _) in self.moods.items()}
        self._add_emotions(emotions or {}, step_s)

    def weigh(self, emotions: Mapping[str, float]) -> dict[str, float]:
        """Lean probabilities towards the emotions that this person often has."""
        odds = {name: p * self.odds[name] for name, p in emotions.items()}
        total = sum(odds.values())
        return {name: each / total for name, each in odds.items()}

    def remember(self) -> dict[str, Any]:
        """Give this part of a ``Memory``."""
        return {
            "mood": self.moods,
            "axis_histograms": self.axes,
            "emotion_histogram": self.emotions,
        }

    def _add_emotions(self, emotions: Mapping[str, float], step_s: float) -> None:
        if total_s := sum(self.emotions.values()):
            self.odds = {
                name: _share(seconds, total_s, len(EMOTIONS)) ** self._trust(total_s)
                for name, seconds in self.emotions.items()
            }
        kept = 0.99 if total_s > REMEMBERED_S else 1.0
        for name, p in emotions.items():
            self.emotions[name] = kept * self.emotions[name] + step_s * p

    def _trust(self, total_s: float) -> float:
        return self.weight * total_s / (total_s + HALF_TRUSTED_S)


def _share(seconds: float, total_s: float, choices: int) -> float:
    return (1 - NOVELTY) * seconds / total_s + NOVELTY / choices


def _pull(seconds: list[float], mean: float, sd: float) -> float:
    """Give the posterior mean less ``mean``, with each bin a normal distribution of its width."""
    if not (total_s := sum(seconds)):
        return 0.0
    variance = sd * sd + _WIDTH**2
    evidence = NOVELTY / BINS * math.sqrt(math.tau * variance) / _WIDTH  # It pulls nowhere.
    moment = 0.0
    for centre, own_s in zip(_CENTRES, seconds, strict=True):
        if own_s:
            distance = centre - mean
            weight = (1 - NOVELTY) * own_s / total_s * math.exp(-(distance**2) / 2 / variance)
            evidence, moment = evidence + weight, moment + weight * distance
    return moment / evidence * sd * sd / variance
