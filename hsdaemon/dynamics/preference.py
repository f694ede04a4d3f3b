"""The preference learner: from the difference of two windows to the probability of a rise."""

import math
from collections.abc import Sequence

import numpy as np

from hsdaemon.affect import AXES
from hsdaemon.config.trend import Trend
from hsdaemon.config.trend_model import Learner, shipped_model
from hsdaemon.dsp.kernel import Floats, kernel

ASSUMED = {
    "words": (2.0, 1.0),
    **dict.fromkeys(("rsp", "emg", "brow_emg", "cheek_emg", "eeg", "posture"), (5.0, 1.0)),
}
"""For kinds that no corpus rates from moment to moment: the gain on a change of their own
decision, and the most that it may add to the log-odds. None is checked against ratings."""

HEART = Learner(
    first={"heart.arousal": [4.0], "heart.heart_rate_bpm": [0.1]}, second={"arousal": [1.5]}
)
"""Assumed too. The heart's decision follows its rate over 30 s, so the rate over 8 s hastens it."""


def learners_of(settings: Trend) -> list[Learner]:
    """Give a lab's own learners, or else the shipped and the assumed ones."""
    if settings.model:
        return list(settings.model.learners)
    assumed = [
        Learner(first={f"{kind}.{axis}": [gain]}, second={axis: [reach]})
        for kind, (gain, reach) in ASSUMED.items()
        for axis in AXES
    ]
    return [*shipped_model(settings.method).learners, HEART, *assumed]


class Preference:
    """Some learners as one network on the inputs that there are.

    No change gives 0.5, and swapping the windows gives the complement.
    """

    def __init__(self, learners: Sequence[Learner], inputs: Sequence[str]) -> None:
        firsts, seconds = [np.zeros((0, len(inputs)))], [np.zeros((0, len(AXES)))]
        for learner in learners:
            if not learner.first.keys().isdisjoint(inputs):
                blank = [0.0] * len(next(iter(learner.first.values())))
                firsts.append(np.array([learner.first.get(name, blank) for name in inputs]).T)
                seconds.append(np.array([learner.second.get(axis, blank) for axis in AXES]).T)
        self.first = np.ascontiguousarray(np.concatenate(firsts))
        self.second = np.ascontiguousarray(np.concatenate(seconds))

    def rises(self, changes: Floats) -> dict[str, float]:
        """Give the probability for each axis that some known input speaks to."""
        found = zip(AXES, _prefer(changes, self.first, self.second), strict=False)
        return {axis: chance for axis, chance in found if chance >= 0}


@kernel
def _prefer(changes: Floats, first: Floats, second: Floats) -> tuple[float, float, float]:
    log_odds, is_known = np.zeros(3), np.zeros(3, np.bool_)
    for unit in range(len(first)):
        total, is_fed = 0.0, False
        for place in range(len(changes)):
            if first[unit, place] and not math.isnan(changes[place]):
                total, is_fed = total + first[unit, place] * changes[place], True
        for axis in range(3):
            if is_fed and second[unit, axis]:
                log_odds[axis] += second[unit, axis] * math.tanh(total)
                is_known[axis] = True
    for axis in range(3):
        log_odds[axis] = 0.5 + 0.5 * math.tanh(log_odds[axis] / 2) if is_known[axis] else math.nan
    return log_odds[0], log_odds[1], log_odds[2]
