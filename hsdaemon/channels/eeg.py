"""The electroencephalogram: band powers, frontal asymmetry and artefacts."""

import math
import re

import numpy as np
from numpy.typing import NDArray

from hsdaemon.affect import Decision, Event
from hsdaemon.channels.base import NOTHING, STALE_S, STEP_HZ, Features, Measurement
from hsdaemon.channels.baseline import Baseline
from hsdaemon.channels.rules import by_rule
from hsdaemon.channels.sampled import SampledChannel
from hsdaemon.dsp.filters import Filter, highpass, hum_notches, lowpass
from hsdaemon.dsp.history import History
from hsdaemon.dsp.kernel import Floats, kernel
from hsdaemon.dsp.statistics import describe, plateaus, ramp
from hsdaemon.models.linear import Models
from hsdaemon.signals import RAW, Signal

GRID_HZ = 256
EPOCH_S = 2
BANDS_HZ = {
    "delta": (2, 4),
    "theta": (4, 8),
    "alpha": (8, 13),
    "smr": (13, 15),
    "beta": (15, 20),
    "high_beta": (20, 40),
}
FRONTAL_PAIRS = (("F3", "F4"), ("AF7", "AF8"), ("AF3", "AF4"), ("F7", "F8"), ("FP1", "FP2"))
LARGEST_SWING_UV = 200.0

_ALPHA, _HIGH_BETA = 2, 5
_TAPER = np.hanning(EPOCH_S * GRID_HZ)[:, None]
_LINES_HZ = np.fft.rfftfreq(len(_TAPER), 1 / GRID_HZ)
_BAND_SUMS = np.array(
    [(low <= _LINES_HZ) & (high > _LINES_HZ) for low, high in BANDS_HZ.values()]
) * (2 / (len(_TAPER) * np.sum(_TAPER**2)))


class Eeg(SampledChannel):
    """Every step takes the last 2 s of each electrode, and leaves out those with artefacts."""

    feature_names = (
        *(f"{band}_uv2" for band in BANDS_HZ),
        *(f"{band}_share" for band in BANDS_HZ),
        "frontal_asymmetry_ln",
        "artefact_share",
    )
    grid_hz = GRID_HZ
    least_rate_hz = 90

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        electrodes = len(signal.columns)
        sections = highpass(1, GRID_HZ) + hum_notches(GRID_HZ) + lowpass(55, GRID_HZ, 4)
        self.clean = Filter(sections, electrodes)
        self.raw = History(GRID_HZ, EPOCH_S, electrodes)
        self.waves = History(GRID_HZ, EPOCH_S, electrodes)
        self.powers = np.zeros((len(BANDS_HZ), electrodes))
        """The running band powers of each electrode's clean epochs."""
        self.window_powers = np.full_like(self.powers, math.nan)
        """The band powers of the last 2 s alone; NaN for an electrode with artefacts."""
        self.clean_steps = np.zeros(electrodes)
        self.clean_shares = History(STEP_HZ, 10)
        self.pairs = _find_pairs(signal.labels)
        self.usual_activation = Baseline(first_s=30, fall_s=1800, rise_s=1800)
        self.usual_asymmetry = Baseline(first_s=30, fall_s=1800, rise_s=1800)

    def restart(self, gap_s: float) -> None:
        """Let no power outlast a long gap."""
        if gap_s > STALE_S:
            self.clean_steps[:] = 0

    def extract(self, cells: Floats, events: list[Event]) -> None:
        """Take out drift and hum."""
        self.raw.extend(cells)
        self.waves.extend(self.clean.apply(cells) * self.scale)

    def measure(self, events: list[Event]) -> Measurement:
        """Average the clean epochs of the last few seconds."""
        waves = self.waves.last(EPOCH_S)
        if np.isnan(waves[:, 0]).any():
            return NOTHING
        spectrum = np.fft.rfft(waves * _TAPER, axis=0)
        powers = _BAND_SUMS @ (spectrum.real**2 + spectrum.imag**2)
        is_raw = self.signal.unit == RAW
        is_clean = _find_clean(self.raw.last(EPOCH_S), waves, powers, is_raw)
        self.window_powers = np.where(is_clean, powers, math.nan)
        self.clean_shares.push(float(is_clean.mean()))
        self.clean_steps = np.where(is_clean, self.clean_steps + 1, self.clean_steps * 0.9)
        self.powers += is_clean * (powers - self.powers) / np.clip(self.clean_steps, 1, 10)
        is_usable = self.clean_steps >= 3
        clean_share = describe(self.clean_shares.last(10), STEP_HZ, 1)[0]
        if not is_usable.any():
            return 0.0, [*[math.nan] * (len(self.feature_names) - 1), 1 - clean_share]
        bands = self.powers[:, is_usable].mean(axis=1)
        alpha = self.powers[_ALPHA]
        sides = [
            math.log(alpha[right] / alpha[left])
            for left, right in self.pairs
            if is_usable[left] and is_usable[right]
        ]
        return ramp(clean_share, 0.3, 0.8), [
            *(bands * (math.nan if is_raw else 1.0)).tolist(),
            *(bands / bands.sum()).tolist(),
            sum(sides) / len(sides) if sides else math.nan,
            1 - clean_share,
        ]

    def classify(self, features: Features) -> Decision:
        """Beta gains on alpha with arousal; more alpha on the right goes with approach."""
        activation = math.log(features["beta_share"] / features["alpha_share"])
        return by_rule(
            arousal=0.4 * self.usual_activation.rise(activation),
            pleasure=0.3 * self.usual_asymmetry.rise(features["frontal_asymmetry_ln"]),
        )


def _find_pairs(labels: tuple[str, ...]) -> list[tuple[int, int]]:
    places = {
        word: at
        for at, label in enumerate(labels)
        for word in re.findall(r"[A-Z]+\d+", label.upper())
    }
    return [
        (places[left], places[right])
        for left, right in FRONTAL_PAIRS
        if {left, right} <= places.keys()
    ]


@kernel
def _find_clean(raw: Floats, waves: Floats, powers: Floats, is_raw: bool) -> NDArray[np.bool_]:
    """Rule out flat or clipped electrodes, blinks and jolts, and the even spectrum of muscle."""
    is_clean = np.zeros(waves.shape[1], np.bool_)
    for electrode in range(waves.shape[1]):
        lowest = highest = size = total = 0.0
        for value in waves[:, electrode]:
            lowest, highest = min(lowest, value), max(highest, value)
            size += abs(value) / len(waves)
        for power in powers[:, electrode]:
            total += power
        low, high = plateaus(raw[:, electrode])
        is_clean[electrode] = (
            low + high < 0.05
            and highest - lowest < (12 * size if is_raw else LARGEST_SWING_UV)
            and powers[_HIGH_BETA, electrode] < 0.38 * total
        )
    return is_clean
