"""A recording as the engine's input: routes, then chunks and ticks in order of time."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hsdaemon.config import Config
from hsdaemon.dsp.kernel import Floats
from hsdaemon.engine.inputs import Route, Tick
from hsdaemon.engine.router import Router
from hsdaemon.errors import RecordingError
from hsdaemon.recording.tracks import Runs
from hsdaemon.recording.xdf import open_xdf
from hsdaemon.signals import Kind
from hsdrivers.stream import Chunk, Stream

LONGEST_HOLE_S = 600.0
"""Ticks skip a longer time without any sample, once everyone is known to have no signal."""
TAIL_S = 10.0


class Playback:
    """An open XDF file. With sources in the configuration, only their streams are played.

    Attributes:
        routes: To be fed first.
        streams: By the key that their routes and chunks use.
        notes: What was left out or mended. It grows while the file is played.
    """

    def __init__(self, path: Path, config: Config) -> None:
        self.rate_hz = config.rate_hz
        self._files = ExitStack()
        try:
            recording = self._files.enter_context(open_xdf(path, config))
        except OSError as error:
            raise RecordingError(f"cannot read {path}: {error.strerror}") from None
        except RecordingError as error:
            raise RecordingError(f"cannot read {path}: {error}") from None
        self.notes, self.progress = recording.notes, recording.progress
        self.routes: list[Route] = []
        self.streams: dict[str, Stream] = {}
        self._cursors: list[_Cursor] = []
        router = Router(config.source)
        for place, track in enumerate(recording.tracks):
            for number in _sources_of(track.stream, config):
                key = f"{number}/{place}"
                route, problems = router.route(key, track.stream, number, person=track.person)
                self.notes += problems
                self.streams[key] = track.stream
                if route.signals:
                    self.routes.append(route)
                    self._cursors.append(_Cursor(key, track.runs()))
        names = ", ".join(sorted({repr(track.stream.name) for track in recording.tracks}))
        self.notes += [
            f"no stream matches the source {source.device.title!r}; the file has {names}"
            for source in config.source
            if not any(source.device.delivers(track.stream) for track in recording.tracks)
        ]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    @property
    def has_biosignal(self) -> bool:
        """Tell whether there is more to play than markers."""
        return any(s.kind != Kind.MARKERS for route in self.routes for s in route.signals)

    def play(self, block_s: float) -> Iterator[Chunk | Tick]:
        """Give the samples of each ``block_s`` and then its ticks. The length changes no result."""
        people = list(dict.fromkeys(route.person for route in self.routes))
        per_block = max(round(block_s * self.rate_hz), 1)
        tick, newest = 0, -math.inf
        while (upcoming := min((c.next_time for c in self._cursors), default=math.inf)) < math.inf:
            if upcoming - newest > LONGEST_HOLE_S:
                yield from self._ticks(people, tick, newest + TAIL_S)
                tick = math.floor(upcoming * self.rate_hz) + 1
            until = (tick + per_block - 1) / self.rate_hz
            for cursor in self._cursors:
                for chunk in cursor.take(until):
                    newest = max(newest, chunk.stamps.item(-1))
                    yield chunk
            is_over = all(cursor.next_time == math.inf for cursor in self._cursors)
            if not is_over and min(c.next_time for c in self._cursors) - newest <= LONGEST_HOLE_S:
                yield from self._ticks(people, tick, until)
                tick += per_block
        yield from self._ticks(people, tick, newest + 0.999 / self.rate_hz)

    def _ticks(self, people: list[str], first: int, until: float) -> Iterator[Tick]:
        while first / self.rate_hz <= until:
            for person in people:
                yield Tick(first / self.rate_hz, person)
            first += 1


def _sources_of(stream: Stream, config: Config) -> list[int | None]:
    if not config.source:
        return [None]
    return [at for at, source in enumerate(config.source) if source.device.delivers(stream)]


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
        self.latest = np.maximum.accumulate(self.times)
        self.at = 0
        self.next_time = self.times.item(0)
