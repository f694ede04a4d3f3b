"""Boards that run Upside Down Labs' Chords firmware."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsdrivers.errors import DriverError
from hsdrivers.framer import Framer, Frames, whole_numbers
from hsdrivers.sensor import Feed, Samples
from hsdrivers.serial_port import Port
from hsdrivers.serial_sensor import Board, numbered
from hsdrivers.stamper import Counter, Counts
from hsdrivers.stream import Column

MOST_INPUTS = 16
REPLY_S = 1.5
"""The sketches answer only once the line has been quiet for a second."""


class Layout(NamedTuple):
    """What a board sends."""

    rate_hz: int
    channels: int
    bits: int


BOARDS = {
    **dict.fromkeys(("UNO-R3", "UNO-CLONE", "GENUINO-UNO"), Layout(250, 6, 10)),
    **dict.fromkeys(("NANO-CLASSIC", "NANO-CLONE"), Layout(250, 8, 10)),
    **dict.fromkeys(("MEGA-2560-R3", "MEGA-2560-CLONE"), Layout(250, 16, 10)),
    **dict.fromkeys(("RPI-PICO-RP2040", "NPG-LITE"), Layout(500, 3, 12)),
    "UNO-R4": Layout(500, 6, 14),
    "GIGA-R1": Layout(500, 6, 16),
    "STM32F4-BLACK-PILL": Layout(500, 8, 12),
    "STM32G4-CORE-BOARD": Layout(500, 16, 12),
}


def inspect(frames: Frames) -> tuple[NDArray[np.bool_], Counts]:
    """Check the sync pair and the end byte, and give the counters."""
    is_valid = (frames[:, 0] == 0xC7) & (frames[:, 1] == 0x7C) & (frames[:, -1] == 1)
    return is_valid, frames[:, 2].astype(np.int64)


def unpack(frames: Frames) -> Counts:
    """Give the converter counts."""
    return whole_numbers(frames[:, 3:-1], 2, order=">", signed=False)


class ChordsParser:
    """Gives converter counts, since the gain of whatever is wired in is unknown."""

    def __init__(self, columns: tuple[Column, ...], rate_hz: int) -> None:
        counter = Counter(1 / rate_hz, 256)
        self.feed = Feed("Biosignals", columns, rate_hz, counter)
        self.framer = Framer(4 + 2 * len(columns), counter, inspect)

    def parse(self, data: bytes) -> Iterator[Samples]:
        """Take the next bytes."""
        for counts, frames in self.framer.feed(data):
            yield Samples(self.feed, unpack(frames).astype(np.float64), counts)


@dataclass(frozen=True, kw_only=True)
class Chords(Board):
    """Column 0 is the pin A0, and so on."""

    model: ClassVar[str] = "Chords"
    stop_command: ClassVar[bytes] = b"STOP\n"

    baud: int = 230_400
    labels: tuple[str, ...] = ()
    """For the first inputs, such as electrode names."""
    channels: int | None = None
    """With ``rate_hz``, for a board whose name is not known here."""
    rate_hz: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.channels is not None and not 1 <= self.channels <= MOST_INPUTS:
            raise ValueError(f"channels should be from 1 to {MOST_INPUTS}, not {self.channels}")
        if self.rate_hz is not None and not 10 <= self.rate_hz <= 10_000:
            raise ValueError(f"rate_hz should be from 10 to 10000, not {self.rate_hz}")

    @property
    def inputs(self) -> Sequence[str]:
        """Give the labels of the largest board."""
        return numbered("A", 0, self.channels or MOST_INPUTS, self.labels)

    def parser(self, board: str) -> ChordsParser:
        """Make the parser for a board of this name."""
        known = BOARDS.get(board, Layout(0, 0, 0))
        channels, rate_hz = self.channels or known.channels, self.rate_hz or known.rate_hz
        if not (channels and rate_hz):
            raise DriverError(f"the board {board!r} is not known here; set channels and rate_hz")
        return ChordsParser(self.columns(["raw"] * channels), rate_hz)

    def start(self, port: Port) -> ChordsParser:
        """Ask the board's name until it has booted, and start it."""
        if port.drain(longest_s=0.1):
            port.write(self.stop_command)
            port.drain(REPLY_S, 2 * REPLY_S)  # Two commands close together would merge.
        for _ in range(3):
            port.write(b"WHORU\n")
            # A name is one word, unlike the complaint about a garbled command.
            if reply := port.expect(rb"(?<![ A-Z0-9-])([A-Z][A-Z0-9-]{2,})\r?\n", REPLY_S):
                parser = self.parser(reply[1].decode())
                port.write(b"START\n")
                return parser
        other = 115_200 if self.baud == Chords.baud else Chords.baud
        raise DriverError(f"no Chords firmware answers at {port.path}; try baud = {other}")
