"""How wide an estimate's spread must be."""

import math
from collections.abc import Collection, Iterable

from hsdaemon.affect import Axes
from hsdaemon.dsp.state import Stateful
from hsdaemon.fusion.method import Opinion

SHARED = 0.8
"""The part of a channel's variance that all share: no sensor sees how a person uses a scale."""
IGNORANCE = 1 / 3
"""The variance of a value that may lie anywhere from -1 to 1."""


def spread_of(variance: float, disagreement: float, count: float, best_trust: float) -> float:
    """Give the spread of the mean of ``count`` opinions, which have ``variance`` on average.

    It nears ignorance as even the best of them loses trust: slowly at first, as errors do.
    """
    variance = variance * (SHARED + (1 - SHARED) / count) + disagreement
    return math.sqrt(variance + (1 - best_trust) ** 2 * max(IGNORANCE - variance, 0.0))


class Attendance(Stateful):
    """Remembers who has spoken to each axis, so that a channel's loss widens the spread.

    Otherwise the loss of a channel that disagreed would look like growing certainty.
    """

    def __init__(self) -> None:
        self.precisions: dict[str, dict[str, float]] = {}
        """By axis, and then by organ or channel: its last decision's."""

    def keep(self, voices: Collection[str]) -> None:
        """Forget all but these organs and channels."""
        self.precisions = {
            axis: {voice: precision for voice, precision in known.items() if voice in voices}
            for axis, known in self.precisions.items()
        }

    def widen(self, axes: Axes, own: Iterable[Opinion]) -> Axes:
        """Raise each variance by the share of its usual evidence that is missing."""
        present: dict[str, dict[str, float]] = {}
        for channels, organ, trust, decision, _ in own:
            if decision.since is None:  # Speech comes and goes by nature.
                voice = organ or channels[0]
                for axis, (_, sd) in decision.axes.items():
                    here = present.setdefault(axis, {})
                    self.precisions.setdefault(axis, {})[voice] = precision = 1 / (sd * sd)
                    here[voice] = max(here.get(voice, 0.0), trust * precision)
        widened = dict(axes)
        for axis, (mean, sd) in axes.items():
            if usual := sum(self.precisions.get(axis, {}).values()):
                missing = usual - sum(present.get(axis, {}).values())
                if missing > 0 and (variance := sd * sd) < IGNORANCE:
                    share = missing / max(usual, missing + 1 / variance)
                    widened[axis] = mean, math.sqrt(min(variance * (1 + share), IGNORANCE))
        return widened
