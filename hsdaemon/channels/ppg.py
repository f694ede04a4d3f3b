"""The optical pulse: its rate, variability and amplitude, also on a moving wrist."""

import math
from collections.abc import Mapping

import numpy as np

from hsdaemon.affect import Event
from hsdaemon.channels import pulse_tracker
from hsdaemon.channels.acc import Acceleration
from hsdaemon.channels.base import NOTHING, STEP_HZ, Channel, Measurement
from hsdaemon.channels.beating import SURE, Beat, BeatingChannel
from hsdaemon.channels.heart import HEART_FEATURES
from hsdaemon.channels.pulse_tracker import WINDOW_S, PulseTracker
from hsdaemon.dsp.filters import Filter, filter_sample, highpass, lowpass
from hsdaemon.dsp.kernel import Floats, Record, kernel
from hsdaemon.dsp.peaks import MASK, compare_shape, extremes, note_sample, vertex
from hsdaemon.dsp.statistics import plateaus, ramp
from hsdaemon.models.linear import Models
from hsdaemon.signals import Signal

GRID_HZ = 100
LONGEST_UNSURE_S = 30.0
MOVING_G = 0.03
RUNNING_G = 0.15
"""Above this, what look like clear beats may be steps."""

_WAIT = round(0.25 * GRID_HZ)
_SHAPE_BEFORE, _SHAPE_AFTER = round(0.3 * GRID_HZ), _WAIT
_FILTER_DELAY_S = 0.05
_THINNING = GRID_HZ // pulse_tracker.RATE_HZ


class Ppg(BeatingChannel):
    """A beat is the steepest point of an upstroke, whichever way up the sensor gives it.

    The rate is counted from beats while they are clear, and tracked in the spectrum when not.
    """

    feature_names = (*HEART_FEATURES, "amplitude_au")
    unsaved = (*BeatingChannel.unsaved, "accelerometer")
    grid_hz = GRID_HZ
    least_rate_hz = 10
    echo_share = 0.9
    shape_cells = _SHAPE_BEFORE + _SHAPE_AFTER

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        self.clean = Filter(highpass(0.5, GRID_HZ) + lowpass(7, GRID_HZ, 4))
        self.tracker = PulseTracker()
        self.accelerometer: Acceleration | None = None
        self.amplitude = math.nan
        self.unbroken_steps = 0
        self.unsure_s = math.inf

    def meet(self, others: Mapping[str, Channel]) -> None:
        """Find the person's first accelerometer."""
        found = (other for other in others.values() if isinstance(other, Acceleration))
        self.accelerometer = next(found, None)

    def restart(self, gap_s: float) -> None:
        """Track afresh if the rate may have moved far."""
        super().restart(gap_s)
        if gap_s > 2:
            self.tracker.reset()
            self.unbroken_steps = 0

    def scan(self, cells: Floats) -> int:
        """Trace the cleaned wave and its upward slope."""
        return _scan(self.peaks, self.clean.taps, cells, self.cell)

    def judge(self, cell: int) -> Beat:
        """Score a beat by its likeness to the usual one."""
        place, usual, best, amplitude = _judge(self.peaks, self.shapes, self.beats_seen, cell)
        is_typical = usual > 0.9 and not abs(math.log(amplitude / self.amplitude)) > 0.7
        change = amplitude - self.amplitude
        self.amplitude = amplitude if math.isnan(change) else self.amplitude + 0.25 * change
        return Beat(
            place / GRID_HZ - _FILTER_DELAY_S, ramp((usual + best) / 2, 0.83, 0.94), is_typical
        )

    def measure(self, events: list[Event]) -> Measurement:
        """Measure the heart by the better of the two ways."""
        now = self.cell / GRID_HZ
        self.unbroken_steps += 1
        movement, strength_g = self._movement(now)
        counted_bpm, counted_s, normal_share = self.heart.rate_bpm(now)
        is_clear = (
            self.is_believed
            and counted_s > min(self.unbroken_steps / STEP_HZ / 3, 4.5)
            and self.trust > 0.55 + 0.35 * (1 - normal_share)
        )
        if now % 1 == 0 and self.unbroken_steps >= 4 * STEP_HZ:
            is_anchor = is_clear and normal_share > 0.9 and strength_g < RUNNING_G
            pulse = _thin(self.peaks, self.cell)
            self.tracker.update(pulse, movement, counted_bpm if is_anchor else 0.0)
        is_at_odds = movement is not None and abs(counted_bpm - self.tracker.rate_bpm) > 6
        if strength_g > RUNNING_G and abs(self.picker.rate_bpm() - self.tracker.rate_bpm) > 10:
            self.disbelieve()
        unclipped = ramp(sum(plateaus(self.raw.last(2))), 0.8, 0.4)
        self.is_counting = is_clear and not is_at_odds and unclipped > 0.1
        tracked = self._tracked(is_moving=movement is not None)
        rate_bpm, quality = (counted_bpm, self.trust) if self.is_counting else tracked
        if quality * unclipped < 0.05:
            self.trace.push(math.nan)
            return NOTHING
        heart = self.heart.measure(now, rate_bpm, self.trace)
        return quality * unclipped, [*heart, self.amplitude if self.is_counting else math.nan]

    def _tracked(self, *, is_moving: bool) -> tuple[float, float]:
        """Give the tracker's rate and quality.

        Any noise has a peak in its spectrum, so only what was plainly a pulse of late counts.
        """
        tracker = self.tracker
        if (self.is_counting and self.trust > SURE) or tracker.clarity > (
            0.35 if is_moving else 0.43
        ):
            self.unsure_s = 0.0
        self.unsure_s += (0.2 if is_moving else 1) / STEP_HZ
        quality = 0.5 * ramp(tracker.clarity, 0.2, 0.3) * ramp(tracker.certainty, 0.3, 0.8)
        return tracker.rate_bpm, quality if self.unsure_s < LONGEST_UNSURE_S else 0.0

    def _movement(self, now: float) -> tuple[Floats | None, float]:
        """Give the accelerometer's window, unless it is absent or still, and its strength."""
        if (source := self.accelerometer) is None:
            return None, 0.0
        # Ending a little early makes the window whole at whichever tick it is asked for.
        ahead_s = source.cell / source.grid_hz - (now - 0.1)
        if not -2 < ahead_s < 20:
            return None, 0.0
        window = source.movement.last(WINDOW_S, skip_s=max(ahead_s, 0.0))
        strength_g = source.strength_g(window)
        return (window, strength_g) if strength_g > MOVING_G else (None, 0.0)


