"""Building the chunks of an XDF file."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsdaemon.dsp.kernel import Floats
from hsdaemon.recording.xdf_index import (
    BOUNDARY,
    BOUNDARY_MARK,
    CLOCK_OFFSET,
    SAMPLES,
    STREAM_FOOTER,
    STREAM_HEADER,
)
from hsdaemon.recording.xdf_samples import NUMBER_TYPES


def frame(tag: int, *parts: bytes) -> bytes:
    """Make one chunk of the parts."""
    return b"".join((struct.pack("<BIH", 4, 2 + sum(map(len, parts)), tag), *parts))


BOUNDARY_CHUNK = frame(BOUNDARY_MARK, BOUNDARY)


class StreamChunks:
    """Builds one stream's chunks, and keeps the count for its footer."""

    def __init__(self, number: int, value_format: str) -> None:
        self._id = struct.pack("<I", number)
        self._format = value_format
        self._first = self._last = 0.0
        self.count = 0
        self.offsets: list[tuple[float, float]] = []

    def header(self, xml: str) -> bytes:
        """Frame the stream's ``<info>`` element."""
        return frame(STREAM_HEADER, self._id, b'<?xml version="1.0"?>', xml.encode())

    def tally(self, stamps: Floats) -> None:
        """Count samples into the footer."""
        self._first = self._first if self.count else stamps.item(0)
        self._last, self.count = stamps.item(-1), self.count + len(stamps)

    def samples(self, stamps: Floats, values: NDArray[Any]) -> bytes:
        """Frame samples. Each has its own stamp, so that none depends on an earlier chunk."""
        self.tally(stamps)
        if self._format == "string":
            body = b"".join(map(_text_sample, stamps.tolist(), values.tolist(), strict=True))
        else:
            row = ("values", NUMBER_TYPES[self._format], values.shape[1:])
            rows = np.empty(len(stamps), [("stamp_bytes", "u1"), ("stamp", "<f8"), row])
            rows["stamp_bytes"], rows["stamp"], rows["values"] = 8, stamps, values
            body = rows.tobytes()
        return frame(SAMPLES, self._id, _length(len(stamps)), body)

    def offset(self, stamp: float, offset_s: float) -> bytes:
        """Frame what must be added to the stream's clock, as it read ``stamp``."""
        self.offsets.append((stamp, offset_s))
        return frame(CLOCK_OFFSET, self._id, struct.pack("<dd", stamp, offset_s))

    def footer(self) -> bytes:
        """Sum up what has been framed."""
        offsets = "".join(
            f"<offset><time>{stamp!r}</time><value>{offset_s!r}</value></offset>"
            for stamp, offset_s in self.offsets
        )
        xml = (
            f'<?xml version="1.0"?><info><first_timestamp>{self._first!r}</first_timestamp>'
            f"<last_timestamp>{self._last!r}</last_timestamp>"
            f"<sample_count>{self.count}</sample_count>"
            f"<clock_offsets>{offsets}</clock_offsets></info>"
        )
        return frame(STREAM_FOOTER, self._id, xml.encode())


def _text_sample(stamp: float, row: list[str]) -> bytes:
    texts = (text.encode(errors="replace") for text in row)
    return struct.pack("<Bd", 8, stamp) + b"".join(_length(len(text)) + text for text in texts)


def _length(number: int) -> bytes:
    return struct.pack("<BI", 4, number)
