"""Turning what the daemon saw and said into the bytes of an XDF file."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsdaemon.affect import Estimate
from hsdaemon.channels.base import Features
from hsdaemon.dsp.kernel import Floats
from hsdaemon.engine.inputs import ROOM
from hsdaemon.group.tone import Tone
from hsdaemon.recording.journal import JOURNAL, Opened, Snapshot, pack_page
from hsdaemon.recording.outputs import Output, OutputRows
from hsdaemon.recording.xdf_chunks import BOUNDARY_CHUNK, StreamChunks, frame
from hsdaemon.recording.xdf_headers import file_header, stream_header
from hsdaemon.recording.xdf_index import FILE_HEADER, MAGIC
from hsdrivers.stream import Chunk, Stream

OFFSET_EVERY_S = 5.0
LARGEST_STEP_S = 0.1
"""A clock offset that changes by more is a jump of the sender's clock, and not its drift."""


class Ticked(NamedTuple):
    """What a tick gave."""

    estimate: Estimate
    features: dict[str, Features]
    group: Tone | None = None


type Item = Snapshot | Opened | Chunk | Ticked


class XdfWriter:
    """Each call gives whole chunks, so the file is valid after every write."""

    def __init__(self, manifest: dict[str, Any]) -> None:
        self._rate_hz = manifest["config"]["rate_hz"]
        self._headers = [MAGIC, frame(FILE_HEADER, file_header(manifest))]
        self._streams: list[_Writer] = []
        self._inputs: dict[str, _Writer] = {}
        self._outputs: dict[Output, _Writer] = {}
        self._rows = OutputRows()
        self._journal = self._begin(JOURNAL, {})

    def encode(self, items: Iterable[Item], now: float) -> bytes:
        """Give the next part of the file: new headers, samples, their page, and a boundary."""
        entries: list[list[Any]] = []
        ticks: list[Ticked] = []
        for item in items:
            match item:
                case Chunk(key, stamps, values, offset_s):
                    writer = self._inputs[key]
                    writer.add(stamps, values, offset_s)
                    raw = [stamps.tobytes()] if writer.shift_s else []
                    entries.append(["chunk", writer.number, len(stamps), offset_s, *raw])
                case Ticked():
                    ticks.append(item)
                    entries.append(["tick", item.estimate.t, item.estimate.person])
                case Opened():
                    entries.append(["open", self._open(item).number, item.route.save()])
                case Snapshot():
                    entries.append(["state", *item])
        self._add_outputs(ticks)
        self._journal.add(np.array([now]), np.array([[pack_page(entries)]], object))
        headers, self._headers = self._headers, []
        samples = (part for writer in reversed(self._streams) for part in writer.flush())
        return b"".join((*headers, *samples, BOUNDARY_CHUNK))

    def finish(self) -> bytes:
        """Give the footers."""
        return b"".join(writer.chunks.footer() for writer in self._streams)

    def _begin(self, stream: Stream, role: dict[str, Any]) -> _Writer:
        self._streams.append(writer := _Writer(len(self._streams) + 1, stream))
        self._headers.append(writer.chunks.header(stream_header(stream, role)))
        return writer

    def _open(self, opened: Opened) -> _Writer:
        """A stream that comes back in the same shape goes on as the same stream."""
        stream, route = opened
        before = self._inputs.get(route.stream)
        if not before or _shape(before.stream) != _shape(stream):
            self._inputs[route.stream] = self._begin(stream, {"route": route.save()})
        return self._inputs[route.stream]

    def _add_outputs(self, ticks: list[Ticked]) -> None:
        tables: dict[Output, list[list[float]]] = {}
        for estimate, features, group in ticks:
            if estimate.person != ROOM:
                for output, row in self._rows.of(estimate, features, group):
                    tables.setdefault(output, []).append([estimate.t, *row])
        for output, rows in tables.items():
            if output not in self._outputs:
                role = {"person": output.person}
                self._outputs[output] = self._begin(output.stream(self._rate_hz), role)
            table = np.array(rows)
            self._outputs[output].add(table[:, 0], table[:, 1:])


def _shape(stream: Stream) -> tuple[object, ...]:
    return stream.name, stream.type, stream.rate_hz, stream.columns, stream.format


class _Writer:
    """Gathers one stream's samples and clock offsets until the next write.

    Attributes:
        shift_s: Added to the stamps since the sender's clock jumped. Readers fit a line through
            the offsets, and a step in them would misplace the samples on both sides.
    """

    def __init__(self, number: int, stream: Stream) -> None:
        self.number, self.stream = number, stream
        self.chunks = StreamChunks(number, stream.format)
        self.shift_s = 0.0
        self._offset_s, self._offset_at = math.nan, -math.inf
        self._stamps: list[Floats] = []
        self._values: list[NDArray[Any]] = []
        self._parts: list[bytes] = []

    def add(self, stamps: Floats, values: NDArray[Any], offset_s: float = 0.0) -> None:
        step_s = offset_s - self._offset_s
        if abs(step_s - self.shift_s) > LARGEST_STEP_S:
            self.shift_s = step_s if abs(step_s) > LARGEST_STEP_S else 0.0
        self._offset_s = offset_s - self.shift_s
        self._stamps.append(stamps + self.shift_s if self.shift_s else stamps)
        self._values.append(values)
        if (stamp := self._stamps[-1].item(-1)) >= self._offset_at:
            self._offset_at = stamp + OFFSET_EVERY_S
            self._parts.append(self.chunks.offset(stamp, float(self._offset_s)))

    def flush(self) -> list[bytes]:
        parts = self._parts
        if self._stamps:
            samples = np.concatenate(self._stamps), np.concatenate(self._values)
            parts.append(self.chunks.samples(*samples))
        self._stamps, self._values, self._parts = [], [], []
        return parts
