"""A heart rate that a watch or a strap has already worked out."""

import math

from hsdaemon.affect import Event
from hsdaemon.channels.base import NOTHING, STEP_HZ, Features, Measurement
from hsdaemon.channels.heart import HEART_FEATURES, LONGEST_S, SHORTEST_S, Heart
from hsdaemon.channels.sampled import SampledChannel
from hsdaemon.dsp.kernel import Floats
from hsdaemon.dsp.statistics import describe
from hsdaemon.dsp.timeline import Run
from hsdaemon.models.linear import Models
from hsdaemon.signals import Signal

QUALITY = 0.5
"""The device's own checks are unknown, and its rate lags by some seconds."""


class ReadyRate(SampledChannel):
    """Gives the heart's cues, but no beats and no variability."""

    feature_names = HEART_FEATURES[:4]
    organ = "heart"
    grid_hz = STEP_HZ
    least_rate_hz = 0.2

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        self.heart = Heart()

    def prepare(self, run: Run) -> Floats:
        """Blank the 0 that devices give for unknown, so that no cell is a blend with it."""
        rates_bpm = run.values.copy()
        rates_bpm[(rates_bpm < 60 / LONGEST_S) | (rates_bpm > 60 / SHORTEST_S)] = math.nan
        return rates_bpm

    def extract(self, cells: Floats, events: list[Event]) -> None:
        """Keep the reading."""
        self.trace.push(cells.item(0))

    def measure(self, events: list[Event]) -> Measurement:
        """Describe the last half minute."""
        if math.isnan(rate_bpm := self.trace.newest()):
            return NOTHING
        return QUALITY, [rate_bpm, *describe(self.trace.last(30), STEP_HZ, 2)]

    def find_cues(self, features: Features) -> Features:
        """Give the cues of the heart."""
        return self.heart.cues(features)
