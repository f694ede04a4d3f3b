"""Firmware on a pseudo-terminal, which any program can open as a serial port."""

import os
import select
import tty
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import Self

import numpy as np

from hsdrivers.clock import local_clock
from hsdrivers.emulators.arduino import ChordsFirmware, LinesFirmware
from hsdrivers.emulators.bitalino import BitalinoFirmware
from hsdrivers.emulators.cyton import CytonFirmware, DaisyFirmware
from hsdrivers.emulators.firmware import Firmware
from hsdrivers.emulators.shimmer3 import Shimmer3Firmware
from hsdrivers.errors import DriverError

FIRMWARES = {
    "bitalino": BitalinoFirmware,
    "chords": ChordsFirmware,
    "cyton": CytonFirmware,
    "cyton-daisy": DaisyFirmware,
    "lines": LinesFirmware,
    "shimmer3": Shimmer3Firmware,
}
BATCH_S = 0.008


class Emulator:
    """Plugged in while it is entered, and streaming in real time.

    Attributes:
        port: What a driver opens: ``link`` if one was given, since a terminal's name changes.
    """

    def __init__(self, firmware: Firmware, link: Path | None = None) -> None:
        self.firmware, self.link = firmware, link

    def __enter__(self) -> Self:
        # Keeping the host's end open too lets hosts come and go.
        self._device, self._host = os.openpty()
        tty.setraw(self._host)
        os.set_blocking(self._device, False)
        self.port = os.ttyname(self._host)
        if self.link:
            self._name(self.link)
        self._unplugged = Event()
        self._thread = Thread(target=self._serve, name="emulator", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._unplugged.set()
        self._thread.join()
        if self.link:
            self.link.unlink(missing_ok=True)
        self._close()

    def _name(self, link: Path) -> None:
        try:
            # A killed emulator leaves its link, to a terminal that is gone or is now ours.
            if link.is_symlink() and (not link.exists() or link.samefile(self.port)):
                link.unlink()
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(self.port)
        except OSError as error:
            self._close()
            hint = "stop the emulator that has it, or name another"
            raise DriverError(f"cannot make the link {link}: {error.strerror}; {hint}") from None
        self.port = str(link.absolute())

    def _close(self) -> None:
        os.close(self._device)
        os.close(self._host)

    def _serve(self) -> None:
        firmware, starts, began, sent = self.firmware, 0, 0.0, 0
        while not self._unplugged.is_set():
            if select.select([self._device], [], [], BATCH_S)[0]:
                self._send(firmware.hear(os.read(self._device, 4096)))
            if firmware.starts != starts:
                starts, began, sent = firmware.starts, local_clock(), 0
            due = int((local_clock() - began) * firmware.rate_hz)
            if firmware.is_streaming and due > sent:
                # After a suspend, skip what a real device would have lost.
                self._send(firmware.frames(np.arange(max(sent, due - 4096), due)))
                sent = due

    def _send(self, data: bytes) -> None:
        with suppress(BlockingIOError):  # Nobody reads, so bytes are lost, as from a real device.
            os.write(self._device, data)
