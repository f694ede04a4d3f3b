"""Decoding one stream's samples, a bounded batch at a time."""

import io
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsdaemon.dsp.kernel import Floats, kernel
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
    starts = spans[:, 0].copy()
    first, last_stamp, damaged = 0, 0.0, 0
    while first < len(spans):
        origin = starts.item(first)
        stop = int(np.searchsorted(starts, origin + BLOCK_BYTES))
        data, own = read_span(file, origin, spans.item(stop - 1, 1)), spans[first:stop] - origin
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
            yield Batch(stamps, values, np.repeat(starts[first:stop], np.maximum(counts, 0)))
        first = stop
    if damaged:
        notes.append(f"{damaged} damaged chunks of stream {stream.name!r} are left out")


@kernel
def _decode(
    data: NDArray[np.uint8], spans: Integers, width: int, period_s: float, stamp: float
) -> tuple[Floats, NDArray[np.uint8], Integers]:
    """Give stamps, each sample's bytes, and each chunk's count, or -1 for a damaged one."""
    most = 0
    for chunk in range(len(spans)):
        most += (spans[chunk, 1] - spans[chunk, 0]) // (1 + width)
    stamps, raw = np.empty(most), np.empty((most, width), np.uint8)
    stamp_bytes, counts = stamps.view(np.uint8), np.empty(len(spans), np.int64)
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
                for place in range(8):
                    stamp_bytes[8 * row + place] = data[at + 1 + place]
            else:
                stamps[row] = (stamps[row - 1] if row else stamp) + period_s
            at += 1 + data[at]
            for place in range(width):
                raw[row, place] = data[at + place]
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
        except (struct.error, IndexError, KeyError, OverflowError):
            del stamps[before:], rows[before:]
            counts.append(-1)
    return np.array(stamps), np.array(rows, object), np.array(counts)


def _read_length(chunk: io.BytesIO) -> int:
    width = chunk.read(1)[0]
    length: int = struct.unpack({1: "<B", 4: "<I", 8: "<Q"}[width], chunk.read(width))[0]
    return length
