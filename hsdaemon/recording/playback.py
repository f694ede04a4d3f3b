"""A recording as the engine's input: routes, then chunks, seats and ticks in order of time."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from operator import itemgetter
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hsdaemon.config.file import Config
from hsdaemon.dsp.kernel import Floats
from hsdaemon.engine.inputs import Seat, Tick
from hsdaemon.recording.formats import open_recording
from hsdaemon.recording.markers import MarkerLine, read_markers
from hsdaemon.recording.routing import is_xdf, route_tracks
from hsdaemon.recording.sound import hear_tracks
from hsdaemon.recording.tracks import Runs
from hsdaemon.signals import Kind
from hsdrivers.stream import Chunk

LONGEST_HOLE_S = 600.0
"""Ticks skip a longer time without any sample, once everyone is known to have no signal."""
TAIL_S = 10.0


class Playback:
    """An open file of any format, routed as the configuration says.

    Attributes:
        routes: To be fed first.
        streams: By the key that their routes and chunks use.
        seats: Who took which seat, and when.
        notes: What was left out or mended. It grows while the file is played.
    """

    def __init__(
        self, path: Path, config: Config, on_preparing: Callable[[float], None] = lambda share: None
    ) -> None:
        self.rate_hz = config.rate_hz
        with ExitStack() as files:
            self._recording = files.enter_context(open_recording(path, config, on_preparing))
            if is_xdf(path):
                self._recording.tracks += hear_tracks(self._recording, config)
            routed = route_tracks(self._recording, path, config)
            self._files = files.pop_all()
        self._routed = [each for each in routed if each.route.signals]
        self.notes, self.progress = self._recording.notes, self._recording.progress
        self.seats = self._recording.seats
        self.routes = [route for _, route in self._routed]
        self.streams = {route.stream: track.stream for track, route in routed}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    @property
    def has_biosignal(self) -> bool:
        """Tell whether there is more to play than markers."""
        return any(s.kind != Kind.MARKERS for route in self.routes for s in route.signals)

    def markers(self) -> list[MarkerLine]:
        """Read all the markers ahead of playing."""
        return read_markers(self._recording, self._routed)

    def play(self, block_s: float) -> Iterator[Chunk | Seat | Tick]:
        """Give the samples of each ``block_s`` and then its ticks. The length changes no result."""
        cursors = [_Cursor(route.stream, track.runs()) for track, route in self._routed]
        people = list(dict.fromkeys(route.person for route in self.routes))
        taken = [(t, seat) for t, seat in self.seats if seat.person in people]
        seats = deque(sorted(taken, key=itemgetter(0)))
        while (start := _next_time(cursors)) < math.inf:
            ticker = _Ticker(people, self.rate_hz, start)
            yield from self._play_to_hole(cursors, seats, ticker, block_s)

    def _play_to_hole(
        self,
        cursors: list[_Cursor],
        seats: deque[tuple[float, Seat]],
        ticker: _Ticker,
        block_s: float,
    ) -> Iterator[Chunk | Seat | Tick]:
        newest = _next_time(cursors)
        while True:
            # A seat empties the engine's buffers, so no block may reach past one.
            last_in_seat = math.nextafter(seats[0][0], -math.inf) if seats else math.inf
            until = min(ticker.end_of_block(block_s), last_in_seat)
            for cursor in cursors:
                for chunk in cursor.take(until):
                    newest = max(newest, chunk.stamps.item(-1))
                    yield chunk
            if (hole_s := _next_time(cursors) - newest) > LONGEST_HOLE_S:
                break
            yield from ticker.until(until)
            if until == last_in_seat:
                yield seats.popleft()[1]
        yield from ticker.until(newest + (TAIL_S if hole_s < math.inf else 0.999 / self.rate_hz))


def _next_time(cursors: list[_Cursor]) -> float:
    return min((cursor.next_time for cursor in cursors), default=math.inf)


class _Ticker:
    """Everyone's ticks, from the first after ``start``."""

    def __init__(self, people: list[str], rate_hz: float, start: float) -> None:
        self.people, self.rate_hz = people, rate_hz
        self.number = math.floor(start * rate_hz) + 1

    def end_of_block(self, block_s: float) -> float:
        return (self.number + max(round(block_s * self.rate_hz), 1) - 1) / self.rate_hz

    def until(self, end: float) -> Iterator[Tick]:
        while (t := self.number / self.rate_hz) <= end:
            self.number += 1
            for person in self.people:
                yield Tick(t, person)


class _Cursor:
    """How far one stream has been played."""

    times: Floats
    values: NDArray[Any]
    at: int
    next_time: float

    def __init__(self, key: str, runs: Runs) -> None:
        self.key, self.runs = key, runs
        self._load()

    def take(self, until: float) -> Iterator[Chunk]:
        while self.next_time <= until:
            start, self.at = self.at, int(self.latest.searchsorted(until, "right"))
            yield Chunk(self.key, self.times[start : self.at], self.values[start : self.at])
            if self.at == len(self.times):
                self._load()
            else:
                self.next_time = self.latest.item(self.at)

    def _load(self) -> None:
        self.times, self.values = next(self.runs, (np.array([math.inf]), np.empty(0)))
        is_in_order = (self.times[1:] >= self.times[:-1]).all()
        self.latest = self.times if is_in_order else np.maximum.accumulate(self.times)
        self.at = 0
        self.next_time = self.times.item(0)
