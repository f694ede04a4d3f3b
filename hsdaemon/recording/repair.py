"""Copying all that is whole in an XDF file into a new one, with the footers that it lacks."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedWriter
from pathlib import Path
from typing import BinaryIO, NamedTuple
from xml.etree.ElementTree import ParseError, fromstring

import numpy as np

from hsdaemon.errors import RecordingError
from hsdaemon.recording.names import create_within, numbered
from hsdaemon.recording.xdf import open_indexed
from hsdaemon.recording.xdf_chunks import BOUNDARY_CHUNK, StreamChunks, frame
from hsdaemon.recording.xdf_index import (
    BLOCK_BYTES,
    CLOCK_OFFSET,
    FILE_HEADER,
    MAGIC,
    SAMPLES,
    Index,
    Integers,
    RecordedStream,
    read_span,
)
from hsdaemon.recording.xdf_samples import read_batches

_PLAIN_HEADER = b'<?xml version="1.0"?><info><version>1.0</version></info>'


class Repair(NamedTuple):
    """What came of it."""

    path: Path
    samples: list[tuple[str, int]]
    """By the stream's name."""
    notes: list[str]


def repair(path: Path, out: Path | None = None) -> Repair:
    """Write the copy, by default beside the file. Neither it nor any other is changed."""
    if out and out.exists():
        raise RecordingError(f"{out} exists, and is never overwritten")
    target = (out or path.with_name(f"{path.stem}_repaired.xdf")).absolute()
    with open_indexed(path) as (file, index):
        streams = [StreamChunks(s.number, s.stream.format) for s in index.streams]
        try:
            target, raw = create_within(target.parent, numbered(target))
            with _removed_on_failure(target), BufferedWriter(raw) as copy:
                copy.writelines(_whole_chunks(file, index, streams))
                copy.flush()
                os.fsync(copy.fileno())
        except OSError as error:
            reason = f"{error.strerror}. Name another place with --out"
            raise RecordingError(f"cannot write {target}: {reason}") from None
    names = (recorded.stream.name for recorded in index.streams)
    return Repair(target, list(zip(names, (s.count for s in streams), strict=True)), index.notes)


@contextmanager
def _removed_on_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except BaseException:
        path.unlink()
        raise


def _whole_chunks(file: BinaryIO, index: Index, streams: list[StreamChunks]) -> Iterator[bytes]:
    """Keep the chunks' order, by which a recording is replayed, and their bytes."""
    yield MAGIC + frame(FILE_HEADER, index.header if _is_xml(index.header) else _PLAIN_HEADER)
    tables = []
    for recorded, chunks in zip(index.streams, streams, strict=True):
        yield chunks.header(recorded.stream.header)
        tables.append(_survey(file, recorded, chunks, index.notes))
    table, boundary_at = np.concatenate(tables), 0
    for row in table[np.argsort(table[:, 0])]:
        start, end, tag, number = row.tolist()
        if start >= boundary_at:
            boundary_at = start + BLOCK_BYTES // 16
            yield BOUNDARY_CHUNK
        yield frame(tag, struct.pack("<I", number), read_span(file, start, end))
    yield from (chunks.footer() for chunks in streams)


def _survey(
    file: BinaryIO, recorded: RecordedStream, chunks: StreamChunks, notes: list[str]
) -> Integers:
    """Tally a stream, and list its whole chunks: their start, end, tag and stream number."""
    whole = [np.empty(0, np.int64)]
    for stamps, _, places in read_batches(file, recorded, notes):
        chunks.tally(stamps)
        whole.append(np.unique(places))
    chunks.offsets += map(tuple, recorded.offsets[:, 1:].tolist())
    samples = recorded.spans[np.isin(recorded.spans[:, 0], np.concatenate(whole))]
    offsets = recorded.offsets[:, :1].astype(np.int64) + np.array([0, 16])
    return np.concatenate(
        [
            np.column_stack((spans, np.tile([tag, recorded.number], (len(spans), 1))))
            for tag, spans in ((SAMPLES, samples), (CLOCK_OFFSET, offsets))
        ]
    )


def _is_xml(text: bytes) -> bool:
    try:
        fromstring(text)
    except ParseError:
        return False
    return True
