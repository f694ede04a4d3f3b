"""A simulated participant who rests, is stressed and recovers, over and over."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import cache
from threading import Event

import numpy as np
from numpy.typing import NDArray

from hsdrivers.clock import local_clock
from hsdrivers.driver import Delivery, Driver
from hsdrivers.stream import Chunk, Column, Stream

RATE_HZ = 250
PHASES_S = {"rest": 0, "stress": 70, "recovery": 130}
CYCLE_S = 190
CHUNK_S = 0.02

SIGNALS = Stream(
    "Simulated",
    "Biosignals",
    RATE_HZ,
    (Column("ECG", "mV"), Column("EDA", "uS"), Column("RESP"), Column("EMG_brow", "mV")),
)
MARKERS = Stream("Simulated", "Markers", 0, (Column("phase"),), "string")


@dataclass(frozen=True)
class Simulated(Driver):
    """Skin conductance, and ECG, breathing and brow EMG from NeuroKit2's simulators."""

    seed: int = 0
    lead_s: float = 60.0
    """How much of the cycle is already past at the start. It is delivered at once."""

    @property
    def title(self) -> str:
        """Say that nobody is there."""
        return SIGNALS.name

    def read(self, stop: Event) -> Generator[Delivery]:
        """Play the cycle in real time."""
        cycle = simulate_cycle(self.seed)
        onsets = {start_s * RATE_HZ: phase for phase, start_s in PHASES_S.items()}
        yield SIGNALS
        yield MARKERS
        origin, sent = local_clock() - self.lead_s, 0
        while not stop.wait(CHUNK_S):
            numbers = np.arange(sent, int((local_clock() - origin) * RATE_HZ))
            stamps, places = origin + numbers / RATE_HZ, numbers % len(cycle)
            for at in np.flatnonzero(np.isin(places, list(onsets))):
                yield Chunk(MARKERS.key, stamps[[at]], np.array([[onsets[places[at]]]], object))
            if len(numbers):
                yield Chunk(SIGNALS.key, stamps, cycle[places])
            sent += len(numbers)


@cache
def simulate_cycle(seed: int) -> NDArray[np.float64]:
    """Simulate one cycle, with the columns of ``SIGNALS``, such that it joins its own start."""
    import neurokit2 as nk  # Takes seconds, so not before the daemon is up.

    random = np.random.default_rng(seed)
    t = np.arange(CYCLE_S * RATE_HZ) / RATE_HZ
    onset, relief = PHASES_S["stress"], PHASES_S["recovery"]
    stress = np.interp(t, [onset, onset + 10, relief, relief + 30], [0, 1, 1, 0])
    common = {"sampling_rate": RATE_HZ, "random_state": seed}

    ecg = nk.ecg_simulate(90, heart_rate=64 + 3 * (seed % 3), heart_rate_std=2, **common)
    breath = nk.rsp_simulate(90, respiratory_rate=13, method="sinusoidal", **common)
    muscle = nk.emg_simulate(20, burst_number=4, burst_duration=2.0, noise=0.1, **common)
    # NeuroKit2's response peaks in a quarter of a second, quicker than any gland.
    after_s = t[: 20 * RATE_HZ]
    response = 2.2 * (np.exp(-after_s / 2.5) - np.exp(-after_s / 0.7))

    sweat = np.zeros(len(t))
    for second in range(3, CYCLE_S - 20, 4):
        strain = stress[second * RATE_HZ]
        if random.random() < 0.1 + 0.9 * strain:
            sweat[second * RATE_HZ :][: len(response)] += (0.05 + 0.6 * strain) * response
    return np.column_stack(
        (
            _quicken(ecg, 1 + 0.45 * stress),
            3 + 2 * stress + sweat + random.normal(0, 0.001, len(t)),
            _quicken(breath, 1 + 0.6 * stress),
            0.02 * stress * np.resize(muscle, len(t)) + random.normal(0, 0.003, len(t)),
        )
    )


def _quicken(wave: NDArray[np.float64], pace: NDArray[np.float64]) -> NDArray[np.float64]:
    """Play a wave at a changing pace, looped from crest to crest a whole number of times."""
    edge = 5 * RATE_HZ
    loop = wave[np.argmax(wave[:edge]) : np.argmax(wave[-edge:]) - edge]
    places = np.cumsum(pace)
    crest = np.argmax(loop.take(np.arange(edge) + int(places[-1]) - edge // 2, mode="wrap"))
    places *= (int(places[-1]) - edge // 2 + crest) / places[-1]
    return np.interp(places, np.arange(len(loop)), loop, period=len(loop))
