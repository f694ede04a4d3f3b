"""Putting each recorded stream on the recorder's clock."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsdaemon.dsp.kernel import Floats
from hsdaemon.recording.xdf_index import LATEST_STAMP_S, RecordedStream
from hsdaemon.recording.xdf_samples import Batch
from hsdrivers.clock import JUMP_S, unbroken_runs

FOREIGN_S = 3600.0
"""Stamps this far from all of a file's clock offsets were taken on some other clock."""
RESET_S = 1.0


class _Line(NamedTuple):
    """The offsets of one life of a sender's clock."""

    offsets: Floats
    centre: float
    offset_s: float
    drift: float

    def apply(self, stamps: Floats, shift_s: float = 0.0) -> Floats:
        drifted_s = self.drift * (stamps - self.centre) if self.drift else 0.0
        return stamps + (self.offset_s + shift_s + drifted_s)

    def distance(self, stamp: float, place: int) -> tuple[float, float]:
        """Tell how far off a sample is: in minutes, and where that ties, in the file."""
        (first_place, first, _), (last_place, last, _) = self.offsets[[0, -1]].tolist()
        return max(first - stamp, stamp - last, 0) // 60, max(
            first_place - place, place - last_place, 0
        )


class RecorderClock:
    """What the recorder's clock read as it wrote each part of the file."""

    def __init__(self, streams: Sequence[RecordedStream]) -> None:
        offsets = np.concatenate([stream.offsets for stream in streams])
        offsets = offsets[np.argsort(offsets[:, 0])]
        self.places, self.times = offsets[:, 0], offsets[:, 1] + offsets[:, 2]

    def is_foreign(self, time: float) -> bool:
        """Tell whether ``time`` cannot be on this clock."""
        if len(self.times) < 2 or np.ptp(self.times) < 1:
            return False
        return not self.times.min() - FOREIGN_S < time < self.times.max() + FOREIGN_S

    def at(self, place: int) -> float:
        """Estimate the time of writing. The first offset is taken some seconds into a file."""
        pace = np.ptp(self.times) / np.ptp(self.places)
        early_s = min(max(self.places[0] - place, 0) * pace, 10.0)
        return float(np.interp(place, self.places, self.times) - early_s)


class StreamClock:
    """Maps one stream's stamps, in their recorded order, onto the recorder's clock."""

    def __init__(self, recorded: RecordedStream, recorder: RecorderClock, notes: list[str]) -> None:
        self.stream, self.recorder, self.notes = recorded.stream, recorder, notes
        self.lines = _fit_lines(recorded.offsets)
        self.line = self.lines[0]
        self.shift_s = 0.0
        self.last_stamp, self.last_time = math.nan, -math.inf

    def synchronise(self, batches: Iterable[Batch]) -> Iterator[tuple[Floats, NDArray[Any]]]:
        """Give times and values in runs without a jump, mending stamps that cannot be true."""
        for stamps, values, places in batches:
            stamps[abs(stamps) >= LATEST_STAMP_S] = math.nan
            for run in unbroken_runs(stamps):
                if not abs(stamps[run.start] - self.last_stamp) <= JUMP_S:
                    self._follow_jump(stamps[run], places.item(run.start))
                times = self.line.apply(stamps[run], self.shift_s)
                self.last_stamp, self.last_time = stamps.item(run.stop - 1), times.item(-1)
                yield times, values[run]

    def _follow_jump(self, stamps: Floats, place: int) -> None:
        self.line = min(self.lines, key=lambda line: line.distance(stamps.item(0), place))
        time = self.line.apply(stamps[:1]).item()
        for shift_s in (0.0, self.shift_s):
            if self._is_plausible(time + shift_s):
                self.shift_s = shift_s
                return
        pause_s = 0.1 + 2 / self.stream.rate_hz if self.stream.is_regular else 0.0
        written = self.recorder.at(place) if self.recorder.is_foreign(time) else -math.inf
        self.shift_s = max(self.last_time + pause_s, written) - time
        note = (
            f"the stamps of stream {self.stream.name!r} jump or are on another clock, "
            "so it is placed by its order in the file, to about a second"
        )
        if note not in self.notes:
            self.notes.append(note)

    def _is_plausible(self, time: float) -> bool:
        if self.stream.is_regular and time < self.last_time - JUMP_S:
            return False
        return abs(time - self.last_time) < FOREIGN_S or not self.recorder.is_foreign(time)


def _fit_lines(offsets: Floats) -> list[_Line]:
    resets = (np.diff(offsets[:, 1]) < 0) | (abs(np.diff(offsets[:, 2])) > RESET_S)
    parts = np.split(offsets, np.flatnonzero(resets) + 1)
    return [_fit_line(part) for part in parts if len(part)] or [_fit_line(np.zeros((1, 3)))]


def _fit_line(offsets: Floats) -> _Line:
    """Fit by medians, since a busy network spoils a measurement now and then."""
    times, values, half = offsets[:, 1], offsets[:, 2], len(offsets) // 2
    spans = times[len(times) - half :] - times[:half]
    slopes = (values[len(times) - half :] - values[:half])[spans > 0] / spans[spans > 0]
    centre, drift = float(np.mean(times)), float(np.median(slopes)) if len(slopes) else 0.0
    return _Line(offsets, centre, float(np.median(values - drift * (times - centre))), drift)
