"""Decoding one stream's samples, a bounded batch at a time."""

import io
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsdaemon.dsp.kernel import Floats, inlined, kernel
from hsdaemon.recording.xdf_index import (
    BLOCK_BYTES,
    Integers,
    RecordedStream,
    read_integer,
    read_span,
)

NUMBER_TYPES = {
    "int8": "<i1",
    "int16": "<i2",
    "int32": "<i4",
    "int64": "<i8",
    "float32": "<f4",
    "double64": "<f8",
}
SEEK_BYTES = 1 << 15
"""Reading through this much of other streams costs as much as one more read."""
LEAST_CHUNKS = 64


class Batch(NamedTuple):
    """Samples as recorded, each with the place in the file of its chunk."""

    stamps: Floats
    values: NDArray[Any]
    places: Integers


def read_batches(file: BinaryIO, recorded: RecordedStream, notes: list[str]) -> Iterator[Batch]:
    """Give a stream's samples in their recorded order. A chunk that does not add up is left out."""
    stream, spans = recorded.stream, recorded.spans
    if stream.format not in (*NUMBER_TYPES, "string"):
        notes.append(f"stream {stream.name!r} has the unknown format {stream.format!r}")
        return
    period_s = 1 / stream.rate_hz if stream.rate_hz else 0.0
    columns = len(stream.columns)
    last_stamp, damaged = 0.0, 0
    for lot in _lots(spans):
        data, own = _gather(file, lot)
        if stream.format == "string":
            stamps, values, counts = _decode_text(data, own, columns, period_s, last_stamp)
        else:
            number = np.dtype(NUMBER_TYPES[stream.format])
            width = columns * number.itemsize
            stamps, raw, counts = _decode(
                np.frombuffer(data, np.uint8), own, width, period_s, last_stamp
            )
            values = raw.view(number)
        damaged += int(np.sum(counts < 0))
        if len(stamps):
            last_stamp = stamps.item(-1)
            yield Batch(stamps, values, np.repeat(lot[:, 0], np.maximum(counts, 0)))
    if damaged:
        notes.append(f"{damaged} damaged chunks of stream {stream.name!r} are left out")


def _lots(spans: Integers) -> Iterator[Integers]:
    """Give the chunks of one block of the file at a time, or more where a block has few."""
    starts, sizes = spans[:, 0].copy(), np.cumsum(spans[:, 1] - spans[:, 0])
    first = 0
    while first < len(spans):
        in_block = int(starts.searchsorted(starts[first] + BLOCK_BYTES))
        fitting = int(sizes.searchsorted(sizes[first] + BLOCK_BYTES // 4))
        stop = max(in_block, min(first + LEAST_CHUNKS, fitting))
        yield spans[first:stop]
        first = stop


def _gather(file: BinaryIO, spans: Integers) -> tuple[bytes, Integers]:
    """Read chunks, and give their spans in what was read. Not every stream reads the whole file."""
    start, end = spans.item(0), spans.item(-1)
    if end - start <= SEEK_BYTES * len(spans):
        return read_span(file, start, end), spans - start
    data = b"".join([read_span(file, *span) for span in spans.tolist()])
    ends = np.cumsum(spans[:, 1] - spans[:, 0])
    return data, spans + (ends - spans[:, 1])[:, None]


@inlined
def _copy(
    source: NDArray[np.uint8], at: int, target: NDArray[np.uint8], to: int, size: int
) -> None:
    # Unsigned, since Numba otherwise tests each index for being negative.
    for place in range(size):
        target[np.uint64(to + place)] = source[np.uint64(at + place)]


@kernel
def _decode(
    data: NDArray[np.uint8], spans: Integers, width: int, period_s: float, stamp: float
) -> tuple[Floats, NDArray[np.uint8], Integers]:
    """Give stamps, each sample's bytes, and each chunk's count, or -1 for a damaged one."""
    most = 0
    for chunk in range(len(spans)):
        most += (spans[chunk, 1] - spans[chunk, 0]) // (1 + width)
    stamps, raw = np.empty(most), np.empty((most, width), np.uint8)
    stamp_bytes, raw_bytes = stamps.view(np.uint8), raw.reshape(-1)
    counts = np.empty(len(spans), np.int64)
    done = 0
    for chunk in range(len(spans)):
        at, end = spans[chunk, 0], spans[chunk, 1]
        count_width = read_integer(data, at, 1)
        count = read_integer(data, at + 1, count_width) if count_width in (1, 4, 8) else -1
        at += 1 + count_width
        row = done
        while (
            row - done < count and at < end and data[at] in (0, 8) and at + data[at] + width < end
        ):
            if data[at]:
                _copy(data, at + 1, stamp_bytes, 8 * row, 8)
            else:
                stamps[row] = (stamps[row - 1] if row else stamp) + period_s
            at += 1 + data[at]
            _copy(data, at, raw_bytes, width * row, width)
            at, row = at + width, row + 1
        is_whole = row - done == count and at == end
        counts[chunk], done = (count, row) if is_whole else (-1, done)
    return stamps[:done], raw[:done], counts


def _decode_text(
    data: bytes, spans: Integers, columns: int, period_s: float, stamp: float
) -> tuple[Floats, NDArray[Any], Integers]:
    stamps: list[float] = []
    rows: list[list[str]] = []
    counts = []
    for start, end in spans.tolist():
        chunk, before = io.BytesIO(data[start:end]), len(rows)
        try:
            for _ in range(_read_length(chunk)):
                stamp = (
                    struct.unpack("<d", chunk.read(8))[0] if chunk.read(1)[0] else stamp + period_s
                )
                stamps.append(stamp)
                rows.append(
                    [
                        chunk.read(_read_length(chunk)).decode(errors="replace")
                        for _ in range(columns)
                    ]
                )
            counts.append(len(rows) - before)
        except struct.error, IndexError, KeyError, OverflowError:
            del stamps[before:], rows[before:]
            counts.append(-1)
    return np.array(stamps), np.array(rows, object), np.array(counts)


def _read_length(chunk: io.BytesIO) -> int:
    width = chunk.read(1)[0]
    length: int = struct.unpack({1: "<B", 4: "<I", 8: "<Q"}[width], chunk.read(width))[0]
    return length
