"""Features of a condition, from what happened within it alone.

The live features look back for up to two minutes, so their means would carry the condition
before. These are counted afresh from events, or averaged over windows that lie inside.
"""

import math
from typing import ClassVar

import numpy as np

from hsdaemon.affect import Event
from hsdaemon.channels.base import Channel, Features
from hsdaemon.channels.eeg import BANDS_HZ, Eeg
from hsdaemon.channels.heart import Heart
from hsdaemon.channels.rsp import LONGEST_S
from hsdaemon.signals import RAW, Kind

LEAST_INTERVALS = 5


class Mean:
    """A running mean and standard deviation that pass over NaN."""

    __slots__ = ("count", "squares", "total")

    def __init__(self) -> None:
        self.count, self.total, self.squares = 0, 0.0, 0.0

    def add(self, value: float, times: int = 1) -> None:
        """Take a value, as if it came several ``times``."""
        if not math.isnan(value):
            self.count += times
            self.total += value * times
            self.squares += value * value * times

    def mean(self, least: int = 1) -> float:
        """Give the mean; NaN for fewer than ``least`` values."""
        return self.total / self.count if self.count >= least else math.nan

    def sd(self, least: int = 2) -> float:
        """Give the sample's standard deviation; NaN for fewer than ``least`` values."""
        if self.count < least:
            return math.nan
        return math.sqrt(max(self.squares - self.total**2 / self.count, 0) / (self.count - 1))


class Measure:
    """One channel over all the stretches of one condition."""

    meanings: ClassVar[dict[str, str]] = {}
    """By feature, for the dictionary of columns."""
    levels: ClassVar[dict[str, float]] = {}
    """Live features that are simply averaged, each with how far back it looks, in seconds."""

    def __init__(self) -> None:
        self.means = {name: Mean() for name in self.levels}

    def look(self, channel: Channel, start: float, steps: int) -> None:
        """Take a usable channel's state, good for ``steps`` of the stretch from ``start``."""
        inside_s = channel.measured_at - start
        for name, reach_s in self.levels.items():
            if inside_s >= reach_s:
                self.means[name].add(channel.features[name], steps)

    def count(self, event: Event, start: float) -> None:
        """Take an event of the stretch that began at ``start``."""

    def features(self, valid_s: float) -> Features:
        """Give the features, knowing for how long the channel was usable."""
        return {name: mean.mean() for name, mean in self.means.items()}


class Beats(Measure):
    """Heart rate and its variability, by the live rule for normal intervals."""

    meanings: ClassVar[dict[str, str]] = {
        "beats": "beats found",
        "heart_rate_bpm": "60 s over the mean interval between beats",
        "sdnn_ms": "standard deviation of the normal intervals",
        "rmssd_ms": "root mean square of the changes between successive normal intervals",
        "pnn50_pct": "share of those changes that are over 50 ms",
    }

    def __init__(self) -> None:
        super().__init__()
        self.beats, self.start = 0, math.nan
        self.intervals, self.normals, self.squares, self.large = Mean(), Mean(), Mean(), Mean()

    def count(self, event: Event, start: float) -> None:
        """Take an interval if both its beats lie in the stretch."""
        if start != self.start:
            self.start, self.heart = start, Heart()
        is_beat = event.kind == "beat"
        self.beats += is_beat
        interval_s = event.value / 1e3 if is_beat and isinstance(event.value, float) else math.nan
        if not event.t - interval_s >= start:
            self.heart.add(event.t, math.nan)
            return
        self.heart.add(event.t, interval_s)
        _, interval_s, normal_s, change_s = self.heart.beats.store[
            self.heart.beats.end - 1
        ].tolist()
        self.intervals.add(interval_s)
        self.normals.add(normal_s)
        if not math.isnan(change_s):
            self.squares.add(change_s**2)
            self.large.add(abs(change_s) > 0.05)

    def features(self, valid_s: float) -> Features:
        """Give the count, the rate and the variability."""
        return {
            "beats": self.beats if valid_s or self.beats else math.nan,
            "heart_rate_bpm": 60 / self.intervals.mean(),
            "sdnn_ms": 1e3 * self.normals.sd(LEAST_INTERVALS),
            "rmssd_ms": 1e3 * math.sqrt(self.squares.mean(LEAST_INTERVALS)),
            "pnn50_pct": 100 * self.large.mean(LEAST_INTERVALS),
        }


class Responses(Measure):
    """Skin conductance."""

    meanings: ClassVar[dict[str, str]] = {
        "level_us": "mean skin conductance",
        "responses_per_min": "responses a minute of usable signal",
        "response_mean_us": "mean size of a response",
    }
    levels: ClassVar[dict[str, float]] = {"level_us": 1.0}

    def __init__(self) -> None:
        super().__init__()
        self.responses, self.sizes = 0, Mean()

    def count(self, event: Event, start: float) -> None:
        """Take a response."""
        if event.kind == "scr":
            self.responses += 1
            self.sizes.add(_size(event))

    def features(self, valid_s: float) -> Features:
        """Give the level, and the responses' rate and size."""
        return super().features(valid_s) | {
            "responses_per_min": _per_min(self.responses, valid_s),
            "response_mean_us": self.sizes.mean(),
        }


