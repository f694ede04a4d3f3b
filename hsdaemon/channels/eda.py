"""Skin conductance: its level, its phasic part and its responses."""

import math

import numpy as np

from hsdaemon.affect import Event
from hsdaemon.channels.base import NOTHING, STEP_HZ, Features, Measurement, statistic_names
from hsdaemon.channels.baseline import Baseline, RunningMean
from hsdaemon.channels.sampled import SampledChannel
from hsdaemon.dsp.filters import Filter, filter_sample, highpass, lowpass
from hsdaemon.dsp.history import History
from hsdaemon.dsp.kernel import Floats, Record, kernel, record
from hsdaemon.dsp.statistics import describe, ramp
from hsdaemon.dsp.timeline import Run
from hsdaemon.models.linear import Models
from hsdaemon.signals import RAW, Signal

GRID_HZ = 10
WINDOW_S = 30
DETACHED_US, SHORTED_US = 0.02, 150.0
USUAL_US = 5.0
"""A signal with no scale is taken to start here."""
LEAST_RESPONSE_US = 0.01
FLAT_S = 15

_FILTER_DELAY_S = 0.25
_SETTLING_CELLS = 2 * GRID_HZ


class Eda(SampledChannel):
    """A response is a rise from trough to peak, steep enough and well above the noise.

    Normalised features are shares of the person's resting level.
    """

    feature_names = (
        "level_us",
        "phasic_us",
        "response_sum_us",
        *statistic_names("phasic", "us"),
        *statistic_names("level", "us"),
        "responses_per_min",
        *statistic_names("phasic", "norm"),
        *statistic_names("level", "norm")[:2],
    )
    grid_hz = GRID_HZ
    least_rate_hz = 1

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        self.smooth = Filter(lowpass(1, GRID_HZ))
        self.detrend = Filter(highpass(0.05, GRID_HZ))
        self.rough = Filter(highpass(1.5, GRID_HZ, 4))
        self.state = record(
            **dict.fromkeys(("level", "phasic", "noise", "still", "raw", "trough"), "f8"),
            **dict.fromkeys(("steepest", "rising", "settling"), "f8"),
        )
        self.state["raw"], self.state["still"] = math.nan, math.inf
        self.levels = History(STEP_HZ, WINDOW_S)
        self.responses = History(STEP_HZ, 60)
        self.response_sum = 0.0
        self.rest = Baseline(fall_s=100, rise_s=1800)
        self.recent_climb = RunningMean(30)
        self.usual_climb = RunningMean(3000)
        self.has_scale = signal.unit != RAW
        self.cues_now: Features = {}

    def prepare(self, run: Run) -> Floats:
        """Give microsiemens."""
        if self.signal.unit.endswith("Ohm"):
            return 1 / np.maximum(run.values * self.scale, 1e-9)
        if not self.has_scale and (live := run.values[run.values > 0]).size:
            self.scale, self.has_scale = USUAL_US / live.item(0), True
        return run.values if self.scale == 1 else run.values * self.scale

    def restart(self, gap_s: float) -> None:
        """Let no response span the gap."""
        self.state["rising"], self.state["level"], self.state["raw"] = 0, math.nan, math.nan

    def extract(self, cells: Floats, events: list[Event]) -> None:
        """Follow the level and find the responses."""
        at, size = _scan(self.state, self.smooth.taps, self.detrend.taps, self.rough.taps, cells)
        if size:
            self.response_sum += size
            time = (self.cell + at) / GRID_HZ - _FILTER_DELAY_S
            events.append(
                Event(time, self.signal.name, "scr", size if self.signal.unit != RAW else None)
            )

    def measure(self, events: list[Event]) -> Measurement:
        """Measure, unless the electrodes are off, shorted, stuck or noisy."""
        level, phasic, noise, still, *_ = self.state.item()
        is_usable = DETACHED_US < level < SHORTED_US and still < FLAT_S * GRID_HZ
        quality = ramp(noise / level, 0.05, 0.02) if is_usable else 0.0
        climb = level - self.levels.newest()
        self.trace.push(phasic if quality else math.nan)
        self.levels.push(level if quality else math.nan)
        self.responses.push(self.response_sum if quality else math.nan)
        self.response_sum = 0.0
        self.problem = (
            f"reads over {SHORTED_US:g} uS; check its unit" if level >= SHORTED_US else ""
        )
        if not quality:
            return NOTHING
        rise = self.rest.rise(math.log(level))
        rest = level / math.exp(rise)
        per_min, response_sum = _count(self.responses.last(60))
        phasics = describe(self.trace.last(WINDOW_S), STEP_HZ, 4)
        levels = describe(self.levels.last(WINDOW_S), STEP_HZ, 4)
        self.cues_now = {
            "surge": self._surge(climb * STEP_HZ, level),
            "high_level": max(rise - 0.5, 0.0),
            "many_responses": max(per_min - 5, 0.0),  # NaN stays NaN
        }
        in_us = [level, phasic, response_sum, *phasics, *levels]
        return quality, [
            *(in_us if self.signal.unit != RAW else [math.nan] * len(in_us)),
            per_min,
            *[value / rest for value in (*phasics, *levels[:2])],
        ]

    def find_cues(self, features: Features) -> Features:
        """Give the cues once a few seconds stand behind them."""
        return self.cues_now if self.rest.steps >= 3 * STEP_HZ else {}

    def _surge(self, climb_us_per_s: float, level: float) -> float:
        """Set the last half minute's climbing against the person's usual, from 0 to 1.

        A ratio carries over from finger to wrist, where sizes in microsiemens do not.
        """
        climb = min(climb_us_per_s, 2.0) if climb_us_per_s > 0 else 0.0
        recent, usual = self.recent_climb.add(climb), self.usual_climb.add(climb)
        return (recent / (recent + usual + 3e-4 * level)) ** 3


