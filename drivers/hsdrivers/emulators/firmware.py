"""What a device does with the bytes that it gets, and which it sends. There is no I/O here."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from hsdrivers.emulators.waves import UNITS, Wave
from hsdrivers.stamper import Counts, Floats


class Firmware(ABC):
    """An emulated device, with one wave wired to each of its first inputs."""

    driver: ClassVar[str]
    inputs: ClassVar[int]
    carries: ClassVar[tuple[str, ...]] = tuple(UNITS)

    def __init__(self, waves: Sequence[Wave], rate_hz: float) -> None:
        self.waves = [wave for wave in waves if wave.kind in self.carries][: self.inputs]
        self.rate_hz = rate_hz
        self.starts = 0
        self.is_streaming = False

    @abstractmethod
    def hear(self, data: bytes) -> bytes:
        """Obey what the host has sent, and give the reply."""

    @abstractmethod
    def frames(self, numbers: Counts) -> bytes:
        """Give the frames with these numbers, counted from the start of the stream."""

    def signals(self) -> list[dict[str, Any]]:
        """Give the ``signals`` of a source that reads this device."""
        return [{"kind": wave.kind, "column": at} for at, wave in enumerate(self.waves)]

    def begin(self) -> None:
        """Start streaming from frame 0."""
        self.starts += 1
        self.is_streaming = True

    def sample(self, numbers: Counts) -> Floats:
        """Give every input, shape (frames, inputs). Those not wired are 0."""
        values = np.zeros((len(numbers), self.inputs))
        for place, wave in enumerate(self.waves):
            values[:, place] = wave.at(numbers / self.rate_hz)
        return values


def convert(shares: Floats, bits: int | NDArray[Any]) -> Counts:
    """Give what a converter makes of shares of its span."""
    counts: Counts = np.clip(np.rint(shares * 2**bits), 0, 2**bits - 1).astype(np.int64)
    return counts


def octets(numbers: Counts, size: int, order: str) -> NDArray[np.uint8]:
    """Write each row of integers as bytes, ``size`` for each, in ``order`` "<" or ">"."""
    shifts = (8 * np.arange(size))[:: 1 if order == "<" else -1]
    return (numbers[..., None] >> shifts).astype(np.uint8).reshape(len(numbers), -1)
