"""PortAudio's inputs. An interface opens only once, so all who read it share one stream."""

from collections.abc import Iterator
from contextlib import contextmanager
from queue import Full, Queue
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsdrivers.clock import local_clock
from hsdrivers.errors import DriverError, needs_extra

BLOCK_S = 0.04
MOST_WAITING = 250

_lock = Lock()
_open: dict[int, Capture] = {}


class Block(NamedTuple):
    """What one callback brought."""

    first: int
    """The number of its first sample. Samples lost to an overflow are skipped."""
    values: NDArray[np.float32]
    arrived: float


class Capture:
    """One open input, and the queues of its readers."""

    def __init__(self, index: int, channels: int, rate_hz: float) -> None:
        self.channels, self.rate_hz = channels, rate_hz
        self.queues: tuple[Queue[Block], ...] = ()
        self._count, self._arrived = 0, local_clock()
        self._stream = _portaudio().RawInputStream(
            rate_hz,
            round(BLOCK_S * rate_hz),
            index,
            channels,
            "float32",
            "high",
            callback=self._take,
        )
        try:
            self._stream.start()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Free the device."""
        self._stream.close()

    def _take(self, raw: Any, count: int, _: object, status: Any) -> None:
        now, values = local_clock(), np.frombuffer(raw, np.float32).reshape(count, self.channels)
        if status.input_overflow and self._count:
            # PortAudio does not say how much was lost; the clock does, roughly.
            self._count += max(round((now - self._arrived) * self.rate_hz) - count, count)
        for queue in self.queues:
            try:
                queue.put_nowait(Block(self._count, values.copy(), now))
            except Full:
                continue  # Its reader will see the hole.
        self._count, self._arrived = self._count + count, now


def list_inputs() -> list[str]:
    """Name the devices that take in sound."""
    with _lock:
        return [device["name"] for device in _inputs()]


@contextmanager
def listen(
    name: str | None, rate_hz: float | None, least_channels: int, usual_channels: int
) -> Iterator[tuple[Capture, Queue[Block]]]:
    """Join the readers of an input. They fall silent if it is reopened for more channels."""
    queue = Queue[Block](MOST_WAITING)
    with _lock:
        device = _find(name)
        index, most = device["index"], device["max_input_channels"]
        if least_channels > most:
            raise DriverError(f"{device['name']!r} has only the columns 0 to {most - 1}")
        capture = _open.get(index)
        if capture and rate_hz not in (None, capture.rate_hz):
            raise DriverError(f"another source has {device['name']!r} at {capture.rate_hz:g} Hz")
        if capture is None or capture.channels < least_channels:
            if capture:
                _open.pop(index).close()
            channels = min(max(least_channels, usual_channels), most)
            capture = _open[index] = _start(device, channels, rate_hz)
        capture.queues += (queue,)
    try:
        yield capture, queue
    finally:
        with _lock:
            capture.queues = tuple(other for other in capture.queues if other is not queue)
            if not capture.queues and _open.get(index) is capture:
                _open.pop(index).close()


def _start(device: dict[str, Any], channels: int, rate_hz: float | None) -> Capture:
    rate_hz = rate_hz or device["default_samplerate"]
    try:
        return Capture(device["index"], channels, rate_hz)
    except _portaudio().PortAudioError as error:
        raise DriverError(
            f"cannot open {device['name']!r} at {rate_hz:g} Hz ({error.args[0]}). Another program "
            "may hold it, or it may lack that rate"
        ) from None


def _find(name: str | None) -> dict[str, Any]:
    inputs = _inputs()
    if name is None:
        found = [device for device in inputs if device["index"] == _portaudio().default.device[0]]
    else:
        partly = [device for device in inputs if name.casefold() in device["name"].casefold()]
        found = [device for device in partly if device["name"] == name][:1] or partly
    if len(found) == 1:
        return found[0]
    names = ", ".join(repr(device["name"]) for device in found or inputs)
    if found:
        raise DriverError(f"device {name!r} could be any of {names}; give more of its name")
    wanted = "default sound input" if name is None else f"sound input named {name!r}"
    raise DriverError(
        f"there is no {wanted}; the inputs are {names or 'none'}. A service sees sound cards "
        "only if its user is in the group audio (SupplementaryGroups=audio)"
    )


def _inputs() -> list[dict[str, Any]]:
    portaudio = _portaudio()
    if not _open:  # PortAudio looks for devices only when it starts.
        portaudio._terminate()
        portaudio._initialize()
    return [device for device in portaudio.query_devices() if device["max_input_channels"]]


def _portaudio() -> Any:
    try:
        import sounddevice
    except ImportError:
        raise DriverError(f"a microphone {needs_extra('audio')}") from None
    except OSError:
        raise DriverError("microphones need PortAudio: apt install libportaudio2") from None
    return sounddevice
