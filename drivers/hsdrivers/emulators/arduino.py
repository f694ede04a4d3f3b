"""Arduinos, with Chords firmware or with a sketch that prints lines."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hsdrivers.chords import BOARDS
from hsdrivers.emulators.firmware import Firmware, convert, octets
from hsdrivers.emulators.waves import Wave
from hsdrivers.stamper import Counts

_SPANS = {"ecg": 6.0, "emg": 1.0, "eeg": 400.0, "eda": 25.0, "rsp": 2.5, "ppg": 2.5}
"""How much of each kind, in its unit, fills the converter behind a typical amplifier."""


class _Arduino(Firmware):
    inputs = 16

    def counts(self, numbers: Counts, bits: int) -> Counts:
        shares = self.sample(numbers)
        for place, wave in enumerate(self.waves):
            shares[:, place] = shares[:, place] / _SPANS[wave.kind] + 0.5 * (wave.kind != "eda")
        return convert(shares, bits)


class ChordsFirmware(_Arduino):
    """Answers at once, where a real board takes a second."""

    driver = "chords"

    def __init__(self, waves: Sequence[Wave], board: str = "UNO-R4") -> None:
        self.board, self.layout = board, BOARDS[board]
        super().__init__(waves[: self.layout.channels], self.layout.rate_hz)
        self.unfinished = b""

    def hear(self, data: bytes) -> bytes:
        """Stop at any byte, as the R4 does, and obey each whole line."""
        self.is_streaming = False
        *lines, rest = (self.unfinished + data).split(b"\n")
        self.unfinished, commands = rest[-16:], [line.strip() for line in lines]
        if commands[-1:] == [b"START"]:
            self.begin()
        return f"{self.board}\r\n".encode() * commands.count(b"WHORU")

    def frames(self, numbers: Counts) -> bytes:
        """Send every input."""
        counts = self.counts(numbers, self.layout.bits)[:, : self.layout.channels]
        frames = np.ones((len(numbers), 4 + 2 * self.layout.channels), np.uint8)
        frames[:, :2], frames[:, 2] = (0xC7, 0x7C), numbers % 256
        frames[:, 3:-1] = octets(counts, 2, ">")
        return frames.tobytes()


class LinesFirmware(_Arduino):
    """Prints from the moment that it has power."""

    driver = "lines"

    def __init__(self, waves: Sequence[Wave], rate_hz: float = 250) -> None:
        super().__init__(waves, rate_hz)
        self.begin()

    def hear(self, data: bytes) -> bytes:
        """Ignore the host."""
        return b""

    def frames(self, numbers: Counts) -> bytes:
        """Print the wired inputs."""
        rows: list[Any] = self.counts(numbers, 10)[:, : len(self.waves)].tolist()
        return "".join(",".join(map(str, row)) + "\r\n" for row in rows).encode()
