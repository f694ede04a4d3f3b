"""Following the pulse rate through movement, where single beats cannot be told.

Each second, whatever the accelerometer explains is taken out of the last 8 s of pulse.
The spectrum of the rest updates a belief over all rates, which may drift only a little
from one second to the next.
"""

import math
from functools import cache

import numpy as np

from hsdaemon.dsp.kernel import Floats, kernel
from hsdaemon.dsp.state import Stateful

RATE_HZ = 20
WINDOW_S = 8
SLOWEST_BPM, FASTEST_BPM = 36, 210

_SAMPLES = RATE_HZ * WINDOW_S
_RATES_BPM = np.arange(SLOWEST_BPM, FASTEST_BPM + 1.0)
_LAGS = (-2, 0, 2)
_DRIFT = np.exp(-0.5 * (np.arange(-9, 10) / 2.5) ** 2)
_DRIFT /= _DRIFT.sum()


@cache
def _waves() -> Floats:
    """Tapered cosines, then sines, a column for each rate."""
    angles = np.outer(np.arange(_SAMPLES) / RATE_HZ, 2 * np.pi * _RATES_BPM / 60)
    taper = np.sin(np.pi * (np.arange(_SAMPLES) + 0.5) / _SAMPLES)[:, None] ** 0.5
    # Gestures put most of their power at the slowest rates, which would otherwise always win.
    weights = taper * np.minimum(_RATES_BPM / 100, 1.0) ** 1.2
    return np.hstack((weights * np.cos(angles), weights * np.sin(angles)))


class PulseTracker(Stateful):
    """A forward filter over rates.

    Attributes:
        rate_bpm: The likeliest rate.
        certainty: The belief that lies within 8 bpm of it.
        clarity: The running share of the spectrum that lies there.
    """

    def __init__(self) -> None:
        self.belief = np.ones(len(_RATES_BPM))
        self.reset()

    def reset(self) -> None:
        """Go back to knowing only that most hearts beat at 60 to 100 a minute."""
        self.belief[:] = np.exp(-0.5 * (np.log(_RATES_BPM / 80) / 0.35) ** 2)
        self.rate_bpm = math.nan
        self.certainty = self.clarity = 0.0

    def update(self, pulse: Floats, movement: Floats | None, counted_bpm: float) -> None:
        """Take a window of pulse and of movement, and the rate of its beats if they are clear."""
        pulse = _level(pulse)
        power, shaking = _power(pulse), np.zeros(len(_RATES_BPM))
        if movement is not None:
            lagged = _lag(movement)
            gram = lagged.T @ lagged
            gram.flat[:: len(gram) + 1] += 0.01 * gram.trace() / len(gram) + 1e-30
            explained = lagged @ np.linalg.solve(gram, lagged.T @ pulse)
            power = _power(pulse - explained)
            shaking = _power(lagged[:, 1 :: len(_LAGS)].T).sum(axis=0)
        self.rate_bpm, self.certainty, share = _update(self.belief, power, shaking, counted_bpm)
        self.clarity += 0.15 * (share - self.clarity)


def _power(window: Floats) -> Floats:
    parts = (window @ _waves()) ** 2
    return parts[..., : len(_RATES_BPM)] + parts[..., len(_RATES_BPM) :]


@kernel
def _level(window: Floats) -> Floats:
    """Even out the window's loudness, so that one jolt does not fill its spectrum."""
    level = np.zeros(len(window))
    for at in range(len(window)):
        power = count = 0.0
        for near in range(max(at - 20, 0), min(at + 21, len(window))):
            if not math.isnan(window[near]):
                power, count = power + window[near] ** 2, count + 1
        if power > 0 and not math.isnan(window[at]):
            level[at] = window[at] / math.sqrt(power / count)
    return level


@kernel
def _lag(movement: Floats) -> Floats:
    """Give each axis at each lag a column, which lets the fit shift its phase."""
    lagged = np.zeros((len(movement), movement.shape[1] * len(_LAGS)))
    for at in range(len(movement)):
        for axis in range(movement.shape[1]):
            for number, lag in enumerate(_LAGS):
                if 0 <= at + lag < len(movement) and not math.isnan(movement[at + lag, axis]):
                    lagged[at, axis * len(_LAGS) + number] = movement[at + lag, axis]
    return lagged


@kernel
def _update(
    belief: Floats, power: Floats, shaking: Floats, counted_bpm: float
) -> tuple[float, float, float]:
    count, reach = len(belief), len(_DRIFT) // 2
    top = top_shaking = 1e-300
    for at in range(count):
        top, top_shaking = max(top, power[at]), max(top_shaking, shaking[at])
    after = np.zeros(count)
    total, best = 0.0, 0
    for at in range(count):
        for near in range(max(at - reach, 0), min(at + reach + 1, count)):
            after[at] += belief[near] * _DRIFT[near - at + reach]
        # A pulse has an overtone, which should speak for it and not for a rate twice as fast.
        double = SLOWEST_BPM + 2 * at
        overtone = min(power[double], 2 * power[at]) if double < count else 0.3 * power[at]
        likelihood = 0.03 + (power[at] + 0.5 * overtone) / top * (
            1 - 0.5 * shaking[at] / top_shaking
        )
        if counted_bpm > 0:
            likelihood *= 0.1 + math.exp(-0.5 * ((SLOWEST_BPM + at - counted_bpm) / 5) ** 2)
        after[at] = (after[at] + 1e-7) * likelihood
        total += after[at]
        best = at if after[at] > after[best] else best
    centre = certainty = near_power = all_power = 0.0
    for at in range(count):
        belief[at] = after[at] / total
        all_power += power[at]
        if abs(at - best) <= 8:
            centre, certainty = centre + at * belief[at], certainty + belief[at]
            near_power += power[at]
    return SLOWEST_BPM + centre / certainty, certainty, near_power / (all_power + 1e-300)
