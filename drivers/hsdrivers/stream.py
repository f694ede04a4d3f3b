"""What a driver delivers: streams, chunks of their samples, and news of their condition."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, tostring

import numpy as np
from numpy.typing import NDArray

MAX_COLUMNS = 4096
MAX_RATE_HZ = 400_000
OUTPUT_ID = "hsdaemon-output"
FRAME_COLUMNS = 16
"""An LSL stream of type Video with no more numbers than this tells of frames, and holds none."""

_ADDRESS = re.compile("([0-9a-f]{2}:){5}[0-9a-f]{2}", re.IGNORECASE)
_SOUND = re.compile("audio(raw)?|sound|mic(rophone)?", re.IGNORECASE)
_PICTURES = re.compile("video(raw|compressed)?", re.IGNORECASE)
_MARKER_TYPE = re.compile("(marker|event|trigger|stim)s?", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """One column of a stream, in the sender's own words. Any part may be empty."""

    label: str = ""
    unit: str = ""
    type: str = ""


@dataclass(frozen=True)
class Stream:
    """A sequence of samples that share one clock and one set of columns."""

    name: str
    type: str
    rate_hz: float
    """The nominal rate; 0 if samples come irregularly."""
    columns: tuple[Column, ...]
    format: str = "double64"
    """LSL's name for a type that holds every value exactly."""
    source_id: str = ""
    host: str = ""
    header: str = field(default="", compare=False, repr=False)
    """The sender's whole description as XML, if it has one. A recording keeps it."""

    @property
    def key(self) -> str:
        """Tell this stream from the others of its source, the same after a restart."""
        # OpenSignals gives the device's address as the type.
        return f"{self.name}/{'' if _ADDRESS.fullmatch(self.type) else self.type}"

    @property
    def is_output(self) -> bool:
        """Tell whether a daemon publishes it, so that reading it unasked could close a loop."""
        return self.source_id.startswith(OUTPUT_ID)

    @property
    def holds_markers(self) -> bool:
        """Tell whether the samples are labels of moments, and not measurements."""
        return self.format == "string" or _MARKER_TYPE.fullmatch(self.type) is not None

    @property
    def holds_media(self) -> bool:
        """Tell whether the samples are sound or pictures, which are private."""
        is_narrow = self.header and self.format != "string" and len(self.columns) <= FRAME_COLUMNS
        return bool(
            _SOUND.fullmatch(self.type) or (_PICTURES.fullmatch(self.type) and not is_narrow)
        )

    @property
    def is_regular(self) -> bool:
        """Tell whether samples are due at a steady rate."""
        return self.rate_hz > 0 and not self.holds_markers

    @classmethod
    def from_header(cls, header: Element) -> Stream:
        """Read the ``<info>`` element that LSL and XDF share.

        Raises:
            ValueError: The number of columns or the rate is missing or past the limits.
        """
        name = header.findtext("name", "")
        count = int(header.findtext("channel_count", ""))
        rate_hz = float(header.findtext("nominal_srate") or 0)
        if not (1 <= count <= MAX_COLUMNS and 0 <= rate_hz <= MAX_RATE_HZ):
            raise ValueError(
                f"stream {name!r} has {count} columns at {rate_hz:g} Hz; "
                f"the limits are {MAX_COLUMNS} columns and {MAX_RATE_HZ} Hz"
            )
        described = [
            Column(
                label=(entry.findtext("label") or entry.findtext("name", "")).strip(),
                unit=entry.findtext("unit", "").strip(),
                type=entry.findtext("type", "").strip(),
            )
            for entry in header.iterfind("desc/channels/channel")
        ][:count]
        return cls(
            name=name,
            type=header.findtext("type", ""),
            rate_hz=rate_hz,
            columns=(*described, *[Column()] * (count - len(described))),
            format=header.findtext("channel_format", ""),
            source_id=header.findtext("source_id", ""),
            host=header.findtext("hostname", ""),
            header=tostring(header, encoding="unicode"),
        )


class Chunk(NamedTuple):
    """One or more consecutive samples of a stream. Its arrays belong to the receiver.

    Lost samples are a hole in the stamps. Stamps may jitter; the engine evens them out.
    """

    stream: str
    """The stream's key."""
    stamps: NDArray[np.float64]
    """Seconds on the sender's clock, shape (samples,)."""
    values: NDArray[Any]
    """As sent, shape (samples, columns). Text has dtype ``object``."""
    offset_s: float = 0.0
    """Added to a stamp, gives the time on this machine's LSL clock."""


class Link(StrEnum):
    """How a source is doing."""

    WAITING = "waiting"
    STREAMING = "streaming"
    SILENT = "silent"
    FAILED = "failed"


class Condition(NamedTuple):
    """A driver's news that it is without its device, with the reason and the remedy."""

    link: Link
    detail: str


class Vitals(NamedTuple):
    """What a device says of itself. None is unknown."""

    battery_pct: float | None = None
    has_contact: bool | None = None