@kernel
def _scan(state: Record, clean: Floats, cells: Floats, at: int) -> int:
    trace, found = state[0], 0
    for number in range(len(cells)):
        cell = at + number
        wave = filter_sample(clean, 0, cells[number, 0])
        slope = wave - trace.wave[(cell - 1) & MASK]
        if abs(slope) < 1e-11 * abs(cells[number, 0]) + 1e-60:
            slope = 0.0
        # A pulse rises fast and falls slowly, so it spends most of its time falling.
        trace.skew += (-math.copysign(1.0, slope) - trace.skew) / (20 * GRID_HZ)
        if abs(trace.skew) > 0.022:  # More than one beat's ripple, or it would flip to and fro.
            trace.is_inverted = trace.skew < 0
        upward = -slope if trace.is_inverted else slope
        found = note_sample(trace, cell, wave, max(upward, 0.0), _WAIT, found)
    return found


@kernel
def _judge(
    state: Record, shapes: Floats, turn: int, peak: int
) -> tuple[float, float, float, float]:
    trace = state[0]
    usual, best = compare_shape(shapes, turn, trace.wave, peak - _SHAPE_BEFORE)
    low, high = extremes(trace.wave, peak - _WAIT, peak + _WAIT)
    amplitude = trace.wave[high & MASK] - trace.wave[low & MASK]
    return vertex(trace.envelope, peak), usual, best, max(amplitude, 1e-300)


@kernel
def _thin(state: Record, end: int) -> Floats:
    """Give the last window of the wave at the tracker's rate."""
    window = np.empty(WINDOW_S * pulse_tracker.RATE_HZ)
    for at in range(len(window)):
        window[at] = state[0].wave[(end - (len(window) - at) * _THINNING) & MASK]
    return window
