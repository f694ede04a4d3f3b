"""BITalino (r)evolution, over classic Bluetooth or USB."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from hsdrivers.errors import DriverError
from hsdrivers.framer import Framer, Frames
from hsdrivers.sensor import SILENCE_S, Feed, Samples
from hsdrivers.serial_port import Port
from hsdrivers.serial_sensor import Board, numbered
from hsdrivers.stamper import Counter, Counts
from hsdrivers.stream import Column

PORTS = 6
RATES_HZ = (1, 10, 100, 1000)
FRAME_BYTES = {1: 3, 2: 4, 3: 6, 4: 7, 5: 8, 6: 8}
SHIFTS = np.array([42, 32, 22, 12, 6, 0])
BITS = np.array([10, 10, 10, 10, 6, 6])
"""By position among the enabled ports, not by port."""
SENSORS = {
    "ecg": ("mV", 3300 / 1100, 0.5),
    "emg": ("mV", 3300 / 1009, 0.5),
    "eeg": ("uV", 3.3e6 / 40_000, 0.5),
    "eda": ("uS", 3.3 / 0.132, 0.0),
    "rsp": ("%", 100.0, 0.5),
}
"""The unit, the span of the converter in it, and where in that span zero lies."""
UNSCALED = ("raw", 1024.0, 0.0)


def _remainder(polynomial: int) -> int:
    while polynomial > 15:
        polynomial ^= 0x13 << polynomial.bit_length() - 5
    return polynomial


# The CRC is linear, so it is the XOR of what each byte would give alone in its place.
_CRC = np.array([[_remainder(byte << 8 * at) for byte in range(256)] for at in range(7, -1, -1)])
_CRC[-1] = _CRC[-1, np.arange(256) & 0xF0]


def checksums(frames: Frames) -> Counts:
    """Give the CRC that belongs in the last four bits of each frame."""
    crc: Counts = np.bitwise_xor.reduce(_CRC[np.arange(-frames.shape[1], 0), frames], axis=1)
    return crc


def inspect(frames: Frames) -> tuple[NDArray[np.bool_], Counts]:
    """Check the CRC, and give the sequence numbers."""
    last = frames[:, -1].astype(np.int64)
    return checksums(frames) == last & 15, last >> 4


def unpack(frames: Frames, ports: int) -> tuple[Counts, Counts]:
    """Give the converter counts of the enabled ports, and the pins I1, I2, O1 and O2."""
    padded = np.zeros((len(frames), 8), np.uint8)
    padded[:, -frames.shape[1] :] = frames
    words = padded.view("<i8")
    return words >> SHIFTS[:ports] & (1 << BITS[:ports]) - 1, words >> [55, 54, 53, 52] & 1


class BitalinoParser:
    """Gives a column for each port up to the last one wired. Those not enabled are NaN."""

    def __init__(self, ports: list[int], columns: tuple[Column, ...], rate_hz: int) -> None:
        self.ports = ports
        counter = Counter(1 / rate_hz, 16)
        self.feed = Feed("Biosignals", columns, rate_hz, counter, SILENCE_S + 4 / rate_hz)
        self.framer = Framer(FRAME_BYTES[len(ports)], counter, inspect, has_header=False)
        _, spans, zeros = zip(
            *[SENSORS.get(columns[port].type.lower(), UNSCALED) for port in ports], strict=True
        )
        self.steps = np.array(spans) / 2 ** BITS[: len(ports)]
        self.zeros = np.multiply(spans, zeros)

    def parse(self, data: bytes) -> Iterator[Samples]:
        """Take the next bytes."""
        width = len(self.feed.columns)
        for counts, frames in self.framer.feed(data):
            analog, pins = unpack(frames, len(self.ports))
            values = np.full((len(frames), width), np.nan)
            values[:, self.ports] = analog * self.steps - self.zeros
            if width > PORTS:
                values[:, PORTS:] = pins[:, : width - PORTS]
            yield Samples(self.feed, values, counts)


@dataclass(frozen=True, kw_only=True)
class Bitalino(Board):
    """Columns 0 to 5 are the ports A1 to A6, then come the digital inputs I1 and I2."""

    model: ClassVar[str] = "BITalino"
    stop_command: ClassVar[bytes] = b"\xff"  # Unlike 00, it changes nothing in an idle board.

    rate_hz: Literal[10, 100, 1000] = 1000

    @property
    def inputs(self) -> Sequence[str]:
        """Give the labels printed on the board."""
        return [*numbered("A", 1, PORTS), "I1", "I2"]

    @property
    def ports(self) -> list[int]:
        """List the ports to enable: only those wired, since just four get ten bits."""
        return sorted(column for column in self.kinds if column < PORTS) or list(range(PORTS))

    def wired(self, kinds: Mapping[int | str, str]) -> Self:
        """Refuse what would give wrong numbers."""
        board = super().wired(kinds)
        if unknown := {"rr", "temp"} & set(kinds.values()):
            raise ValueError(f"there is no conversion from a BITalino's counts to {min(unknown)}")
        if any(board.kinds.get(port) == "eda" for port in board.ports[4:]):
            raise ValueError(
                "the fifth and sixth ports in use have six bits, too few for eda; move its plug "
                "to one of A1 to A4"
            )
        return board

    def parser(self) -> BitalinoParser:
        """Make the parser for this wiring."""
        kinds = [self.kinds.get(at, "") for at in range(max([*self.kinds, *self.ports]) + 1)]
        columns = self.columns([SENSORS.get(kind, UNSCALED)[0] for kind in kinds])
        return BitalinoParser(self.ports, columns, self.rate_hz)

    def start(self, port: Port) -> BitalinoParser:
        """Stop a board left streaming, check what it is, and start it."""
        port.write(self.stop_command)
        port.drain()
        port.write(b"\x07")
        if not port.expect(rb"BITalino[^\n]*\n", 1.0):
            raise DriverError(f"no BITalino answers at {port.path}; is it switched on?")
        port.write(bytes([RATES_HZ.index(self.rate_hz) << 6 | 3]))
        port.drain(0.05)  # The firmware takes one command at a time.
        port.write(bytes([sum(4 << number for number in self.ports) | 1]))
        return self.parser()
