"""Turned squares of a picture, which is how every network is shown its subject."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

type Picture = NDArray[Any]
"""Bytes of shape (height, width, 3), in RGB."""
type Points = NDArray[Any]
"""Pixels right and down from the top left corner, shape (points, 2), or 3 with depth."""


class Region(NamedTuple):
    """A square, in pixels."""

    x: float
    y: float
    side: float
    turn: float = 0.0
    """Clockwise, in radians."""

    def moved(self, right: float = 0.0, down: float = 0.0, scale: float = 1.0) -> Region:
        """Shift along its own edges, by shares of its side, and then grow."""
        x, y = self._axes() @ (right, down) + (self.x, self.y)
        return Region(float(x), float(y), self.side * scale, self.turn)

    def distance(self, other: Region) -> float:
        """Measure how far off another is, in place and in size. About 1 is one side away."""
        apart = math.hypot(self.x - other.x, self.y - other.y) / max(self.side, other.side)
        return apart + abs(math.log(self.side / other.side))

    def cut(self, picture: Picture, pixels: int, border: int = cv2.BORDER_REPLICATE) -> Picture:
        """Resample this part of a picture to a square of ``pixels``."""
        axes = self._axes()
        to_picture = np.column_stack((axes / pixels, (self.x, self.y) - axes.sum(axis=1) / 2))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(picture, to_picture, (pixels, pixels), flags=flags, borderMode=border)

    def thumbnail(self, picture: Picture, pixels: int) -> NDArray[Any]:
        """Cut a small grey square, averaging away the sensor's noise where there is room."""
        finer = pixels * min(math.ceil(self.side / pixels), 4)
        grey = cv2.cvtColor(self.cut(picture, finer), cv2.COLOR_RGB2GRAY).astype(np.float32)
        return cv2.resize(grey, (pixels, pixels), interpolation=cv2.INTER_AREA)

    def place(self, points: Points, pixels: int) -> Points:
        """Take points of a cut of ``pixels`` back to the picture."""
        placed: Points = points.astype(float) * (self.side / pixels)
        placed[:, :2] = (points[:, :2] / pixels - 0.5) @ self._axes().T + (self.x, self.y)
        return placed

    def _axes(self) -> NDArray[np.float64]:
        cos, sin = self.side * math.cos(self.turn), self.side * math.sin(self.turn)
        return np.array([[cos, -sin], [sin, cos]])


def direction(start: Points, end: Points) -> float:
    """Give the clockwise angle of a line from the horizontal, in radians."""
    return math.atan2(end[1] - start[1], end[0] - start[0])


def are_inside(points: Points, picture: Picture) -> NDArray[np.bool_]:
    """Tell which of the points lie in the picture."""
    x, y = points[:, 0], points[:, 1]
    inside: NDArray[np.bool_] = (
        (x >= 0) & (y >= 0) & (x < picture.shape[1]) & (y < picture.shape[0])
    )
    return inside
