"""Acceleration: how much the sensor moves. It decides nothing, but the pulse reads it."""

import math

from hsdaemon.affect import Event
from hsdaemon.channels.base import Measurement
from hsdaemon.channels.sampled import SampledChannel
from hsdaemon.dsp.filters import Filter, highpass
from hsdaemon.dsp.history import History
from hsdaemon.dsp.kernel import Floats, kernel
from hsdaemon.models.linear import Models
from hsdaemon.signals import RAW, Signal

GRID_HZ = 20


class Acceleration(SampledChannel):
    """Keeps the last half minute of movement, without gravity."""

    feature_names = ("movement_g",)
    decides = False
    is_prompt = True
    grid_hz = GRID_HZ
    least_rate_hz = 5

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        self.detrend = Filter(highpass(0.5, GRID_HZ), len(signal.columns))
        self.movement = History(GRID_HZ, 32, len(signal.columns))
        self.raw = History(GRID_HZ, 8, len(signal.columns))
        self.gravity_steps = 0

    def extract(self, cells: Floats, events: list[Event]) -> None:
        """Take gravity out."""
        self.raw.extend(cells)
        self.movement.extend(self.detrend.apply(cells))

    def measure(self, events: list[Event]) -> Measurement:
        """Give the RMS of the last 2 s. Without a unit, the first 8 s of gravity give the scale."""
        has_gravity = len(self.signal.columns) >= 3
        if has_gravity and self.signal.unit in ("", RAW) and self.gravity_steps < 16:
            self.gravity_steps += 1
            self.scale = 1 / gravity if (gravity := _rms(self.raw.last(8))) > 0 else 1.0
        return 1.0, [self.strength_g(self.movement.last(2))]

    def strength_g(self, movement: Floats) -> float:
        """Give the RMS of a window of ``movement``."""
        return _rms(movement) * self.scale


@kernel
def _rms(window: Floats) -> float:
    total = count = 0.0
    for row in range(len(window)):
        if not math.isnan(window[row, 0]):
            count += 1
            for axis in range(window.shape[1]):
                total += window[row, axis] ** 2
    return math.sqrt(total / count)
