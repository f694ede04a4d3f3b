"""A camera through OpenCV: by index, by device path or by stream address."""

import os
import re
import sys
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any

import numpy as np

from hsdrivers.clock import local_clock
from hsdrivers.driver import Delivery, Driver
from hsdrivers.errors import DriverError, needs_extra
from hsdrivers.stream import Chunk, Column, Stream

OPEN_S, STALL_S = 8.0, 2.0
POLL_S = 0.2
LARGEST_PX = 8192
_SECRETS = re.compile(r"(?<=://).*@|\?.*")

_Newest = SimpleQueue[tuple[float, Any] | Exception]


@dataclass(frozen=True)
class Camera(Driver):
    """Delivers RGB frames of shape (1, height, width, 3): always the newest, never a backlog."""

    device: int | str = 0
    """An index, a path such as ``/dev/v4l/by-id/...``, or an address such as ``rtsp://...``."""
    width: int | None = None
    height: int | None = None
    """The size to ask a local camera for. It gives the nearest that it has."""

    def __post_init__(self) -> None:
        if self.device == "" or str(self.device).startswith("-"):
            raise ValueError(f"device should be an index, a path or an address: {self.device!r}")
        sizes = [size for size in (self.width, self.height) if size is not None]
        if len(sizes) == 1 or not all(0 < size <= LARGEST_PX for size in sizes):
            raise ValueError(f"give both width and height, each from 1 to {LARGEST_PX}")
        if sizes and self._is_remote:
            raise ValueError("a stream's size is set on its camera; leave out width and height")

    @property
    def title(self) -> str:
        """Name the camera, without any password in its address."""
        return f"camera {_SECRETS.sub('', str(self.device))}"

    def delivers(self, stream: Stream) -> bool:
        """Claim its pictures, and the features that are named after them."""
        return stream.name == self.title or stream.name.startswith(f"{self.title} ")

    def read(self, stop: Event) -> Generator[Delivery]:
        """Deliver until stopped, unplugged or stalled."""
        if not find_spec("cv2"):
            raise DriverError(f"a camera {needs_extra('video')}")
        newest, done = _Newest(), Event()
        thread = Thread(target=self._capture, args=(newest, done), name=self.title, daemon=True)
        thread.start()
        stream = Stream(self.title, "Video", 0.0, (Column("picture"),), "int8")
        is_announced, deadline = False, local_clock() + OPEN_S + STALL_S
        try:
            while not stop.is_set():
                try:
                    taken = newest.get(timeout=POLL_S)
                except Empty:
                    if local_clock() > deadline:
                        raise self._stalled() from None
                    continue
                if isinstance(taken, Exception):
                    raise taken
                if not is_announced:
                    is_announced = True
                    yield stream
                yield Chunk(stream.key, np.array([taken[0]]), taken[1][None])
                deadline = local_clock() + STALL_S
        finally:
            done.set()
            thread.join(STALL_S)

    @property
    def _is_remote(self) -> bool:
        return "://" in str(self.device)

    def _capture(self, newest: _Newest, done: Event) -> None:
        """Read without pause, since OpenCV would queue whatever is not read."""
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # It would log every retry.
        import cv2

        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        capture = cv2.VideoCapture()
        try:
            self._open(capture)
            while not done.is_set():
                is_grabbed, arrived = capture.grab(), local_clock()
                is_decoded, picture = capture.retrieve() if is_grabbed else (False, None)
                if not is_decoded or picture is None:
                    raise self._stalled()
                # Video4Linux stamps a frame on our clock. Others count from their own start.
                stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                is_true = not self._is_remote and 0 <= arrived - stamp < STALL_S
                picture = cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
                with suppress(Empty):
                    newest.get_nowait()
                newest.put((stamp if is_true else arrived, picture))
        except (DriverError, OSError, cv2.error) as error:
            newest.put(DriverError(str(error)))
        finally:
            capture.release()

    def _open(self, capture: Any) -> None:
        import cv2

        if self._is_remote:
            options = (
                *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, round(OPEN_S * 1000)),
                *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, round(STALL_S * 1000)),
                *(cv2.CAP_PROP_N_THREADS, 1),  # Each further thread holds a frame back.
            )
            if not capture.open(self.device, cv2.CAP_FFMPEG, options):
                raise DriverError(f"{self.title} gives no video; check its address and password")
            return
        device = int(self.device) if str(self.device).isdecimal() else self.device
        if sys.platform == "linux":
            _check_node(Path(f"/dev/video{device}" if isinstance(device, int) else device))
        if not capture.open(device, cv2.CAP_V4L2 if sys.platform == "linux" else cv2.CAP_ANY):
            raise DriverError(f"{self.title} is in use by another program, or gives no pictures")
        if self.width and self.height:
            # Uncompressed, a large picture would not fit through USB 2 at the full rate.
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, self.width)
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self.height)

    def _stalled(self) -> DriverError:
        return DriverError(f"{self.title} sends no pictures; it is unplugged, stalled or in use")


def _check_node(path: Path) -> None:
    """Say what OpenCV does not: why a device cannot be opened."""
    if path.is_file():
        raise DriverError(f"{path} is a file; play it with `hsdaemon run --replay`")
    if not path.exists():
        present = ", ".join(map(str, sorted(Path("/dev/v4l/by-id").glob("*index0"))))
        raise DriverError(f"there is no {path}; " + (f"try {present}" if present else "plug it in"))
    if not os.access(path, os.R_OK | os.W_OK):
        raise DriverError(f"{path} may not be opened; add this user to the group {path.group()}")
