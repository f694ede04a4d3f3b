"""What the voice and the words share: rows of scores that come and go with speech."""

import math
from abc import abstractmethod
from typing import ClassVar

import numpy as np

from hsdaemon.affect import AXES, EMOTIONS, Decision, Event
from hsdaemon.channels.base import Features
from hsdaemon.channels.perceived import PerceivedChannel
from hsdaemon.dsp.kernel import Floats
from hsdaemon.models.linear import Models
from hsdaemon.signals import Signal

SCORES = tuple(f"{name}_score" for name in (*EMOTIONS, *AXES))
"""The emotions' logits, and then the axes."""


class SpeechChannel(PerceivedChannel):
    """Holds a decision for ``hold_s`` after the speech behind it, and then has none."""

    hold_s: ClassVar[float]

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        self.spoke_at = -math.inf

    @abstractmethod
    def judge(self, scores: Floats, since: float, row: Features) -> tuple[float, Decision]:
        """Give the quality and the decision for the speech from ``since`` on."""

    def take(self, t: float, row: Features, events: list[Event]) -> None:
        """Decide on a row that has scores; without them, let the decision age and lapse."""
        if row["lost"] > 0:
            self.lost += int(row["lost"])
            events.append(Event(t, self.signal.name, "gap", None))
        values = [row[name] for name in self.feature_names]
        scores = np.array([row[name] for name in SCORES])
        if np.isfinite(scores).all():
            self.conclude(t, 0.0, values)
            self.quality, self.decision = self.judge(scores, t - row["since_s"], row)
            self.spoke_at = t
        elif t - self.spoke_at > self.hold_s:
            self.conclude(t, 0.0, values)


def probabilities(logits: Floats) -> Floats:
    """Take the softmax along the last axis."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    shares: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return shares


def decide(scores: Floats, sds: Floats, since: float) -> Decision:
    """Turn ``SCORES`` into a decision."""
    logits, means = np.split(scores, [len(EMOTIONS)])
    spreads = zip(means.clip(-1, 1).tolist(), sds.tolist(), strict=True)
    emotions = dict(zip(EMOTIONS, probabilities(logits).tolist(), strict=True))
    return Decision(dict(zip(AXES, spreads, strict=True)), emotions, since)
