"""Meters of the surroundings: light, noise and room temperature. They decide nothing."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsdaemon.affect import Event
from hsdaemon.channels.base import STEP_HZ, Channel
from hsdaemon.dsp.kernel import Floats
from hsdaemon.dsp.timeline import LARGEST_VALUE
from hsdaemon.models.linear import Models
from hsdaemon.signals import RAW, SCALES, ZEROS, Signal

HOLD_S = 300.0
"""Such meters may report once in minutes, so a reading stands this long."""
MOST_WAITING = 10_000


class Meter(Channel):
    """Gives the mean of the last step that had samples, at whatever rate they come."""

    decides = False
    plausible: tuple[float, float]

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        self.waiting: list[list[float]] = []
        """The end of a step, and the sum and the count of one chunk's samples in it."""
        self.level = math.nan
        self.read_at = -math.inf

    def append(self, times: Floats, values: NDArray[Any]) -> None:
        """Sum the samples by step."""
        is_known = abs(values[:, 0]) < LARGEST_VALUE
        steps, places = np.unique(np.ceil(times[is_known] * STEP_HZ), return_inverse=True)
        sums = np.bincount(places, values[is_known, 0])
        self.waiting += np.column_stack((steps / STEP_HZ, sums, np.bincount(places))).tolist()
        del self.waiting[:-MOST_WAITING]

    def advance(self, t: float, events: list[Event]) -> None:
        """Measure once a step."""
        if (now := math.floor(t * STEP_HZ) / STEP_HZ) == self.measured_at:
            return
        if due := [row for row in self.waiting if row[0] <= now]:
            self.waiting = [row for row in self.waiting if row[0] > now]
            self.read_at = max(due)[0]
            _, total, count = np.sum([row for row in due if row[0] == self.read_at], axis=0)
            self._take(float(total / count))
        if now - self.read_at <= HOLD_S:
            self.conclude(now, 0.0 if self.problem else 1.0, [self.level])

    def _take(self, reading: float) -> None:
        unit, scales = self.signal.unit, SCALES[self.signal.kind]
        level = (reading - ZEROS.get(unit, 0.0)) * scales.get(unit, 1.0)
        is_usable = unit != RAW and self.plausible[0] <= level <= self.plausible[1]
        self.level = level if is_usable else math.nan
        self.problem = (
            "" if is_usable else f"does not read in {' or '.join(scales)}; check its unit"
        )


class Light(Meter):
    """Illuminance."""

    feature_names = ("level_lux",)
    plausible = 0.0, 200_000.0


class Noise(Meter):
    """A sound level meter."""

    feature_names = ("level_dba",)
    plausible = 10.0, 150.0


class RoomTemperature(Meter):
    """The air's temperature."""

    feature_names = ("level_c",)
    plausible = -40.0, 55.0
