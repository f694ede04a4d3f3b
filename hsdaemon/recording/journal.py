"""The journal: a recording's stream of the order in which the engine took its input.

Each of its samples is a page, written after the samples that it speaks of.
"""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, BinaryIO, NamedTuple

import msgpack
import numpy as np
from numpy.typing import NDArray

from hsdaemon.config.recipe import Recipe
from hsdaemon.dsp.kernel import Floats
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Route, Seat, Tick
from hsdaemon.recording.xdf_headers import role_of
from hsdaemon.recording.xdf_index import Index
from hsdaemon.recording.xdf_samples import Batch, read_batches
from hsdrivers.stream import Chunk, Column, Stream

JOURNAL = Stream("hsdaemon.journal", "hsdaemon.journal", 0, (Column("page"),), "string")


class Snapshot(NamedTuple):
    """The engine as a recording begins, or as it goes on after the disk fell too far behind."""

    state: dict[str, Any]
    smoothing_s: float
    participants: dict[str, str | None]
    lost: int = 0
    """How many samples were left out just before."""

    def engine(self, *, is_same_engine: bool) -> Engine:
        """Go on from the state. Another version cannot, and so starts afresh."""
        if is_same_engine:
            return Engine.restore(self.state)
        recipe = self.state.get("recipe", {"fusion": {"smoothing_s": self.smoothing_s}})
        engine = Engine(Recipe.model_validate(recipe))
        for seat in self.participants.items():
            engine.feed(Seat(*seat))
        return engine


class Opened(NamedTuple):
    """A stream that has appeared or come back."""

    stream: Stream
    route: Route


type Replayed = Snapshot | Opened | Chunk | Seat | Tick


def pack_page(entries: list[Any]) -> str:
    """Make a page. An entry is a list: ``"state"``, ``"open"``, ``"chunk"`` or ``"tick"`` first."""
    return b64encode(zlib.compress(msgpack.packb(entries), 1)).decode()


def read_journal(file: BinaryIO, index: Index) -> Iterator[Replayed]:
    """Give the engine's input as it came. What damage has taken is left out, with a note."""
    keys = {s.number: route[0] for s in index.streams if (route := role_of(s.stream).get("route"))}
    inputs = {s.number: s for s in index.streams if s.number in keys}
    cursors = {number: _Cursor(read_batches(file, s, index.notes)) for number, s in inputs.items()}
    people: set[str] = set()
    for place, entries in _pages(file, index):
        needed = dict.fromkeys(inputs, 0)
        for kind, *fields in entries:
            if kind == "chunk" and fields[0] in needed:
                needed[fields[0]] += fields[1]
        ready = {n for n, count in needed.items() if cursors[n].turn_to(place) == count}
        for entry in entries:
            match entry:
                case ["chunk", number, count, offset_s, *raw] if number in ready:
                    stamps, values = cursors[number].take(count)
                    stamps = np.frombuffer(raw[0]).copy() if raw else stamps
                    yield Chunk(keys[number], stamps, values, offset_s)
                case ["tick", t, person]:
                    if person not in people:  # Damage has taken the page that brought them.
                        people.add(person)
                        yield Seat(person)
                    yield Tick(t, person)
                case ["open", number, saved] if number in inputs:
                    people.add((route := Route.restore(saved)).person)
                    yield Opened(inputs[number].stream, route)
                case ["state", *fields]:
                    people = set((snapshot := Snapshot(*fields)).participants)
                    yield snapshot


def _pages(file: BinaryIO, index: Index) -> Iterator[tuple[int, list[Any]]]:
    journals = [s for s in index.streams if s.stream.type == JOURNAL.type][:1]
    for _, texts, places in (b for s in journals for b in read_batches(file, s, index.notes)):
        for text, place in zip(texts[:, 0], places.tolist(), strict=True):
            try:
                packed = zlib.decompress(b64decode(text))
                entries = msgpack.unpackb(packed, strict_map_key=False)
            except ValueError, zlib.error:
                index.notes.append(f"the journal's page at byte {place} is damaged")
            else:
                yield place, entries


def _chunks(batches: Iterator[Batch]) -> Iterator[tuple[int, Floats, NDArray[Any]]]:
    for stamps, values, places in batches:
        _, starts = np.unique(places, return_index=True)
        for start, end in pairwise([*starts.tolist(), len(places)]):
            yield places.item(start), stamps[start:end], values[start:end]


class _Cursor:
    """Hands out one stream's samples. Those of a page are one chunk of the file."""

    def __init__(self, batches: Iterator[Batch]) -> None:
        self._chunks = _chunks(batches)
        self._upcoming = next(self._chunks, None)

    def turn_to(self, place: int) -> int:
        """Go to the last unread chunk before ``place``, and count its samples."""
        self._stamps = self._values = np.empty(0)
        while self._upcoming and self._upcoming[0] < place:
            _, self._stamps, self._values = self._upcoming
            self._upcoming = next(self._chunks, None)
        return len(self._stamps)

    def take(self, count: int) -> tuple[Floats, NDArray[Any]]:
        """Give the next stamps and values of that chunk."""
        taken = self._stamps[:count], self._values[:count]
        self._stamps, self._values = self._stamps[count:], self._values[count:]
        return taken
