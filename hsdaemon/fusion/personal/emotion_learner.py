"""Learning from named emotions how one channel misreads this person."""

from collections.abc import Iterable, Mapping

import numpy as np

from hsdaemon.affect import EMOTIONS, Decision
from hsdaemon.channels.emotion_points import axes_of
from hsdaemon.channels.speech import probabilities
from hsdaemon.dsp.kernel import Floats
from hsdaemon.fusion.personal.memory import MOST_LABELS, EmotionExample

SURE_LOGIT = 8.0
"""By how much a reported emotion should lead the others."""
LEAST_PROBABILITY = 1e-4
NEAR, REACH = 1.0, 30.0
"""The variance of an error that only similar readings share, and their squared distance."""
OFFSET, SLOPE = 0.3, 0.01
"""The variances of errors that all readings share. A report's own is 1."""
ENOUGH_EMOTIONS = 4
"""With fewer, an error of all readings cannot be told from an error of those emotions."""

_TARGETS = SURE_LOGIT * (np.eye(len(EMOTIONS)) - 1 / len(EMOTIONS))


class EmotionLearner:
    """A Gaussian process from a channel's logits to their errors.

    A channel may itself take a bias from its logits, which moves as it hears more. Examples are
    kept without that, so that nothing is corrected twice.
    """

    def __init__(self, examples: Iterable[EmotionExample]) -> None:
        self.examples = list(examples)[-MOST_LABELS:]
        emotions = [emotion for emotion, _ in self.examples]
        self._seen = np.array([logits for _, logits in self.examples])
        self._errors = _TARGETS[emotions] - self._seen
        self._middle = self._seen.mean(axis=0)
        self._breadth = min((len(set(emotions)) - 1) / (ENOUGH_EMOTIONS - 1), 1.0)
        self._inverse = np.linalg.inv(self._likeness(self._seen) + np.eye(len(emotions)))
        self._given = self._corrected = Decision({})

    def correct(self, decision: Decision, bias: Floats) -> Decision:
        """Correct the emotions, and move the axes with them."""
        if decision is not self._given and decision.emotions:
            logits = logits_of(decision.emotions)
            shares = self._likeness((logits + bias)[None])[0] @ self._inverse
            better = probabilities(logits + shares @ (self._errors + bias))
            emotions = dict(zip(EMOTIONS, better.tolist(), strict=True))
            before, after = axes_of(decision.emotions), axes_of(emotions)
            axes = {
                axis: (min(max(mean + after[axis][0] - before[axis][0], -1.0), 1.0), sd)
                for axis, (mean, sd) in decision.axes.items()
            }
            self._given, self._corrected = decision, decision._replace(axes=axes, emotions=emotions)
        return self._corrected if decision.emotions else decision

    def _likeness(self, logits: Floats) -> Floats:
        distances = ((logits[:, None] - self._seen) ** 2).sum(axis=2)
        shared = OFFSET + SLOPE * (logits - self._middle) @ (self._seen - self._middle).T
        likeness: Floats = NEAR * np.exp(-distances / REACH) + self._breadth * shared
        return likeness


def logits_of(emotions: Mapping[str, float]) -> Floats:
    """Give logits that sum to 0."""
    logs = np.log([max(emotions[name], LEAST_PROBABILITY) for name in EMOTIONS])
    logits: Floats = logs - logs.mean()
    return logits
