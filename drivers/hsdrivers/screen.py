"""A region of the screen as a camera, such as the gallery view of a call."""

import os
import sys
from collections.abc import Generator
from dataclasses import dataclass
from importlib.util import find_spec
from threading import Event

import numpy as np

from hsdrivers.clock import local_clock
from hsdrivers.driver import Delivery, Driver
from hsdrivers.errors import DriverError, needs_extra
from hsdrivers.stream import Chunk, Column, Stream

SMALLEST_PX = 32
FASTEST_HZ = 60
_EDGES = ("left", "top", "width", "height")


@dataclass(frozen=True)
class Screen(Driver):
    """Delivers RGB frames of shape (1, height, width, 3), captured with ``mss``."""

    monitor: int = 1
    """From 1; 0 is all monitors together."""
    region: tuple[int, int, int, int] | None = None
    """Left, top, width and height, in pixels of that monitor. By default, all of it."""
    display: str | None = None
    """An X display such as ``:0``. A service has no ``DISPLAY`` of its own."""
    rate_hz: float = 10.0

    def __post_init__(self) -> None:
        if self.monitor < 0:
            raise ValueError(f"monitor should be 1 or more, or 0 for all, not {self.monitor}")
        if self.region and (min(self.region[:2]) < 0 or min(self.region[2:]) < SMALLEST_PX):
            raise ValueError(
                f"region should be [left, top, width, height], on the monitor and at least "
                f"{SMALLEST_PX} pixels a side, not {list(self.region)}"
            )
        if not 1 <= self.rate_hz <= FASTEST_HZ:
            raise ValueError(f"rate_hz should be from 1 to {FASTEST_HZ}, not {self.rate_hz:g}")

    @property
    def title(self) -> str:
        """Name the monitor, and the corner that tells this region from others of it."""
        corner = f" at {self.region[0]},{self.region[1]}" if self.region else ""
        return f"screen {self.monitor}{corner}"

    def delivers(self, stream: Stream) -> bool:
        """Claim its pictures, and the features that are named after them."""
        return stream.name == self.title or stream.name.startswith(f"{self.title} ")

    def read(self, stop: Event) -> Generator[Delivery]:
        """Deliver until stopped, or until the display or the region is gone."""
        if not (find_spec("mss") and find_spec("cv2")):
            raise DriverError(f"a screen {needs_extra('video')}")
        import cv2
        import mss

        self._check_display()
        stream = Stream(self.title, "Video", 0.0, (Column("picture"),), "int8")
        period_s = 1 / self.rate_hz
        try:
            with mss.MSS(display=self.display) if self.display else mss.MSS() as screen:
                area = self._area(screen.monitors)
                yield stream
                # Halfway between two ticks, so that jitter never puts two frames in one.
                while not stop.wait((period_s / 2 - local_clock()) % period_s):
                    t, shot = local_clock(), screen.grab(area)
                    picture = cv2.cvtColor(np.asarray(shot), cv2.COLOR_BGRA2RGB)
                    yield Chunk(stream.key, np.array([t]), picture[None])
        except mss.ScreenShotError as error:
            raise DriverError(f"{self.title} cannot be captured: {error}") from None

    def _check_display(self) -> None:
        if sys.platform != "linux" or self.display:
            return
        if os.environ.get("XDG_SESSION_TYPE") == "wayland":  # It would give only black.
            raise DriverError("Wayland lets no program capture the screen; log in with X11")
        if not os.environ.get("DISPLAY"):
            raise DriverError('DISPLAY is not set; name one in the source, as in display = ":0"')

    def _area(self, monitors: list[dict[str, int]]) -> dict[str, int]:
        if self.monitor >= len(monitors):
            raise DriverError(f"there is no monitor {self.monitor}, only {len(monitors) - 1}")
        x, y, whole_width, whole_height = (monitors[self.monitor][edge] for edge in _EDGES)
        left, top, width, height = self.region or (0, 0, whole_width, whole_height)
        if left + width > whole_width or top + height > whole_height:
            raise DriverError(
                f"the region reaches past monitor {self.monitor}, "
                f"which is {whole_width} by {whole_height}"
            )
        return dict(zip(_EDGES, (x + left, y + top, width, height), strict=True))
