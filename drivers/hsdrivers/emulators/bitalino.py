"""A BITalino (r)evolution with firmware 5.2."""

from collections.abc import Sequence

import numpy as np

from hsdrivers import bitalino
from hsdrivers.emulators.firmware import Firmware, convert, octets
from hsdrivers.emulators.waves import UNITS, Wave
from hsdrivers.stamper import Counts


class BitalinoFirmware(Firmware):
    """Answers the version, and streams the chosen ports at the chosen rate."""

    driver, inputs = "bitalino", bitalino.PORTS

    def __init__(self, waves: Sequence[Wave]) -> None:
        super().__init__(waves, 1000)
        self.ports: list[int] = []
        self.spans, self.zeros = np.ones(self.inputs), np.zeros(self.inputs)
        for place, wave in enumerate(self.waves):
            scale = bitalino.SENSORS[wave.kind][1:] if UNITS[wave.kind] else (2.5, 0.5)
            self.spans[place], self.zeros[place] = scale

    def hear(self, data: bytes) -> bytes:
        """Obey each byte."""
        reply = b""
        for byte in data:
            if byte in (0x00, 0xFF):
                self.is_streaming = False
            elif self.is_streaming:
                continue
            elif byte == 0x07:
                reply += b"BITalino_v5.2\n"
            elif byte & 0x3F == 0x03:
                self.rate_hz = bitalino.RATES_HZ[byte >> 6]
            elif byte & 3 in (1, 2) and byte >> 2:
                self.ports = [port for port in range(self.inputs) if byte & 4 << port]
                self.begin()
        return reply

    def frames(self, numbers: Counts) -> bytes:
        """Pack the enabled ports from the top of a 64-bit word down."""
        count = len(self.ports)
        shares = (self.sample(numbers) / self.spans + self.zeros)[:, self.ports]
        fields = convert(shares, bitalino.BITS[:count]) << bitalino.SHIFTS[:count]
        words = fields.sum(axis=1) | numbers << 60
        frames = octets(words, 8, "<")[:, -bitalino.FRAME_BYTES[count] :]
        frames[:, -1] |= bitalino.checksums(frames).astype(np.uint8)
        return frames.tobytes()
