"""A serial port whose every fault is a ``DriverError`` that names the remedy."""

import errno
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Self

import serial

from hsdrivers.clock import local_clock
from hsdrivers.errors import DriverError
from hsdrivers.sensor import PATIENCE_S, LinkLostError, StoppedError

if sys.platform == "win32":
    _FAULTS = (OSError,)
else:
    import grp
    import termios

    _FAULTS = (OSError, termios.error)

BLUETOOTH_ADDRESS = re.compile("([0-9A-F]{2}:){5}[0-9A-F]{2}", re.IGNORECASE)
TTY_CLASS = Path("/sys/class/tty")


def bound_ports() -> dict[str, str]:
    """Give the ports of classic Bluetooth devices, by address."""
    return {
        path.read_text().strip().upper(): f"/dev/{path.parent.name}"
        for path in sorted(TTY_CLASS.glob("rfcomm*/address"))
    }


def locate(port: str) -> str | None:
    """Give the path of a port, or of the one bound to a Bluetooth address, if it is there."""
    if BLUETOOTH_ADDRESS.fullmatch(port):
        return bound_ports().get(port.upper())
    return port if sys.platform == "win32" or Path(port).exists() else None


def why_absent(port: str) -> str:
    """Say what to do about a port that is not there."""
    if BLUETOOTH_ADDRESS.fullmatch(port):
        return f"no port is bound to {port}; `hsdaemon doctor` shows how to pair and bind it"
    return f"there is no port {port}; plug the device in, or find its port with `hsdaemon scan`"


def why_denied(path: str) -> str:
    """Name the group that may open a port, and how to join it."""
    if sys.platform == "win32":
        return f"{path} may not be opened"
    number = Path(path).stat().st_gid
    group = next((entry.gr_name for entry in grp.getgrall() if entry.gr_gid == number), number)
    return (
        f"{path} is open only to the group {group}: run `sudo usermod -aG {group} $USER` and log "
        f"in again, or give the service SupplementaryGroups={group}"
    )


class Port:
    """An open port. No call blocks for long once ``stop`` is set."""

    def __init__(self, path: str, baud: int, stop: Event) -> None:
        self.path, self._stop = path, stop
        self._unread = b""
        try:
            self._serial = serial.Serial(
                path, baud, timeout=PATIENCE_S / 2, write_timeout=0.5, exclusive=True
            )
        except (*_FAULTS, ValueError) as error:
            raise DriverError(_why_closed(path, error)) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._serial.close()

    def read(self) -> bytes:
        """Give what has come, waiting a moment for the first byte."""
        if self._stop.is_set():
            raise StoppedError
        data, self._unread = self._unread, b""
        with self._watched():
            return data or self._serial.read(self._serial.in_waiting or 1)

    def write(self, data: bytes) -> None:
        """Send bytes."""
        with self._watched():
            self._serial.write(data)

    def drain(self, quiet_s: float = 0.1, longest_s: float = 2.0) -> bytes:
        """Take what comes until the line is quiet."""
        data, began = b"", local_clock()
        heard = began
        while (now := local_clock()) - heard < quiet_s and now - began < longest_s:
            if more := self.read():
                data, heard = data + more, local_clock()
        return data

    def expect(self, pattern: bytes, timeout_s: float) -> re.Match[bytes] | None:
        """Read up to the end of a regular expression's first match, if one comes in time."""
        data, deadline = b"", local_clock() + timeout_s
        while local_clock() < deadline:
            data += self.read()
            if found := re.search(pattern, data, re.DOTALL):
                self._unread = data[found.end() :]
                return found
        return None

    @contextmanager
    def _watched(self) -> Iterator[None]:
        try:
            yield
        except _FAULTS:
            raise LinkLostError(f"the device at {self.path} is unplugged or out of reach") from None


def _why_closed(path: str, error: Exception) -> str:
    match getattr(error, "errno", None):
        case errno.EACCES:
            return why_denied(path)
        case errno.EPERM:
            return f"{path} is barred to this service; allow it with DeviceAllow= in its unit"
        case errno.EBUSY | errno.EAGAIN:
            return (
                f"{path} is in use; close the other program, or the other [[source]], that has it"
            )
        case errno.EHOSTDOWN | errno.EHOSTUNREACH | errno.ETIMEDOUT | errno.ECONNREFUSED:
            return f"the device behind {path} does not answer; is it on, in range and paired?"
        case int(number):
            return f"cannot open {path}: {os.strerror(number)}"
    return f"{path} is no serial port, or not one for this baud rate"
