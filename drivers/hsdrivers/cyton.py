"""OpenBCI Cyton, with or without a Daisy, through its USB dongle."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from hsdrivers.errors import DriverError
from hsdrivers.framer import Framer, Frames, whole_numbers
from hsdrivers.sensor import Feed, Samples
from hsdrivers.serial_port import Port
from hsdrivers.serial_sensor import Board, numbered
from hsdrivers.stamper import Counter, Counts, Floats
from hsdrivers.stream import Column

RATE_HZ = 250
FRAME_BYTES = 33
UV_PER_COUNT = 4.5e6 / 24 / (2**23 - 1)
"""At the default gain, which the driver restores."""
G_PER_COUNT = 0.000125
ACCELEROMETER = tuple(Column(f"ACC_{axis}", "g") for axis in "XYZ")

_PACKETS = Counter(1 / RATE_HZ, 256)


def inspect(frames: Frames) -> tuple[NDArray[np.bool_], Counts]:
    """Check header and footer, and give the counters."""
    return (frames[:, 0] == 0xA0) & (frames[:, -1] >> 4 == 0xC), frames[:, 1].astype(np.int64)


def microvolts(frames: Frames) -> Floats:
    """Give the eight inputs."""
    return (
        whole_numbers(frames[:, 2:26], 3, order=">", signed=True).astype(np.float64) * UV_PER_COUNT
    )


def acceleration(frames: Frames) -> Floats:
    """Give x, y and z in g; NaN where a frame brings no new reading."""
    counts = whole_numbers(frames[:, 26:32], 2, order=">", signed=True)
    is_new = (frames[:, -1] == 0xC0) & counts.any(axis=1)
    return np.where(is_new[:, None], counts * G_PER_COUNT, np.nan)


class CytonParser:
    """Gives 8 or 16 inputs, then if asked the newest reading of the accelerometer."""

    def __init__(self, inputs: tuple[Column, ...], *, with_acceleration: bool = False) -> None:
        self.has_daisy, self.with_acceleration = len(inputs) == 16, with_acceleration
        stride = len(inputs) // 8
        columns = inputs + (ACCELEROMETER if with_acceleration else ())
        self.feed = Feed("EXG", columns, RATE_HZ / stride, _PACKETS._replace(stride=stride))
        self.framer = Framer(FRAME_BYTES, _PACKETS, inspect)
        self.tilt = np.full((1, 3), np.nan)
        self.half: tuple[Counts, Floats] | None = None
        """A Daisy's packet that waits for its partner."""
        self.is_first = True

    def parse(self, data: bytes) -> Iterator[Samples]:
        """Take the next bytes."""
        for counts, frames in self.framer.feed(data):
            values = microvolts(frames)
            if self.with_acceleration:
                values = np.hstack((values, self._hold(acceleration(frames))))
            if self.has_daisy:
                counts, values = self._pair(counts, values)
            yield Samples(self.feed, values, counts)

    def _hold(self, readings: Floats) -> Floats:
        readings = np.concatenate((self.tilt, readings))
        newest = np.maximum.accumulate(np.arange(len(readings)) * ~np.isnan(readings[:, 0]))
        self.tilt = readings[newest[-1:]]
        return readings[newest[1:]]

    def _pair(self, counts: Counts, values: Floats) -> tuple[Counts, Floats]:
        """Join each even packet, inputs 9 to 16, to the odd one after it."""
        if self.half and (counts.item(0) - self.half[0].item(0)) % 256 == 1:
            counts = np.concatenate((counts[:1] - 1, counts))
            values = np.concatenate((self.half[1], values))
        # The packet that opens a stream holds nothing.
        start = int(counts.item(0) % 2 or self.is_first)
        counts, values, self.is_first = counts[start:], values[start:], False
        if len(counts) and counts.item(0) % 2:
            counts, values = counts[1:], values[1:]
        self.half = (counts[-1:], values[-1:]) if len(counts) % 2 else None
        daisy, board = values[:-1:2], values[1::2]
        return counts[1::2], np.hstack((board[:, :8], daisy[:, :8], board[:, 8:]))


@dataclass(frozen=True, kw_only=True)
class Cyton(Board):
    """Columns 0 to 7 are the inputs, or 0 to 15 with a Daisy, which is found by itself."""

    model: ClassVar[str] = "Cyton"
    stop_command: ClassVar[bytes] = b"s"

    labels: tuple[str, ...] = ()
    """For the first inputs, such as electrode names. The others are CH1 to CH16."""

    @property
    def inputs(self) -> Sequence[str]:
        """Give the labels of a board with a Daisy."""
        return [*numbered("CH", 1, 16, self.labels), *[c.label for c in ACCELEROMETER]]

    def parser(self, *, has_daisy: bool) -> CytonParser:
        """Make the parser for this wiring."""
        inputs = self.columns(["uV"] * (16 if has_daisy else 8))
        return CytonParser(inputs, with_acceleration="acc" in self.kinds.values())

    def start(self, port: Port) -> CytonParser:
        """Stop the board, reset it, restore its default gains and start it."""
        port.write(self.stop_command)
        port.drain()
        banner = _ask(port, b"v")
        if b"OpenBCI" not in banner:
            raise DriverError(f"the device at {port.path} is no Cyton")
        _ask(port, b"d")
        port.write(b"b")
        return self.parser(has_daisy=b"On Daisy" in banner)


def _ask(port: Port, command: bytes) -> bytes:
    port.write(command)
    reply = port.expect(rb"\A.*?\$\$\$", 2.5)
    if reply is None:
        raise DriverError(f"no Cyton answers at {port.path}; is the dongle's switch at GPIO6?")
    if b"Failure" in reply[0]:
        raise DriverError("the Cyton's dongle answers, but the board is off or on another channel")
    return reply[0]
