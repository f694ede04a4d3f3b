"""Skin temperature: its level and slope."""

import math

from hsdaemon.affect import Event
from hsdaemon.channels.base import NOTHING, STEP_HZ, Features, Measurement
from hsdaemon.channels.sampled import SampledChannel
from hsdaemon.dsp.kernel import Floats
from hsdaemon.dsp.statistics import describe
from hsdaemon.signals import ZEROS

COLDEST_C, WARMEST_C = 20.0, 42.0


class Temperature(SampledChannel):
    """A reading that no skin could give means that the sensor is off."""

    feature_names = ("level_c", "slope_c_per_min")
    grid_hz = STEP_HZ
    least_rate_hz = 0.2

    def extract(self, cells: Floats, events: list[Event]) -> None:
        """Keep the reading in degrees Celsius."""
        level_c = (cells.item(0) - ZEROS.get(self.signal.unit, 0.0)) * self.scale
        is_skin = COLDEST_C < level_c < WARMEST_C
        self.trace.push(level_c if is_skin else math.nan)
        self.problem = "" if is_skin else "reads no skin's temperature; check its contact and unit"

    def measure(self, events: list[Event]) -> Measurement:
        """Measure over a minute. A reading that never moves is reported but decides nothing."""
        level_c = self.trace.newest()
        if math.isnan(level_c):
            return NOTHING
        _, sd, slope = describe(self.trace.last(60), STEP_HZ, 20 * STEP_HZ)
        return 0.0 if sd < 1e-6 else 1.0, [level_c, slope * 60]

    def find_cues(self, features: Features) -> Features:
        """Skin cools as vessels narrow. The level says more of the room than of the person."""
        return {"slope": features["slope_c_per_min"]}
