"""Where to look for faces: the whole picture often, and its parts in turn for the small ones."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from hsdaemon.perceivers.video.downloads import FACE
from hsdaemon.perceivers.video.networks import Detector, Network
from hsdaemon.perceivers.video.regions import Picture, Region, direction

WHOLE_EVERY_S = 1.0
TILE_EVERY_S = 0.95
TILE_SHARES = (0.45, 0.24)
"""Of the picture's longer edge. The detector sees a face down to a twentieth of its view."""
SMALLEST_TILE_PX = 96
OVERLAP = 0.2
SURROUNDINGS = 5.0
"""A missing face is sought in a square this many times its size."""


class Search:
    """The two face detectors, and whose turn it is."""

    def __init__(self) -> None:
        bundle, full_range = FACE.paths()
        self._near = Detector(Network(bundle, "face_detector.tflite", black=-1), (16, 2), (8, 6))
        self._far = Detector(Network(full_range, black=-1), (48, 1))
        self._whole_at = self._tile_at = -math.inf
        self._turn = 0

    def everywhere(self, picture: Picture) -> list[Region]:
        """Search the whole picture and all its parts."""
        parts = [box for tile in _tiles(picture) for box in _boxes(self._far, picture, tile)]
        return self.close_up(picture) + _boxes(self._far, picture, _all_of(picture)) + parts

    def in_turn(
        self, t: float, picture: Picture, missing: Sequence[Region], close_up: list[Region]
    ) -> list[Region]:
        """Search what is due, and around one of the missing faces. ``close_up`` is at hand."""
        boxes = []
        if missing:
            last = missing[int(t * 1000) % len(missing)]
            boxes += _boxes(self._far, picture, last.moved(scale=SURROUNDINGS)._replace(turn=0))
        if not 0 <= t - self._whole_at < WHOLE_EVERY_S:
            self._whole_at = t
            boxes += close_up + _boxes(self._far, picture, _all_of(picture))
        elif not 0 <= t - self._tile_at < TILE_EVERY_S and (tiles := _tiles(picture)):
            self._tile_at, self._turn = t, self._turn + 1
            boxes += _boxes(self._far, picture, tiles[self._turn % len(tiles)])
        return boxes

    def close_up(self, picture: Picture) -> list[Region]:
        """Find the large faces. It costs little enough to do at every reading."""
        return _boxes(self._near, picture, _all_of(picture))


def _all_of(picture: Picture) -> Region:
    height, width = picture.shape[:2]
    return Region(width / 2, height / 2, max(width, height))


def _boxes(detector: Detector, picture: Picture, region: Region) -> list[Region]:
    found = detector.detect(picture, region)
    return [box._replace(turn=direction(*points[:2])) for box, points in found]


def _tiles(picture: Picture) -> list[Region]:
    height, width = picture.shape[:2]
    sides = [share * max(width, height) for share in TILE_SHARES]
    return [
        Region(x, y, side)
        for side in sides
        if side >= SMALLEST_TILE_PX
        for x, y in product(_centres(width, side), _centres(height, side))
    ]


def _centres(length: float, side: float) -> list[float]:
    count = math.ceil((length - side) / (side * (1 - OVERLAP))) + 1
    return np.linspace(side / 2, length - side / 2, count).tolist() if count > 1 else [length / 2]
