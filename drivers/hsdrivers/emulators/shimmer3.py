"""A Shimmer3 GSR+ with LogAndStream 0.16."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from hsdrivers import shimmer3
from hsdrivers.emulators.firmware import Firmware, convert, octets
from hsdrivers.emulators.waves import Wave
from hsdrivers.stamper import Counts

_ARGUMENT_BYTES = {0x05: 2, 0x08: 3, 0x21: 1, 0x5E: 1, 0xA3: 1}
_FIRST_TICK = (1 << 24) - 10 * shimmer3.TICK_HZ
"""The clock wraps ten seconds in, so that a short trial meets it."""


class Shimmer3Firmware(Firmware):
    """Chooses the range of skin conductance by itself."""

    driver, inputs, carries = "shimmer3", 64, ("ppg", "eda")

    def __init__(self, waves: Sequence[Wave]) -> None:
        super().__init__(waves, 128)
        self.channels = [shimmer3.PPG, shimmer3.GSR]
        self.unfinished = b""

    @property
    def ticks(self) -> int:
        """Give the sampling period."""
        return round(shimmer3.TICK_HZ / self.rate_hz)

    def signals(self) -> list[dict[str, Any]]:
        """Declare nothing, since the driver knows what the device measures."""
        return []

    def hear(self, data: bytes) -> bytes:
        """Acknowledge each whole command."""
        data, reply = self.unfinished + data, b""
        while data and len(data) >= (end := 1 + _ARGUMENT_BYTES.get(data[0], 0)):
            reply, data = reply + b"\xff" + self._obey(data[0], data[1:end]), data[end:]
        self.unfinished = data
        return reply

    def frames(self, numbers: Counts) -> bytes:
        """Send the enabled channels. Without a wave the probe is dark and the circuit open."""
        times = numbers / self.rate_hz
        first = {wave.kind: wave.at(times) for wave in reversed(self.waves)}
        gains = 1 + first.get("eda", 0 * times)[:, None] * 1e-6 * shimmer3.FEEDBACK_OHMS
        levels = np.floor(gains * 500 / shimmer3.MV_PER_COUNT).astype(np.int64).clip(0, 4095)
        ranges = np.maximum((levels < 4000).sum(axis=1) - 1, 0)
        words = {
            shimmer3.PPG: convert(0.5 + 0.3 * first.get("ppg", 0 * times), 12),
            shimmer3.GSR: ranges << 14 | levels[np.arange(len(times)), ranges],
        }
        parts = [octets(words[channel], 2, "<") for channel in self.channels]
        stamps = octets(_FIRST_TICK + numbers * self.ticks, 3, "<")
        return np.hstack((np.zeros((len(times), 1), np.uint8), stamps, *parts)).tobytes()

    def _obey(self, command: int, argument: bytes) -> bytes:
        match command:
            case 0x2E:
                return struct.pack("<BHHBB", 0x2F, shimmer3.LOG_AND_STREAM, 0, 16, 0)
            case 0x3F:
                return bytes([0x25, shimmer3.SHIMMER3])
            case 0x01:
                head = struct.pack("<BH4xBB", 0x02, self.ticks, len(self.channels), 1)
                return head + bytes(self.channels)
            case 0x05:
                self.rate_hz = shimmer3.TICK_HZ / max(int.from_bytes(argument, "little"), 32)
            case 0x08:
                enabled = {shimmer3.PPG: argument[1] & 1, shimmer3.GSR: argument[0] & 4}
                self.channels = [channel for channel, is_on in enabled.items() if is_on]
            case 0x07:
                self.begin()
            case 0x20:
                self.is_streaming = False
        return b""
