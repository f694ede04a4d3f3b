"""The signals that an emulator plays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hsdrivers.simulated import RATE_HZ, simulate_cycle
from hsdrivers.stamper import Floats

UNITS = {"ecg": "mV", "emg": "mV", "eeg": "uV", "eda": "uS", "rsp": "", "ppg": ""}
"""The kinds that can be played. One without a unit should keep within -1 to 1."""


class Wave(NamedTuple):
    """One signal, in its kind's unit. It is played in a loop."""

    kind: str
    rate_hz: float
    values: Floats

    def at(self, times: Floats) -> Floats:
        """Give the values at seconds from the start."""
        places = times * self.rate_hz
        before = places.astype(np.int64)
        low, high = self.values.take([before, before + 1], mode="wrap")
        between: Floats = low + (high - low) * (places - before)
        return between


def unitless(values: Floats) -> Floats:
    """Centre a signal of arbitrary scale, and bring nearly all of it within -1 to 1."""
    low, high = np.percentile(values, [0.1, 99.9])
    scaled: Floats = (2 * values - high - low) / (high - low or 1.0)
    return scaled


def simulated_waves(seed: int = 0) -> Sequence[Wave]:
    """Give the simulated participant's signals, with a pulse that follows each heartbeat."""
    ecg, eda, breath, muscle = simulate_cycle(seed).T
    since = np.arange(0, 0.8, 1 / RATE_HZ)
    shape = np.exp(-(((since - 0.25) / 0.08) ** 2)) + 0.4 * np.exp(-(((since - 0.45) / 0.12) ** 2))
    onsets = np.diff((ecg > 0.6 * ecg.max()).astype(float), prepend=0) > 0
    pulse = np.convolve(onsets, shape)[: len(ecg)]
    signals = {"ecg": ecg, "eda": eda, "rsp": unitless(breath), "emg": muscle}
    signals["ppg"] = unitless(pulse)
    return [Wave(kind, RATE_HZ, values) for kind, values in signals.items()]
