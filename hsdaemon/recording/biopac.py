"""BIOPAC AcqKnowledge files, through bioread."""

import logging
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import bioread
import numpy as np
from numpy.typing import NDArray

from hsdaemon.config.file import Config
from hsdaemon.dsp.kernel import Floats
from hsdaemon.errors import RecordingError
from hsdaemon.recording.tracks import (
    Recording,
    Runs,
    Track,
    evenly_timed,
    library_errors,
    marker_track,
    name_streams,
)
from hsdrivers.stream import Column, Stream

BLOCK_SAMPLES = 1 << 15
_EXPECTED = "an AcqKnowledge file"


@contextmanager
def open_acq(path: Path, config: Config) -> Iterator[Recording]:
    """Give a track for each sampling rate, and the events as markers."""
    logging.getLogger("bioread").disabled = True  # It prints what it also raises.
    with library_errors(_EXPECTED):
        file = _File(path)
        channels = file.headers.channels
        # Older versions of AcqKnowledge write "microsiemen".
        columns = [Column(c.name.strip(), re.sub("siemen$", "siemens", c.units)) for c in channels]
        name, tracks = name_streams(path, columns), []
        shapes = [(channel.samples_per_second, channel.point_count) for channel in channels]
        for shape in dict.fromkeys(shapes):
            own = tuple(number for number, other in enumerate(shapes) if other == shape)
            stream = Stream(name, "", shape[0], tuple(columns[number] for number in own))
            tracks.append(Track(stream, partial(file.runs, own), numbers=own))
        length_s = max(count / rate_hz for rate_hz, count in shapes)
        # A file cut from a longer one keeps the events that fell outside it.
        events = [e for e in file.headers.event_markers or () if 0 <= e.time_index <= length_s]
        markers = [(event.time_index, event.text or event.type or "event") for event in events]
    yield Recording(tracks + marker_track("events", markers), [], lambda: file.share_read)


class _File:
    def __init__(self, path: Path) -> None:
        self.path, self.share_read = path, 0.0
        with path.open("rb") as file:
            self.headers = bioread.read_headers(file)
        if self.headers is None:
            raise RecordingError(f"it is not {_EXPECTED}")

    def runs(self, numbers: tuple[int, ...]) -> Runs:
        channels = [self.headers.channels[number] for number in numbers]
        scales = np.array([channel.raw_scale_factor for channel in channels], float)
        offsets = np.array([channel.raw_offset for channel in channels], float)
        rate_hz, count = channels[0].samples_per_second, channels[0].point_count
        with library_errors(_EXPECTED):
            if self.headers.is_compressed:
                blocks: Iterator[Any] = zip(*map(self._inflate, numbers), strict=True)
            else:
                blocks = self._stream(numbers)
            for times, raw in evenly_timed(map(np.column_stack, blocks), rate_hz):
                self.share_read = times.item(-1) * rate_hz / count
                yield times, raw * scales + offsets

    def _stream(self, numbers: tuple[int, ...]) -> Iterator[list[Floats]]:
        with self.path.open("rb") as file:
            for buffers in bioread.reader_for_streaming(file).stream(numbers):
                yield [buffers[number].buffer for number in numbers]

    def _inflate(self, number: int) -> Iterator[NDArray[Any]]:
        """Unpack a channel piecemeal; bioread can only do it whole."""
        channel, inflater = self.headers.channels[number], zlib.decompressobj()
        size, held = BLOCK_SAMPLES * channel.dtype.itemsize, b""
        with self.path.open("rb") as file:
            file.seek(self.headers.channel_compression_headers[number].compressed_data_offset)
            while not inflater.eof:
                if not (packed := inflater.unconsumed_tail or file.read(size)):
                    raise RecordingError(f"it is cut short in the channel {channel.name!r}")
                held += inflater.decompress(packed, size - len(held))
                if len(held) == size or inflater.eof:
                    yield np.frombuffer(held, channel.dtype)
                    held = b""
