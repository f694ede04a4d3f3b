"""Finding the chunks of an XDF file, without reading their samples."""

import struct
from dataclasses import dataclass, field
from typing import BinaryIO
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from hsdaemon.dsp.kernel import Floats, kernel
from hsdaemon.errors import RecordingError
from hsdrivers.stream import Stream

MAGIC = b"XDF:"
BOUNDARY = bytes.fromhex("43A546DCCBF5410FB30ED5467383CBE4")
BLOCK_BYTES = 1 << 20
LATEST_STAMP_S = 1e11
FILE_HEADER, STREAM_HEADER, SAMPLES, CLOCK_OFFSET, BOUNDARY_MARK, STREAM_FOOTER = range(1, 7)

type Integers = NDArray[np.int64]
_LONGEST_PREFIX = 15
"""A length, a tag and a stream id."""


@dataclass(frozen=True)
class RecordedStream:
    """A stream, and where its parts lie in the file."""

    number: int
    stream: Stream
    spans: Integers
    """The start and end of each chunk's samples, shape (chunks, 2)."""
    offsets: Floats
    """Per clock offset: its place in the file, when it was taken, and its value."""
    has_footer: bool


@dataclass
class Index:
    """All that is whole in a file, and notes on what is not."""

    header: bytes = b""
    """The file's own, as XML."""
    streams: list[RecordedStream] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_index(file: BinaryIO) -> Index:
    """Walk a file's chunks. After damage, go on from the next boundary."""
    if (opening := file.read(len(MAGIC))) != MAGIC:
        raise RecordingError("it is not an XDF file" if opening else "it is empty")
    index = Index()
    chunks = _walk(file, index.notes)
    for start, end in chunks[chunks[:, 0] == FILE_HEADER, 2:][:1].tolist():
        index.header = read_span(file, start, end)
    order = np.argsort(chunks[:, 1], kind="stable")
    ids = chunks[order, 1]
    for _, stream_id, start, end in chunks[chunks[:, 0] == STREAM_HEADER].tolist():
        own = chunks[order[slice(*ids.searchsorted([stream_id, stream_id + 1]))]]
        try:
            text = read_span(file, start, end).decode(errors="replace")
            stream = Stream.from_header(ElementTree.fromstring(text))
        except (ElementTree.ParseError, ValueError) as error:
            index.notes.append(f"stream number {stream_id} is left out: {error}")
            continue
        offsets = [
            (place, *struct.unpack("<dd", read_span(file, place, stop)))
            for place, stop in own[own[:, 0] == CLOCK_OFFSET, 2:].tolist()
            if stop - place == 16
        ]
        table = np.array(offsets).reshape(-1, 3)
        is_possible = (abs(table[:, 1:]) < LATEST_STAMP_S).all(axis=1)
        spans = np.ascontiguousarray(own[own[:, 0] == SAMPLES, 2:])
        table, has_footer = table[is_possible], STREAM_FOOTER in own[:, 0]
        index.streams.append(RecordedStream(stream_id, stream, spans, table, has_footer))
    if not index.streams:
        raise RecordingError("; ".join(["it holds no stream", *index.notes]))
    return index


def read_span(file: BinaryIO, start: int, end: int) -> bytes:
    """Read from one place to another."""
    file.seek(start)
    return file.read(end - start)


def _walk(file: BinaryIO, notes: list[str]) -> Integers:
    """List each chunk's tag, stream id, and the start and end of what follows the id."""
    size, place = file.seek(0, 2), len(MAGIC)
    found = [np.empty((0, 4), np.int64)]
    while place < size:
        block = np.frombuffer(read_span(file, place, place + BLOCK_BYTES), np.uint8)
        chunks, place, is_broken = _scan(block, place, size)
        found.append(chunks)
        if is_broken:
            if not any(read_span(file, place - 1, place + 8)):
                # A crash leaves zeros, which may begin in the chunk before and pass for samples.
                everything = np.concatenate(found)
                found = [everything[everything[:, 3] != place]]
            resume = _after_boundary(file, place, size)
            notes.append(f"bytes {place} to {resume} are damaged or cut short, and left out")
            place = resume
    return np.concatenate(found)


def _after_boundary(file: BinaryIO, place: int, size: int) -> int:
    for start in range(place, size, BLOCK_BYTES):
        at = read_span(file, start, start + BLOCK_BYTES + len(BOUNDARY)).find(BOUNDARY)
        if at >= 0:
            return start + at + len(BOUNDARY)
    return size


@kernel
def read_integer(data: NDArray[np.uint8], at: int, width: int) -> int:
    """Read a little-endian integer; -1 if the data ends first."""
    if at + width > len(data):
        return -1
    value = 0
    for place in range(width):
        value |= int(np.int64(data[at + place])) << (8 * place)
    return value


@kernel
def _scan(block: NDArray[np.uint8], origin: int, size: int) -> tuple[Integers, int, bool]:
    """List the chunks that begin in a block. Also give the next place, and if it is broken."""
    chunks = np.empty((len(block) // 8 + 1, 4), np.int64)
    count = at = 0
    is_broken = False
    while at < len(block) and (at + _LONGEST_PREFIX <= len(block) or origin + len(block) == size):
        width = read_integer(block, at, 1)
        length = read_integer(block, at + 1, width) if width in (1, 4, 8) else -1
        body = at + 1 + width
        if not 2 <= length <= size - origin - body:
            is_broken = True
            break
        tag = read_integer(block, body, 2)
        if FILE_HEADER <= tag <= STREAM_FOOTER and tag != BOUNDARY_MARK and length >= 6:
            id_bytes = 0 if tag == FILE_HEADER else 4
            chunks[count, 0], chunks[count, 1] = tag, read_integer(block, body + 2, id_bytes)
            chunks[count, 2] = origin + body + 2 + id_bytes
            chunks[count, 3] = origin + body + length
            count += 1
        at = body + length
    return chunks[:count].copy(), origin + at, is_broken
