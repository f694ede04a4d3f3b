"""Muscle activity: its envelope and bursts, and at brow or cheek a hint of pleasure."""

import math

import numpy as np

from hsdaemon.affect import Decision, Event
from hsdaemon.channels.base import NOTHING, STEP_HZ, Features, Measurement, statistic_names
from hsdaemon.channels.baseline import Baseline
from hsdaemon.channels.rules import by_rule
from hsdaemon.channels.sampled import SampledChannel
from hsdaemon.dsp.filters import Filter, filter_sample, highpass, hum_notches
from hsdaemon.dsp.grid import Grid
from hsdaemon.dsp.history import History
from hsdaemon.dsp.kernel import Floats, Record, kernel, record
from hsdaemon.dsp.statistics import describe, ramp
from hsdaemon.dsp.timeline import Run
from hsdaemon.models.linear import Models
from hsdaemon.signals import RAW, Signal, Site

GRID_HZ = 20
WINDOW_S = 10
BURST_RATIO = 3.0
"""A burst holds this many times the quiet amplitude for 0.15 s."""

_SETTLING_CELLS = 6
_PLEASURE_SIGN: dict[str | None, float] = {Site.BROW: -1.0, Site.CHEEK: 1.0}


class Emg(SampledChannel):
    """Filtered at the device's own rate; only its power goes onto the grid.

    Normalised features are multiples of the person's resting level.
    """

    feature_names = (
        "envelope_mv",
        "bursts_per_min",
        *statistic_names("level", "mv"),
        *statistic_names("level", "norm"),
    )
    grid_hz = GRID_HZ
    least_rate_hz = 100

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        self.grid = Grid(GRID_HZ, 2)
        self.clean = Filter(highpass(20, 1000))
        self.rails = record(last="f8", lowest="f8", highest="f8", repeats="f8")
        self.state = record(
            **dict.fromkeys(("power", "stuck", "cells", "quiet", "settling", "active"), "f8")
        )
        self.bursts = History(STEP_HZ, 60)
        self.burst_count = 0
        self.rest = Baseline(first_s=10, fall_s=60)

    def restart(self, gap_s: float) -> None:
        """Design the filter for the rate that the stamps show."""
        rate_hz = 1 / self.timeline.period_s
        notches = hum_notches(rate_hz, harmonics=3, width_hz=4)
        self.clean = Filter(highpass(min(20, rate_hz / 5), rate_hz, 4) + notches)
        self.rails[0] = math.nan, math.inf, -math.inf, 0
        self.state["settling"], self.state["active"] = _SETTLING_CELLS, 0

    def prepare(self, run: Run) -> Floats:
        """Give each sample's power, and whether it is stuck."""
        return _rectify(self.rails, self.clean.taps, run.values, self.timeline.period_s)

    def extract(self, cells: Floats, events: list[Event]) -> None:
        """Sum the power and find the bursts."""
        first = 0
        while (first := _scan(self.state, cells, first)) >= 0:
            self.burst_count += 1
            events.append(Event((self.cell + first - 3) / GRID_HZ, self.signal.name, "burst", None))

    def measure(self, events: list[Event]) -> Measurement:
        """Measure, unless the signal is flat or clipped."""
        power, stuck, cells = _take_step(self.state)
        quality = ramp(stuck / cells, 0.3, 0.05) if cells and power > 0 else 0.0
        envelope = math.sqrt(power / cells) * self.scale if quality else math.nan
        self.trace.push(envelope)
        self.bursts.push(self.burst_count * 60 * STEP_HZ if quality else math.nan)
        self.burst_count = 0
        if not quality:
            return NOTHING
        rest = envelope / math.exp(self.rest.rise(math.log(envelope)))
        levels = describe(self.trace.last(WINDOW_S), STEP_HZ, 4)
        in_mv = math.nan if self.signal.unit == RAW else 1.0
        return quality, [
            envelope * in_mv,
            describe(self.bursts.last(60), STEP_HZ, 10 * STEP_HZ)[0],
            *[value * in_mv for value in levels],
            *[value / rest for value in levels],
        ]

    def classify(self, features: Features) -> Decision:
        """Tension goes with arousal; a tense brow with displeasure, a tense cheek with pleasure."""
        tension = math.log(features["level_mean_norm"])
        sign = _PLEASURE_SIGN.get(self.signal.site, math.nan)
        return by_rule(arousal=0.2 * tension, pleasure=0.5 * sign * max(tension, 0.0))


@kernel
def _rectify(state: Record, clean: Floats, values: Floats, period_s: float) -> Floats:
    rails, result = state[0], np.empty((len(values), 2))
    for number in range(len(values)):
        value = values[number, 0]
        rails.repeats = rails.repeats + 1 if value == rails.last else 0
        is_at_rail = rails.repeats > 0 and not rails.lowest < value < rails.highest
        rails.last = value
        rails.lowest, rails.highest = min(rails.lowest, value), max(rails.highest, value)
        result[number, 0] = filter_sample(clean, 0, value) ** 2
        result[number, 1] = is_at_rail or rails.repeats * period_s > 0.1
    return result


@kernel
def _scan(state: Record, cells: Floats, first: int) -> int:
    """Take cells from ``first`` up to a burst. Return the next cell, or -1 when done."""
    muscle = state[0]
    for number in range(first, len(cells)):
        power, stuck = cells[number, 0], cells[number, 1]
        if muscle.settling:
            muscle.settling -= 1
            continue
        muscle.power, muscle.stuck = muscle.power + power, muscle.stuck + stuck
        muscle.cells += 1
        if stuck > 0.5:
            continue
        # The quiet level is the power's lower quartile, more or less.
        quiet = muscle.quiet or power
        muscle.quiet = quiet * (1.005 if power > quiet else 0.985 if power > quiet / 9 else 0.8)
        if power > BURST_RATIO**2 * quiet:
            muscle.active += 1
            if muscle.active == 3:
                return number + 1
        elif power < 4 * quiet or muscle.active < 3:
            muscle.active = 0
    return -1


@kernel
def _take_step(state: Record) -> tuple[float, float, float]:
    muscle = state[0]
    sums = muscle.power, muscle.stuck, muscle.cells
    muscle.power = muscle.stuck = muscle.cells = 0.0
    return sums