class Breaths(Measure):
    """Respiration."""

    meanings: ClassVar[dict[str, str]] = {
        "rate_per_min": "60 s over the mean interval between breaths",
        "amplitude_au": "mean depth of a breath, in the signal's own unit",
    }

    def __init__(self) -> None:
        super().__init__()
        self.last, self.intervals, self.depths = -math.inf, Mean(), Mean()

    def count(self, event: Event, start: float) -> None:
        """Take an interval if both its breaths lie in the stretch, with no gap between."""
        if event.kind != "breath":
            self.last = -math.inf
            return
        if self.last >= start and event.t - self.last < LONGEST_S:
            self.intervals.add(event.t - self.last)
            self.depths.add(_size(event))
        self.last = event.t

    def features(self, valid_s: float) -> Features:
        """Give the rate and the depth."""
        return {"rate_per_min": 60 / self.intervals.mean(), "amplitude_au": self.depths.mean()}


class Bursts(Measure):
    """A muscle."""

    meanings: ClassVar[dict[str, str]] = {
        "envelope_mv": "mean RMS over 0.5 s",
        "bursts_per_min": "bursts a minute of usable signal",
    }
    levels: ClassVar[dict[str, float]] = {"envelope_mv": 0.5}

    def __init__(self) -> None:
        super().__init__()
        self.bursts = 0

    def count(self, event: Event, start: float) -> None:
        """Take a burst."""
        self.bursts += event.kind == "burst"

    def features(self, valid_s: float) -> Features:
        """Give the level and the rate of bursts."""
        return super().features(valid_s) | {"bursts_per_min": _per_min(self.bursts, valid_s)}


class Bands(Measure):
    """EEG."""

    meanings: ClassVar[dict[str, str]] = {
        **{f"{band}_uv2": f"mean {band} power in the clean 2 s windows" for band in BANDS_HZ},
        **{f"{band}_share": f"{band}'s share of the power from 2 to 40 Hz" for band in BANDS_HZ},
        "frontal_asymmetry_ln": "log of right over left frontal alpha",
    }

    def __init__(self) -> None:
        super().__init__()
        self.powers, self.windows = np.zeros((len(BANDS_HZ), 1)), np.zeros(1)
        self.pairs: list[tuple[int, int]] = []
        self.has_scale = True

    def look(self, channel: Channel, start: float, steps: int) -> None:
        """Add the newest window of each clean electrode."""
        if isinstance(channel, Eeg) and channel.measured_at - start >= 2:
            self.powers = self.powers + steps * np.nan_to_num(channel.window_powers)
            self.windows = self.windows + steps * ~np.isnan(channel.window_powers[0])
            self.pairs, self.has_scale = channel.pairs, channel.signal.unit != RAW

    def features(self, valid_s: float) -> Features:
        """Average over windows, then over electrodes."""
        if not (is_seen := self.windows > 0).any():
            return dict.fromkeys(self.meanings, math.nan)
        powers = self.powers / np.maximum(self.windows, 1)
        bands, alpha = powers[:, is_seen].mean(axis=1), powers[list(BANDS_HZ).index("alpha")]
        asymmetry = Mean()
        for left, right in self.pairs:
            if is_seen[left] and is_seen[right]:
                asymmetry.add(math.log(alpha[right] / alpha[left]))
        scaled = bands if self.has_scale else bands * math.nan
        values = [*scaled.tolist(), *(bands / bands.sum()).tolist(), asymmetry.mean()]
        return dict(zip(self.meanings, values, strict=True))


def _averaged(*features: tuple[str, float, str]) -> type[Measure]:
    """Make a measure of live features, each given with its reach in seconds and its meaning."""

    class Averaged(Measure):
        meanings: ClassVar[dict[str, str]] = {name: meaning for name, _, meaning in features}
        levels: ClassVar[dict[str, float]] = {name: reach_s for name, reach_s, _ in features}

    return Averaged


MEASURES: dict[str, type[Measure]] = {
    **dict.fromkeys((Kind.ECG, Kind.PPG, Kind.RR), Beats),
    Kind.HR: _averaged(("heart_rate_bpm", 0.5, "mean of the device's own heart rate")),
    Kind.EDA: Responses,
    Kind.RSP: Breaths,
    Kind.EMG: Bursts,
    Kind.TEMP: _averaged(("level_c", 0.5, "mean skin temperature")),
    Kind.ACC: _averaged(("movement_g", 2.0, "mean RMS of acceleration without gravity")),
    Kind.EEG: Bands,
    "face": _averaged(
        ("eyes_open_share", 0.1, "share of the time in view with open eyes"),
        ("speaking_share", 1.2, "share of the time in view with lips that move as in speech"),
        ("blink_rate_per_min", 60.0, "mean rate of blinks"),
        ("yaw_deg", 0.1, "mean turn of the head to the picture's right"),
        ("pitch_deg", 0.1, "mean lift of the head"),
    ),
    "posture": _averaged(
        ("lean_pct", 1.0, "mean size of the face above the person's usual"),
        ("openness_ratio", 1.0, "mean span of the arms in shoulder widths"),
        ("movement_share", 2.0, "mean share of head and trunk that moves"),
        ("hand_at_face_share", 1.0, "share of the time in view with a hand at the face"),
    ),
    "voice": _averaged(
        ("pitch_hz", 3.0, "mean pitch while speaking"),
        ("energy_db", 3.0, "mean level while speaking"),
        ("harmonicity_db", 3.0, "mean harmonicity while speaking"),
        ("syllables_per_s", 3.0, "mean rate of speech"),
    ),
}
"""By kind of signal. Any other kind has only its share of valid signal and its weight."""


def _size(event: Event) -> float:
    return event.value if isinstance(event.value, float) else math.nan


def _per_min(count: int, valid_s: float) -> float:
    return 60 * count / valid_s if valid_s else math.nan
