"""Second-order filters that keep their state between chunks.

They are designed here, in closed form, because importing ``scipy.signal`` would add half
a second to the daemon's start. The tests hold them to SciPy's.
"""

import math

import numpy as np

from hsdaemon.dsp.kernel import Floats, inlined, kernel
from hsdaemon.dsp.state import Stateful

type Section = tuple[float, float, float, float, float]
"""b0, b1, b2, a1, a2."""

MAINS_HZ = (50, 60)


def lowpass(corner_hz: float, rate_hz: float, order: int = 2) -> list[Section]:
    """Design a Butterworth low-pass of even order."""
    gain = (1 - math.cos(2 * math.pi * corner_hz / rate_hz)) / 2
    return [_section((gain, 2 * gain, gain), corner_hz / rate_hz, q) for q in _qualities(order)]


def highpass(corner_hz: float, rate_hz: float, order: int = 2) -> list[Section]:
    """Design a Butterworth high-pass of even order."""
    gain = (1 + math.cos(2 * math.pi * corner_hz / rate_hz)) / 2
    return [_section((gain, -2 * gain, gain), corner_hz / rate_hz, q) for q in _qualities(order)]


def hum_notches(rate_hz: float, *, harmonics: int = 1, width_hz: float = 6.0) -> list[Section]:
    """Design notches for both kinds of mains, so that nobody has to say which they have."""
    hums = {mains * number for mains in MAINS_HZ for number in range(1, harmonics + 1)}
    return [
        _section((1, -2 * math.cos(2 * math.pi * hz / rate_hz), 1), hz / rate_hz, hz / width_hz)
        for hz in sorted(hums)
        if hz < 0.49 * rate_hz
    ]


def _qualities(order: int) -> list[float]:
    return [0.5 / math.cos(math.pi * (pair + 0.5) / order) for pair in range(order // 2)]


def _section(zeros: tuple[float, float, float], cycles: float, quality: float) -> Section:
    angle = 2 * math.pi * cycles
    damping = math.sin(angle) / (2 * quality)
    scale = 1 / (1 + damping)
    b0, b1, b2 = (zero * scale for zero in zeros)
    return b0, b1, b2, -2 * math.cos(angle) * scale, (1 - damping) * scale


class Filter(Stateful):
    """A cascade of sections for each column. It starts settled on its first sample."""

    def __init__(self, sections: list[Section], columns: int = 1) -> None:
        self.taps = np.zeros((len(sections), columns, 7))
        """Five coefficients and two delays; the first delay is NaN until settled."""
        self.taps[:, :, :5] = np.array(sections)[:, None]
        self.interrupt(0.0)

    def interrupt(self, gap_s: float) -> None:
        """Forget the signal so far."""
        self.taps[:, :, 5] = math.nan

    def apply(self, values: Floats) -> Floats:
        """Filter values of shape (samples, columns)."""
        return _apply(self.taps, values)


@inlined
def filter_sample(taps: Floats, column: int, value: float) -> float:
    """Pass one sample through a ``Filter``'s taps."""
    for at in range(len(taps)):
        b0, b1, b2 = taps[at, column, 0], taps[at, column, 1], taps[at, column, 2]
        a1, a2 = taps[at, column, 3], taps[at, column, 4]
        if math.isnan(taps[at, column, 5]):
            result = value * (b0 + b1 + b2) / (1 + a1 + a2)
            taps[at, column, 6] = b2 * value - a2 * result
        else:
            result = b0 * value + taps[at, column, 5]
        # The tiny term keeps a flat signal from decaying into slow subnormal numbers.
        taps[at, column, 5] = b1 * value - a1 * result + taps[at, column, 6] + 1e-100
        taps[at, column, 6] = b2 * value - a2 * result
        value = result
    return value


@kernel
def _apply(taps: Floats, values: Floats) -> Floats:
    result = np.empty(values.shape)
    for number in range(len(values)):
        for column in range(values.shape[1]):
            result[number, column] = filter_sample(taps, column, values[number, column])
    return result
