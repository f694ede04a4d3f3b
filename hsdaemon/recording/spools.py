"""Scratch files for what perceivers make of a file, so that a long one costs no memory."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from hsdaemon.channels.perceived import person_of
from hsdaemon.perceivers.floor import Floor
from hsdaemon.recording.tracks import Runs, Track
from hsdrivers.stream import Chunk, Stream

ROWS_AT_ONCE = 256


class Spools:
    """Makes a track of each stream, which can be read as long as ``files`` is open."""

    def __init__(self, files: ExitStack, tracks: list[Track]) -> None:
        self._files, self._tracks = files, tracks
        self._spools: dict[str, IO[bytes]] = {}

    def keep(self, deliveries: Iterable[Stream | Chunk]) -> None:
        """Take what a perceiver gives."""
        for item in deliveries:
            if isinstance(item, Stream):
                spool = self._spools[item.key] = _scratch(self._files)
                runs = partial(_read_back, spool, len(item.columns))
                self._tracks.append(Track(item, runs, person_of(item)))
            else:
                rows = np.column_stack((item.stamps, item.values))
                self._spools[item.stream].write(rows.tobytes())


class LipSpool:
    """Keeps the readings of lips while a file is watched, to play them again beside its sound."""

    def __init__(self, files: ExitStack) -> None:
        self.people: list[str] = []
        self._spool = _scratch(files)

    def note(self, person: str, t: float, gap: float) -> None:
        """Take a reading."""
        if person not in self.people:
            self.people.append(person)
        self._spool.write(np.array([t, self.people.index(person), gap]).tobytes())

    def beside(self, sound: Iterable[Chunk], floor: Floor) -> Iterator[Chunk]:
        """Give each chunk once the floor has the readings up to its end."""
        readings = (
            (t, self.people[int(number)], gap)
            for times, values in _read_back(self._spool, 2)
            for t, (number, gap) in zip(times.tolist(), values.tolist(), strict=True)
        )
        t = -np.inf
        for chunk in sound:
            while t <= chunk.stamps.item(-1) and (reading := next(readings, None)):
                t, person, gap = reading
                floor.note(person, t, gap)
            yield chunk


def _scratch(files: ExitStack) -> IO[bytes]:
    return files.enter_context(TemporaryFile())


def _read_back(spool: IO[bytes], columns: int) -> Runs:
    step = ROWS_AT_ONCE * (1 + columns) * np.dtype(float).itemsize
    for start in range(0, spool.seek(0, os.SEEK_END), step):
        spool.seek(start)
        rows = np.frombuffer(spool.read(step)).reshape(-1, 1 + columns)
        yield rows[:, 0].copy(), rows[:, 1:].copy()
