"""EDF, EDF+ and BDF, through edfio."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import BinaryIO

import edfio
import numpy as np

from hsdaemon.config.file import Config
from hsdaemon.errors import RecordingError
from hsdaemon.recording.tracks import (
    Recording,
    Runs,
    Track,
    library_errors,
    marker_track,
    name_streams,
)
from hsdrivers.stream import Column, Stream

BLOCK_BYTES = 1 << 21
_DAY_S = 86400
_EXPECTED = "an EDF or BDF file"


@contextmanager
def open_edf(path: Path, config: Config) -> Iterator[Recording]:
    """Give a track for each sampling rate, and the annotations as markers."""
    with path.open("rb") as file:
        recording = Recording([], [], lambda: file.tell() / path.stat().st_size)
        with library_errors(_EXPECTED):
            records = _Records(file, recording.notes)
            signals = records.first.signals
            columns = [Column(s.label.strip(), s.physical_dimension.strip()) for s in signals]
            name = name_streams(path, columns)
            rates_hz = [signal.sampling_frequency for signal in signals]
            for rate_hz in dict.fromkeys(rates_hz):
                own = tuple(number for number, other in enumerate(rates_hz) if other == rate_hz)
                stream = Stream(name, "", rate_hz, tuple(columns[number] for number in own))
                recording.tracks.append(Track(stream, partial(_runs, records, own), numbers=own))
            markers = []
            for start_s, block in records.blocks() if records.first.reserved[3:4] == "+" else ():
                for onset_s, duration_s, text in block.annotations:
                    markers.append((start_s + onset_s, text))
                    if duration_s:
                        recording.ends[markers[-1]] = start_s + onset_s + duration_s
        recording.tracks += marker_track("annotations", markers)
        yield recording


def _runs(records: _Records, numbers: tuple[int, ...]) -> Runs:
    with library_errors(_EXPECTED):
        for start_s, block in records.blocks():
            signals = block.signals
            values = np.column_stack([signals[number].data for number in numbers])
            yield start_s + np.arange(len(values)) / signals[numbers[0]].sampling_frequency, values


class _Records:
    """Hands edfio a few records at a time, each lot under the file's header.

    Left to itself it would load a BDF file whole, and keep an EDF file's pages in memory.
    """

    def __init__(self, file: BinaryIO, notes: list[str]) -> None:
        self.file = file
        fixed = file.read(256)
        self.is_bdf = fixed.startswith(b"\xffBIOSEMI")
        if not (self.is_bdf or fixed.startswith(b"0  ")):
            raise RecordingError(f"it is not {_EXPECTED}")
        signals = int(fixed[252:])
        self.header = fixed + file.read(256 * signals)
        at = 256 + 216 * signals
        samples = sum(int(self.header[at + 8 * n : at + 8 * n + 8]) for n in range(signals))
        self.record_bytes = samples * (3 if self.is_bdf else 2)
        self.count = (file.seek(0, 2) - len(self.header)) // self.record_bytes
        if self.count < 1:
            raise RecordingError("it holds no samples")
        if self.count < (promised := int(fixed[236:244])):
            notes.append(f"it is cut short after {self.count} of its {promised} records")
        self.first = self._read(0, 1)

    def blocks(self) -> Iterator[tuple[float, edfio.Edf | edfio.Bdf]]:
        """Give unbroken lots of records, each with its start in seconds."""
        size = max(BLOCK_BYTES // self.record_bytes, 1)
        has_holes = self.first.reserved[3:5] == "+D"
        start_s, before = 0.0, self.first
        for first in range(0, self.count, size):
            stop = min(first + size, self.count)
            if not has_holes:
                yield first * self.first.data_record_duration, self._read(first, stop)
                continue
            for block in self._unbroken(first, stop):
                start_s += _seconds_between(before, block)
                before = block
                yield start_s, block

    def _unbroken(self, first: int, stop: int) -> Iterator[edfio.Edf | edfio.Bdf]:
        if (block := self._read(first, stop)).is_continuous:
            yield block
        else:
            yield from self._unbroken(first, (first + stop) // 2)
            yield from self._unbroken((first + stop) // 2, stop)

    def _read(self, first: int, stop: int) -> edfio.Edf | edfio.Bdf:
        self.file.seek(len(self.header) + first * self.record_bytes)
        header = self.header[:236] + b"%-8d" % (stop - first) + self.header[244:]
        content = header + self.file.read((stop - first) * self.record_bytes)
        read = edfio.read_bdf if self.is_bdf else edfio.read_edf
        return read(content, header_encoding="latin-1")


def _seconds_between(earlier: edfio.Edf | edfio.Bdf, later: edfio.Edf | edfio.Bdf) -> float:
    first, second = (datetime.combine(date.min, block.starttime) for block in (earlier, later))
    return (second - first).total_seconds() % _DAY_S
