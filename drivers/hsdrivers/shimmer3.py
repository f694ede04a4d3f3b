"""Shimmer3 GSR+ with LogAndStream firmware, over classic Bluetooth."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsdrivers.errors import DriverError
from hsdrivers.framer import Framer, Frames, whole_numbers
from hsdrivers.sensor import Feed, Reading, Samples
from hsdrivers.serial_port import Port
from hsdrivers.serial_sensor import SerialSensor
from hsdrivers.stamper import Counter, Counts, Floats
from hsdrivers.stream import Column, Vitals

TICK_HZ = 32_768
PPG, GSR = 0x12, 0x1C
COLUMNS = {PPG: Column("PPG", "mV"), GSR: Column("GSR", "uS")}
MV_PER_COUNT = 3000 / 4095
FEEDBACK_OHMS = np.array([40.2e3, 287e3, 1e6, 3.3e6])
SETTLING_TICKS = TICK_HZ // 10
"""After a change of range the firmware repeats the old value for 80 ms, and then it steps."""
SHIMMER3, LOG_AND_STREAM = 3, 3

_STATUS = b"\x8a\x71"


class Inquiry(NamedTuple):
    """What the device says that it will send."""

    period_ticks: int
    channels: bytes

    @classmethod
    def decode(cls, reply: bytes) -> Inquiry:
        """Read a whole reply, from its type byte on."""
        return cls(int.from_bytes(reply[1:3], "little"), reply[9 : 9 + reply[7]])


def firmware(reply: bytes) -> tuple[int, int, int, int]:
    """Give the firmware's kind and its major, minor and patch numbers."""
    return struct.unpack("<xHHBB", reply)


def inspect(frames: Frames) -> tuple[NDArray[np.bool_], Counts]:
    """Check the type byte, and give the timestamps."""
    return frames[:, 0] == 0, whole_numbers(frames[:, 1:4], 3, order="<", signed=False)[:, 0]


def microsiemens(words: Counts) -> Floats:
    """Convert GSR words, each by its own range. An open circuit conducts nothing."""
    gain = (words & 0xFFF) * MV_PER_COUNT / 500 - 1
    conductance: Floats = np.maximum(gain, 0.0) * 1e6 / FEEDBACK_OHMS[words >> 14]
    return conductance


class Shimmer3Parser:
    """Gives PPG and GSR, in that order. GSR is NaN while it settles in a new range."""

    def __init__(self, inquiry: Inquiry) -> None:
        ticks, channels = inquiry
        self.places = {
            channel: channels.index(channel) for channel in COLUMNS if channel in channels
        }
        counter = Counter(1 / TICK_HZ, 1 << 24, ticks)
        columns = tuple(COLUMNS[channel] for channel in self.places)
        self.feed = Feed("Biosignals", columns, TICK_HZ / ticks, counter)
        notices = _STATUS, b"\xff" + _STATUS
        self.framer = Framer(4 + 2 * len(channels), counter, inspect, notices=notices)
        self.settling_samples = SETTLING_TICKS // ticks + 1
        self.range: int | None = None
        self.unsettled = 0
        """How many of the next samples are still settling."""

    def parse(self, data: bytes) -> Iterator[Reading]:
        """Take the next bytes."""
        for counts, frames in self.framer.feed(data):
            words = whole_numbers(frames[:, 4:], 2, order="<", signed=False)
            values = words[:, list(self.places.values())].astype(np.float64) * MV_PER_COUNT
            if GSR in self.places:
                gsr = words[:, self.places[GSR]]
                values[:, -1] = microsiemens(gsr)
                yield Vitals(has_contact=values.item(-1) > 0)
                self._blank_changes(gsr >> 14, values[:, -1])
            yield Samples(self.feed, values, counts)

    def _blank_changes(self, ranges: Counts, conductance: Floats) -> None:
        conductance[: self.unsettled] = np.nan
        end = self.unsettled
        for at, gain in enumerate(ranges.tolist()):
            if self.range not in (gain, None):
                end = at + self.settling_samples
                conductance[at:end] = np.nan
            self.range = gain
        self.unsettled = max(end - len(ranges), 0)


@dataclass(frozen=True, kw_only=True)
class Shimmer3(SerialSensor):
    """Skin conductance, and the pulse from the optical probe."""

    model: ClassVar[str] = "Shimmer3"
    stop_command: ClassVar[bytes] = b"\x20"

    rate_hz: float = 128.0
    """The device takes the nearest 32768 / n."""
    ppg: bool = True
    """False if no optical probe is plugged in."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 10 <= self.rate_hz <= 1024:
            raise ValueError(f"rate_hz should be from 10 to 1024, not {self.rate_hz:g}")

    def start(self, port: Port) -> Shimmer3Parser:
        """Stop the device, check what it is, set it up and start it."""
        port.write(self.stop_command)
        port.drain()
        if firmware(_ask(port, b"\x2e", rb"\x2f.{6}"))[0] != LOG_AND_STREAM:
            raise DriverError("the Shimmer has other firmware; install LogAndStream with Consensys")
        if (hardware := _ask(port, b"\x3f", rb"\x25.")[1]) != SHIMMER3:
            raise DriverError(f"this Shimmer has hardware version {hardware}; only 3 is supported")
        _ask(port, struct.pack("<BH", 0x05, round(TICK_HZ / self.rate_hz)))
        _ask(port, bytes([0x08, 0x04, self.ppg, 0x00]))
        _ask(port, b"\x21\x04")  # Automatic range.
        _ask(port, bytes([0x5E, self.ppg]))  # Power for the probe.
        # The channel count, then the buffer size and an id for each channel.
        inquiry = Inquiry.decode(_ask(port, b"\x01", rb"\x02.{6}(?:\x01..|\x02...|[^\x01\x02])"))
        if not inquiry.period_ticks or GSR not in inquiry.channels:
            raise DriverError("the Shimmer does not offer skin conductance; is it a GSR+ unit?")
        _ask(port, b"\x07")
        return Shimmer3Parser(inquiry)


def _ask(port: Port, command: bytes, reply: bytes = b"") -> bytes:
    port.write(command)
    found = port.expect(rb"\A\xfe|\xff(?!\x8a\x71)(%b)" % reply, 1.0)
    if found is None:
        raise DriverError(f"no Shimmer3 answers at {port.path}; is it on and out of its dock?")
    if found[1] is None:
        raise DriverError(f"the Shimmer refused the command {command.hex(' ')}; is it logging?")
    return found[1]
