"""From beat times to heart rate and its variability, whichever sensor saw the beats."""

import math
from statistics import median

import numpy as np

from hsdaemon.channels.base import STEP_HZ, Features, statistic_names
from hsdaemon.channels.baseline import Baseline
from hsdaemon.dsp.history import History
from hsdaemon.dsp.kernel import Floats, kernel
from hsdaemon.dsp.state import Stateful
from hsdaemon.dsp.statistics import band_powers, describe

HEART_FEATURES = (
    "heart_rate_bpm",
    *statistic_names("heart_rate", "bpm"),
    "sdnn_ms",
    "rmssd_ms",
    "pnn50_pct",
    "ectopic_pct",
    "lf_ms2",
    "hf_ms2",
    "lf_hf_ratio",
)
SHORTEST_S, LONGEST_S = 0.25, 2.5
HIGH_REST_BPM = 82.0
RATE_WINDOW_S = 8.0
VARIABILITY_WINDOW_S = 60.0
SPECTRUM_WINDOW_S = 120.0
SPECTRUM_EVERY_S = 5.0

_BAND_EDGES_HZ = np.array([0.04, 0.15, 0.4])
_TIME, _INTERVAL, _NORMAL, _CHANGE = range(4)


class Heart(Stateful):
    """The last two minutes of beats.

    Heart rate counts every beat. Variability counts only intervals between two normal
    beats, so a premature beat takes out both its own interval and the pause after it.
    """

    def __init__(self) -> None:
        self.beats = History(1 / SHORTEST_S, SPECTRUM_WINDOW_S, 4)
        """Per beat: time, interval, interval if normal, and change between normal intervals."""
        self.recent_s: list[float] = []
        self.last_normal_s = math.nan
        self.was_premature = False
        self.spectrum_at = -math.inf
        self.low_ms2 = self.high_ms2 = math.nan
        self.baseline = Baseline()

    def add(self, time: float, interval_s: float, *, is_typical: bool = True) -> None:
        """Note a beat and the interval before it, NaN if that is not known."""
        if not SHORTEST_S <= interval_s <= LONGEST_S:
            self.last_normal_s, self.was_premature = math.nan, not is_typical
            return
        self.recent_s = [*self.recent_s[-6:], interval_s]
        usual_s = median(self.recent_s)
        # Slow, deep breaths swing the interval widely, but each beat stays near the last.
        is_near = 0.8 < interval_s / usual_s < 1.25 or 0.85 < interval_s / self.last_normal_s < 1.35
        normal_s = interval_s if is_near and is_typical and not self.was_premature else math.nan
        self.was_premature = not is_typical or (not is_near and interval_s < usual_s)
        spans_missed_beat = interval_s > 1.75 * usual_s and self.last_normal_s > 0
        change_s = normal_s - self.last_normal_s
        self.beats.push((time, math.nan if spans_missed_beat else interval_s, normal_s, change_s))
        self.last_normal_s = normal_s

    def rate_bpm(self, now: float) -> tuple[float, float, float]:
        """Return the rate over the last 8 s, the seconds behind it, and their normal share."""
        return _rate(self.beats.store, self.beats.end, now)

    def measure(self, now: float, rate_bpm: float, rates: History) -> list[float]:
        """Give ``HEART_FEATURES``, adding the present rate to the history of rates."""
        rates.push(rate_bpm)
        if now - self.spectrum_at >= SPECTRUM_EVERY_S:
            self.spectrum_at = now
            self._measure_spectrum(now)
        return [
            rate_bpm,
            *describe(rates.last(30), STEP_HZ, 2),
            *_variability(self.beats.store, self.beats.end, now),
            self.low_ms2,
            self.high_ms2,
            self.low_ms2 / self.high_ms2 if self.high_ms2 > 0 else math.nan,
        ]

    def cues(self, features: Features) -> Features:
        """Derive the inputs of the model that ECG, pulse and RR share."""
        rate = math.log(features["heart_rate_mean_bpm"])
        rise = self.baseline.rise(rate)
        # Few hearts rest this fast, so a high baseline is partly the stress of arriving.
        arrived_high = max(rate - rise - math.log(HIGH_REST_BPM), 0.0)
        return {"rate": rate, "rate_rise": rise + 0.6 * arrived_high}

    def _measure_spectrum(self, now: float) -> None:
        beats = self.beats.last(SPECTRUM_WINDOW_S)
        beats = beats[beats[:, _TIME] > now - SPECTRUM_WINDOW_S]
        self.low_ms2 = self.high_ms2 = math.nan
        span_s = now - beats.item(0, _TIME) if len(beats) else 0.0
        normal_ms = beats[:, _NORMAL] * 1e3
        if span_s >= 55 and normal_ms[normal_ms > 0].sum() >= 700 * span_s:
            times = beats[:, _TIME] - (now - span_s)
            low, self.high_ms2 = band_powers(times, normal_ms, span_s, _BAND_EDGES_HZ).tolist()
            self.low_ms2 = low if span_s >= 110 else math.nan


@kernel
def _rate(beats: Floats, end: int, now: float) -> tuple[float, float, float]:
    count = total_s = normal_s = 0.0
    at = end - 1
    while beats[at, _TIME] > now - RATE_WINDOW_S:
        if beats[at, _TIME] - beats[at, _INTERVAL] > now - RATE_WINDOW_S:
            count, total_s = count + 1, total_s + beats[at, _INTERVAL]
            normal_s += beats[at, _NORMAL] if beats[at, _NORMAL] > 0 else 0.0
        at -= 1
    if count < 2 or total_s < 1.5 or now - beats[end - 1, _TIME] > 4:
        return math.nan, 0.0, 0.0
    return 60 * count / total_s, total_s, normal_s / total_s


@kernel
def _variability(beats: Floats, end: int, now: float) -> tuple[float, float, float, float]:
    """Return SDNN, RMSSD, pNN50 and the share of intervals left out."""
    count = normals = total = squares = changes = change_squares = large = 0.0
    at = end - 1
    while at >= 0 and beats[at, _TIME] > now - VARIABILITY_WINDOW_S:
        normal, change = beats[at, _NORMAL], beats[at, _CHANGE]
        count += 1
        if normal > 0:
            normals, total, squares = normals + 1, total + normal, squares + normal * normal
        if not math.isnan(change):
            changes, change_squares = changes + 1, change_squares + change * change
            large += abs(change) > 0.05
        at -= 1
    if changes < 15:
        return math.nan, math.nan, math.nan, math.nan
    sdnn = math.sqrt(max(squares - total * total / normals, 0.0) / (normals - 1))
    rmssd = math.sqrt(change_squares / changes)
    return 1e3 * sdnn, 1e3 * rmssd, 100 * large / changes, 100 * (1 - normals / count)