@kernel
def _scan(
    state: Record, smooth: Floats, detrend: Floats, rough: Floats, cells: Floats
) -> tuple[int, float]:
    """Return the place and size of a response that has peaked, or a size of 0."""
    skin, response = state[0], (0, 0.0)
    for number in range(len(cells)):
        raw = cells[number, 0]
        level = filter_sample(smooth, 0, raw)
        skin.phasic = filter_sample(detrend, 0, level)
        # Creeping up or down by a fixed share finds the median, which responses do not move.
        roughness = abs(filter_sample(rough, 0, raw))
        noise = skin.noise or roughness
        skin.noise = max(noise * (1.03 if roughness > noise else 0.97), 1e-5 * (noise > 1e-9))
        change = abs(raw - skin.raw)
        if change > 0.25 * min(raw, skin.raw) + 0.1 or not DETACHED_US < raw < SHORTED_US:
            # No gland is that quick: an electrode has moved, or the amplifier has railed.
            skin.settling, skin.still, skin.rising = _SETTLING_CELLS, math.inf, 0
            detrend[0, 0, 5] = math.nan
        elif skin.settling:
            skin.settling -= 1
            detrend[0, 0, 5] = math.nan
        else:
            if not change > 1e-9 * raw:
                skin.still += 1
            elif skin.still < FLAT_S * GRID_HZ:
                skin.still = 0
            else:  # One change may be the start of another jump, so wait for three.
                skin.still = min(skin.still, FLAT_S * GRID_HZ + 2) - 1
            rise = (level - skin.level) * GRID_HZ
            if rise > 0.001 * max(1.0, level):
                if not skin.rising:
                    skin.trough, skin.steepest = skin.level, 0.0
                skin.rising += 1
                skin.steepest = max(skin.steepest, rise)
            else:
                size = skin.level - skin.trough
                least = max(LEAST_RESPONSE_US, 20 * skin.noise)
                if skin.rising >= 0.7 * GRID_HZ and min(size, skin.steepest) > least:
                    response = number, size
                skin.rising = 0
        skin.raw, skin.level = raw, level
    return response


@kernel
def _count(responses: Floats) -> tuple[float, float]:
    """Return the number and the summed size of responses, per minute of signal."""
    steps = count = total = 0.0
    for size in responses:
        if not math.isnan(size):
            steps, count, total = steps + 1, count + (size > 0), total + size
    minutes = steps / STEP_HZ / 60
    return (count / minutes, total / minutes) if steps >= 10 * STEP_HZ else (math.nan, math.nan)
