"""Laying a stream's samples on evenly spaced rows, as BIDS needs, without changing any."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsdaemon.dsp.kernel import Floats
from hsdaemon.dsp.timeline import HOLD_S, SURVEY_S, Timeline
from hsdaemon.recording.playback import LONGEST_HOLE_S
from hsdaemon.recording.tracks import Runs, Track


@dataclass
class _Stretch:
    """Samples without a gap: the number and the evened time of the first and the last."""

    first: int
    start: float
    last: int
    end: float


class Piece(NamedTuple):
    """Consecutive samples, and the empty rows that come before them."""

    part: int
    empty_rows: int
    times: Floats
    values: NDArray[Any]


class Steady:
    """A regular stream, read once to find its real rate and its gaps as the engine would.

    Attributes:
        rate_hz: The nominal rate if the stamps bear it out to within a sample, or else theirs.
        starts: When each part begins. A hole too long to fill with rows begins a new one.
    """

    def __init__(self, track: Track) -> None:
        self.track = track
        stretches = _find_stretches(track)
        periods = sum(stretch.last - stretch.first for stretch in stretches)
        span_s = sum(stretch.end - stretch.start for stretch in stretches)
        nominal_hz = track.stream.rate_hz
        is_nominal = span_s <= 0 or abs(span_s * nominal_hz - periods) < 1
        self.rate_hz = nominal_hz if is_nominal else periods / span_s
        self.starts: list[float] = []
        self._gaps: list[tuple[int, int, int]] = []
        """Per stretch: its first sample, its part, and the empty rows before it."""
        rows, end = 0, -math.inf
        for stretch in stretches:
            first = stretch.first if self._gaps else 0
            start = stretch.start - (stretch.first - first) / self.rate_hz
            if start - end > LONGEST_HOLE_S:
                self.starts.append(start)
                rows = 0
            else:
                rows += first - self._gaps[-1][0]
            empty_rows = max(round((start - self.starts[-1]) * self.rate_hz) - rows, 0)
            self._gaps.append((first, len(self.starts) - 1, empty_rows))
            rows, end = rows + empty_rows, stretch.end

    def pieces(self) -> Iterator[Piece]:
        """Read the stream again, cut at its gaps."""
        gaps, done, part = iter(self._gaps), 0, 0
        gap = next(gaps, None)
        for times, values in self.track.runs():
            at = 0
            while at < len(times):
                empty_rows = 0
                if gap and gap[0] == done + at:
                    _, part, empty_rows = gap
                    gap = next(gaps, None)
                stop = min(gap[0] - done, len(times)) if gap else len(times)
                yield Piece(part, empty_rows, times[at:stop], values[at:stop])
                at = stop
            done += len(times)


def _find_stretches(track: Track) -> list[_Stretch]:
    timeline = Timeline(track.stream.rate_hz, 1)
    stretches: list[_Stretch] = []
    for times, numbers in _numbered(track, timeline):
        timeline.ring.append(times, numbers[:, None])
        while run := timeline.release(math.inf):
            if len(run.times):
                if run.is_first:
                    stretches.append(_Stretch(int(run.values.item(0)), run.times.item(0), 0, 0.0))
                stretches[-1].last, stretches[-1].end = int(run.values.item(-1)), run.times.item(-1)
            if not run.is_last:
                break
    return stretches


def _numbered(track: Track, timeline: Timeline) -> Runs:
    """Put the samples' numbers in place of their values, to tell which ones come out.

    Blanks follow, since the timeline holds samples back until it has seen what comes after.
    """
    done, last = 0, -math.inf
    for times, _ in track.runs():
        yield times, np.arange(done, done + len(times), dtype=float)
        done, last = done + len(times), times.item(-1)
    if done:
        ahead = np.arange(1, (SURVEY_S + HOLD_S) / timeline.period_s + 2)
        yield last + ahead * timeline.period_s, ahead * math.nan
