"""An OpenBCI Cyton with firmware 3.1.2, lying flat."""

from collections.abc import Sequence

import numpy as np

from hsdrivers import cyton
from hsdrivers.emulators.firmware import Firmware, octets
from hsdrivers.emulators.waves import Wave
from hsdrivers.stamper import Counts


class CytonFirmware(Firmware):
    """Eight inputs."""

    driver, inputs, carries = "cyton", 8, ("ecg", "emg", "eeg")

    def __init__(self, waves: Sequence[Wave]) -> None:
        super().__init__(waves, cyton.RATE_HZ)
        self.to_uv = np.ones(self.inputs)
        self.to_uv[: len(self.waves)] = [1 if wave.kind == "eeg" else 1e3 for wave in self.waves]

    def hear(self, data: bytes) -> bytes:
        """Obey each character."""
        reply = ""
        for letter in data.decode("latin-1"):
            if letter == "b":
                self.begin()
            elif letter in "sv":
                self.is_streaming = False
            if letter == "v":
                daisy = "On Daisy ADS1299 Device ID: 0x3E\n" * (self.inputs > 8)
                reply += (
                    f"OpenBCI V3 8-16 channel\nOn Board ADS1299 Device ID: 0x3E\n{daisy}"
                    "LIS3DH Device ID: 0x33\nFirmware: v3.1.2\n$$$"
                )
            elif letter == "d" and not self.is_streaming:
                reply += "updating channel settings to default$$$"
        return reply.encode()

    def frames(self, numbers: Counts) -> bytes:
        """Send the accelerometer with every tenth frame."""
        counts = np.rint(self.sample(numbers) * self.to_uv / cyton.UV_PER_COUNT).astype(np.int64)
        # Without a Daisy both halves are the same eight inputs.
        counts = np.where(numbers[:, None] % 2, counts[:, :8], counts[:, -8:])
        frames = np.zeros((len(numbers), cyton.FRAME_BYTES), np.uint8)
        frames[:, 0], frames[:, 1], frames[:, -1] = 0xA0, numbers % 256, 0xC0
        frames[:, 2:26] = octets(counts.clip(-(2**23), 2**23 - 1), 3, ">")
        frames[numbers % 10 == 0, 26:32] = octets(np.array([[16, -32, 8000]]), 2, ">")
        return frames.tobytes()


class DaisyFirmware(CytonFirmware):
    """Sixteen inputs, in alternate frames."""

    inputs = 16
