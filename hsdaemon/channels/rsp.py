"""Respiration: breaths, their rate and depth."""

import math

import numpy as np

from hsdaemon.affect import Decision, Event
from hsdaemon.channels.base import NOTHING, STEP_HZ, Features, Measurement, statistic_names
from hsdaemon.channels.baseline import Baseline
from hsdaemon.channels.rules import by_rule
from hsdaemon.channels.sampled import SampledChannel
from hsdaemon.dsp.filters import Filter, filter_sample, highpass, lowpass
from hsdaemon.dsp.history import History
from hsdaemon.dsp.kernel import Floats, Record, kernel, record
from hsdaemon.dsp.statistics import band_powers, describe, plateaus, ramp
from hsdaemon.models.linear import Models
from hsdaemon.signals import Signal

GRID_HZ = 10
WINDOW_S = 60
USUAL_PER_MIN = 15.0
LONGEST_S = 25.0

_FILTER_DELAY_S = 0.2
_BAND_EDGES_HZ = np.array([0, 0.1, 0.2, 0.3, 0.4])
_STEP_TIMES = (np.arange(WINDOW_S * STEP_HZ) + 0.5) / STEP_HZ


class Respiration(SampledChannel):
    """A breath is a peak from which the wave falls by a good part of its recent swing."""

    feature_names = (
        "rate_per_min",
        "amplitude_au",
        *statistic_names("rate", "per_min"),
        *statistic_names("amplitude", "au"),
        *(f"band{number}_share" for number in range(1, 5)),
    )
    grid_hz = GRID_HZ
    least_rate_hz = 2

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        self.detrend = Filter(highpass(0.03, GRID_HZ))
        self.smooth = Filter(lowpass(0.9, GRID_HZ))
        self.rough = Filter(highpass(1.2, GRID_HZ, 4))
        self.state = record(
            **dict.fromkeys(("wave", "power", "noise", "mean", "top", "bottom"), "f8"),
            **dict.fromkeys(("top_cell", "seen", "is_rising"), "i8"),
        )
        self.raw = History(GRID_HZ, 8)
        self.rates = History(STEP_HZ, WINDOW_S)
        self.amplitudes = History(STEP_HZ, WINDOW_S)
        self.breaths: list[tuple[float, float]] = []
        """The time of each recent breath and the interval before it."""
        self.last_breath = -math.inf
        self.amplitude = math.nan
        self.bands = [math.nan] * 4
        self.rest = Baseline()

    def restart(self, gap_s: float) -> None:
        """Let no interval span the gap."""
        self.last_breath = -math.inf
        self.state["top"] = self.state["bottom"] = self.state["is_rising"] = 0

    def extract(self, cells: Floats, events: list[Event]) -> None:
        """Find the breaths."""
        self.raw.extend(cells[:, 0])
        taps = self.detrend.taps, self.smooth.taps, self.rough.taps
        cell, depth, clarity = _scan(self.state, *taps, cells, self.cell)
        if not depth:
            return
        time = cell / GRID_HZ - _FILTER_DELAY_S
        if not _quality(clarity):
            self.last_breath = -math.inf
            return
        if time - self.last_breath < LONGEST_S:
            self.breaths.append((time, time - self.last_breath))
        self.last_breath, self.amplitude = time, depth
        events.append(Event(time, self.signal.name, "breath", depth))

    def measure(self, events: list[Event]) -> Measurement:
        """Measure, unless the belt is still, clipped or noisy."""
        now = self.cell / GRID_HZ
        wave, power, noise, *_ = self.state.item()
        while self.breaths and self.breaths[0][0] - self.breaths[0][1] < now - WINDOW_S:
            del self.breaths[0]
        quality = _quality(power / (power + noise + 1e-300))
        quality *= ramp(sum(plateaus(self.raw.last(8))), 0.9, 0.5)
        is_usable = quality and self.breaths and now - self.breaths[-1][0] < LONGEST_S
        self.trace.push(wave if quality else math.nan)
        self.rates.push(60 / self.breaths[-1][1] if is_usable else math.nan)
        self.amplitudes.push(self.amplitude if is_usable else math.nan)
        if not is_usable:
            return NOTHING
        if now % 5 == 0:
            self.bands = self._band_shares()
        return quality, [
            60 * len(self.breaths) / sum([interval for _, interval in self.breaths]),
            self.amplitude,
            *describe(self.rates.last(30), STEP_HZ, 2),
            *describe(self.amplitudes.last(30), STEP_HZ, 2),
            *self.bands,
        ]

    def classify(self, features: Features) -> Decision:
        """Breathing quickens with arousal: against most people's rate, and against one's own."""
        pace = math.log(features["rate_mean_per_min"] / USUAL_PER_MIN)
        return by_rule(arousal=0.4 * pace + 0.6 * self.rest.rise(pace))

    def _band_shares(self) -> list[float]:
        window = self.trace.last(WINDOW_S)
        _, sd, _ = describe(window, STEP_HZ, 100)
        if not sd > 0:
            return [math.nan] * 4
        shares: list[float] = (
            band_powers(_STEP_TIMES, window, WINDOW_S, _BAND_EDGES_HZ) / sd**2
        ).tolist()
        return shares


def _quality(clarity: float) -> float:
    return ramp(clarity, 0.7, 0.9)


@kernel
def _scan(
    state: Record, detrend: Floats, smooth: Floats, rough: Floats, cells: Floats, at: int
) -> tuple[int, float, float]:
    """Return the cell, depth and clarity of a breath just confirmed, or a depth of 0."""
    belt, breath = state[0], (0, 0.0, 0.0)
    for number in range(len(cells)):
        raw = cells[number, 0]
        wave = belt.wave = filter_sample(smooth, 0, filter_sample(detrend, 0, raw))
        belt.seen += 1
        gain = 1 / min(belt.seen, 10 * GRID_HZ)
        belt.mean += (wave - belt.mean) / min(belt.seen, 3 * GRID_HZ)
        belt.power += gain * ((wave - belt.mean) ** 2 - belt.power)
        belt.noise += gain * (filter_sample(rough, 0, raw) ** 2 - belt.noise)
        swing = max(0.8 * math.sqrt(belt.power), 1e-9 * abs(raw), 1e-60)
        if belt.is_rising:
            if wave > belt.top:
                belt.top, belt.top_cell = wave, at + number
            elif wave < belt.top - swing:
                clarity = belt.power / (belt.power + belt.noise)
                breath = (belt.top_cell, belt.top - belt.bottom, clarity)
                belt.is_rising, belt.bottom = 0, wave
        elif wave < belt.bottom:
            belt.bottom = wave
        elif wave > belt.bottom + swing:
            belt.is_rising, belt.top, belt.top_cell = 1, wave, at + number
    return breath
