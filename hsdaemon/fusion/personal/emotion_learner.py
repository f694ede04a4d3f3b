"""Learning from named emotions how one channel misreads this person."""

from collections.abc import Iterable, Mapping

import numpy as np

from hsdaemon.affect import EMOTIONS, Decision
from hsdaemon.channels.emotion_points import axes_of
from hsdaemon.channels.speech import probabilities
from hsdaemon.dsp.kernel import Floats
from hsdaemon.fusion.personal.memory import MOST_LABELS, EmotionExample
from hsdaemon.fusion.personal.shifts import shifted

LEADS = (4.0, 8.0)
"""By how many logits a reported emotion should lead the others: at first, and with enough."""
LEAST_PROBABILITY = 1e-4
NEAR, REACH = 1.0, 16.0
"""The variance of an error that only similar readings share, and their squared distance."""
OFFSET, SLOPE = 0.3, 0.01
"""The variances of errors that all readings share. A report's own is 1."""
ENOUGH_EMOTIONS = 6
"""Reports of fewer emotions teach more warily, or they would draw all readings to those."""
SPEECH_SHIFT = 0.5
"""Speech has axes of its own, which follow its emotions only this far."""


class EmotionLearner:
    """A Gaussian process from a channel's logits to their errors.

    A channel may itself take a bias from its logits, which moves as it hears more. Examples are
    kept without that, so that nothing is corrected twice.
    """

    def __init__(self, examples: Iterable[EmotionExample]) -> None:
        self.examples = list(examples)[-MOST_LABELS:]
        emotions = [emotion for emotion, _ in self.examples]
        self._seen = np.array([logits for _, logits in self.examples])
        self._middle = self._seen.mean(axis=0)
        self._breadth = min((len(set(emotions)) - 1) / (ENOUGH_EMOTIONS - 1), 1.0)
        targets = np.eye(len(EMOTIONS))[emotions] - 1 / len(EMOTIONS)
        self._errors = np.interp(self._breadth, (0, 1), LEADS) * targets - self._seen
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
            share = 1.0 if decision.since is None else SPEECH_SHIFT
            axes = shifted(decision.axes, {a: share * (after[a][0] - before[a][0]) for a in after})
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
