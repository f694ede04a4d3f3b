"""The electrocardiogram: R peaks of either polarity, heart rate and its variability."""

import math

from hsdaemon.affect import Event
from hsdaemon.channels.base import NOTHING, Measurement
from hsdaemon.channels.beating import Beat, BeatingChannel
from hsdaemon.channels.heart import HEART_FEATURES
from hsdaemon.dsp.filters import Filter, filter_sample, highpass, hum_notches, lowpass
from hsdaemon.dsp.kernel import Floats, Record, kernel
from hsdaemon.dsp.peaks import MASK, compare_shape, extremes, note_sample, vertex
from hsdaemon.dsp.statistics import plateaus, ramp
from hsdaemon.models.linear import Models
from hsdaemon.signals import Signal

GRID_HZ = 250
_WAIT = round(0.2 * GRID_HZ)
_SEARCH = round(0.19 * GRID_HZ)
"""The envelope lags; the R peak lies within this many cells before its peak."""
_SHAPE_BEFORE, _SHAPE_AFTER = round(0.2 * GRID_HZ), round(0.16 * GRID_HZ)
_FILTER_DELAY_S = 0.012


class Ecg(BeatingChannel):
    """Beats are peaks of the energy from 7 to 22 Hz, placed on the largest deflection."""

    feature_names = HEART_FEATURES
    grid_hz = GRID_HZ
    least_rate_hz = 50
    echo_share = 0.6
    shape_cells = _SHAPE_BEFORE + _SHAPE_AFTER

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        self.clean = Filter(highpass(0.6, GRID_HZ) + hum_notches(GRID_HZ) + lowpass(35, GRID_HZ, 4))
        self.band = Filter(highpass(7, GRID_HZ) + lowpass(22, GRID_HZ))
        self.smooth = Filter(lowpass(5, GRID_HZ))

    def scan(self, cells: Floats) -> int:
        """Trace the cleaned wave and its energy."""
        return _scan(
            self.peaks, self.clean.taps, self.band.taps, self.smooth.taps, cells, self.cell
        )

    def judge(self, cell: int) -> Beat:
        """Score a beat by its likeness to recent ones, and by how far it stands out."""
        place, usual, best, contrast = _judge(self.peaks, self.shapes, self.beats_seen, cell)
        score = ramp(best, 0.65, 0.85) * ramp(contrast, 1.6, 2.6)
        time = (place + 0.5) / GRID_HZ - _FILTER_DELAY_S
        return Beat(time, score, usual > 0.7 or self.beats_seen < 4)

    def measure(self, events: list[Event]) -> Measurement:
        """Measure the heart, unless the signal swings from rail to rail."""
        now = self.cell / GRID_HZ
        low, high = plateaus(self.raw.last(2))
        if low + high > 0.5 and min(low, high) > 0.05:
            self.disbelieve()
        rate_bpm, _, _ = self.heart.rate_bpm(now)
        self.is_counting = self.is_believed and rate_bpm > 0
        if not self.is_counting:
            self.trace.push(math.nan)
            return NOTHING
        return self.trust, self.heart.measure(now, rate_bpm, self.trace)


@kernel
def _scan(
    state: Record, clean: Floats, band: Floats, smooth: Floats, cells: Floats, at: int
) -> int:
    found = 0
    for number in range(len(cells)):
        wave = filter_sample(clean, 0, cells[number, 0])
        energy = filter_sample(smooth, 0, filter_sample(band, 0, wave) ** 2)
        # Rounding leaves ripples on a flat line, far below any converter's last bit.
        envelope = math.sqrt(energy) if energy > 1e-18 * cells[number, 0] ** 2 + 1e-60 else 0.0
        found = note_sample(state[0], at + number, wave, envelope, _WAIT, found)
    return found


@kernel
def _judge(
    state: Record, shapes: Floats, turn: int, peak: int
) -> tuple[float, float, float, float]:
    """Return the R peak's place, its two correlations, and its height over the quiet around it."""
    trace = state[0]
    low, high = extremes(trace.wave, peak - _SEARCH, peak - 3)
    level = 0.0
    for cell in range(peak - _SEARCH - 12, peak - _SEARCH):
        level += trace.wave[cell & MASK] / 12
    rise, fall = trace.wave[high & MASK] - level, level - trace.wave[low & MASK]
    # The high-pass deepens whichever deflection comes second, the more so in a wide complex.
    head_start = 0.1 + 0.3 * min(max(abs(low - high) / GRID_HZ - 0.04, 0.0) / 0.03, 1.0)
    balance = (rise - fall) / (rise + fall) + (head_start if high < low else -head_start)
    if math.isnan(balance):
        return float(peak), 0.0, 0.0, 0.0
    # Where R and S are alike in size, keep to the usual one, or the intervals would jitter.
    trace.skew += max(0.1, 1 / turn) * (balance - trace.skew)
    is_upright = balance + math.copysign(0.25, trace.skew) > 0
    if abs(trace.skew) < 0.1:
        trace.skew = math.copysign(0.1, trace.skew)
    cell = high if is_upright else low
    usual, best = compare_shape(shapes, turn, trace.wave, cell - _SHAPE_BEFORE)
    quiet = 0.0
    for step in range(_WAIT // 2):
        quiet += trace.envelope[(peak - _WAIT + step // 2) & MASK]
        quiet += trace.envelope[(peak + _WAIT - step // 2) & MASK]
    return vertex(trace.wave, cell), usual, best, trace.envelope[peak & MASK] * _WAIT / quiet
