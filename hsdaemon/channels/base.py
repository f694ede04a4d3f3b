"""The interface between the engine and one signal of one person."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from numpy.typing import NDArray

from hsdaemon.affect import UNKNOWN, Decision, Event, Vote
from hsdaemon.dsp.history import History
from hsdaemon.dsp.kernel import Floats
from hsdaemon.dsp.state import Stateful
from hsdaemon.models.linear import Models
from hsdaemon.signals import Signal

STEP_HZ = 2
"""Features are measured this often on the signal's own time, whatever the ticks' rate."""
STALE_S = 6.0
"""A channel whose last measurement is older has no features and no decision."""
WARMING_S = 10.0
LEAST_QUALITY = 0.2
"""Below this a channel gives no decision and learns nothing about the person."""

type Features = dict[str, float]
type Measurement = tuple[float, Sequence[float]]
"""A quality from 0 to 1, and the features in order."""
NOTHING: Measurement = (0.0, ())


class Channel(Stateful, ABC):
    """An extractor, a quality score and a local classifier.

    Attributes:
        features: By name, in the order of ``feature_names``, NaN if unknown. A new
            measurement replaces the map and never changes it.
        cues: What the classifier last saw, for training.
        trace: The last minute of the signal's main series, at ``STEP_HZ``.
        measured_at: The time of the last sample behind the features.
        lost: How many samples are known to be missing.
        problem: A likely mistake in the set-up, in words for the operator.
    """

    feature_names: ClassVar[tuple[str, ...]] = ()
    organ: ClassVar[str] = ""
    """Set where different sensors watch one organ. It also names the channel's model."""
    decides: ClassVar[bool] = True
    least_rate_hz: ClassVar[float] = 0.0
    """A slower stream cannot hold this kind of signal."""
    unsaved: ClassVar[tuple[str, ...]] = ("signal", "model", "blank")

    def __init__(self, signal: Signal, models: Models) -> None:
        self.signal = signal
        self.model_name = self.organ or str(signal.kind)
        self.model = models.get(self.model_name)
        self.features = self.blank = dict.fromkeys(self.feature_names, math.nan)
        self.cues: Features = {}
        self.trace = History(STEP_HZ, 70)
        self.quality = 0.0
        self.decision = UNKNOWN
        self.began_at = self.measured_at = -math.inf
        self.lost = 0
        self.problem = ""

    @abstractmethod
    def append(self, times: Floats, values: NDArray[Any]) -> None:
        """Keep this signal's columns, shape (samples, columns), until the next tick."""

    @abstractmethod
    def advance(self, t: float, events: list[Event]) -> None:
        """Extract from the samples up to ``t``, adding what is found to ``events``."""

    def meet(self, others: Mapping[str, Channel]) -> None:
        """Take note of the person's other channels, whenever they change."""

    def vote(self, t: float) -> Vote:
        """Give the decision as it stands at ``t``, unless it is stale."""
        name, age_s = self.signal.name, t - self.measured_at
        if age_s > STALE_S:
            return Vote(name, self.organ, 0.0, age_s if age_s < math.inf else None, UNKNOWN)
        return Vote(name, self.organ, self.quality, age_s if age_s > 0 else 0.0, self.decision)

    def is_warming(self, t: float) -> bool:
        """Tell whether the signal has only just begun."""
        return t - self.began_at < WARMING_S

    def classify(self, features: Features) -> Decision:
        """Decide from a measurement of usable quality. By default, by the learned model."""
        self.cues = self.find_cues(features)
        return self.model.decide(self.cues) if self.model else UNKNOWN

    def find_cues(self, features: Features) -> Features:
        """Derive the learned model's inputs, and move the person's baselines."""
        return {}

    def conclude(self, t: float, quality: float, values: Sequence[float]) -> None:
        """Take up the measurement that ends at ``t``: all features in order, or none."""
        self.measured_at, self.quality = t, quality
        self.features = dict(zip(self.feature_names, values, strict=True)) if values else self.blank
        self.cues = {}
        self.decision = self.classify(self.features) if quality >= LEAST_QUALITY else UNKNOWN


def next_step(t: float) -> float:
    """Give the first time after ``t`` on the grid of ``STEP_HZ``."""
    return (math.floor(t * STEP_HZ) + 1) / STEP_HZ


def statistic_names(series: str, unit: str) -> tuple[str, str, str]:
    """Name the mean, the standard deviation and the slope that ``describe`` gives."""
    return f"{series}_mean_{unit}", f"{series}_sd_{unit}", f"{series}_slope_{unit}_per_s"
