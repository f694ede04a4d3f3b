"""A face's 478 landmarks, its 52 blendshapes and the pose of the head."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsdaemon.perceivers.video.downloads import FACE
from hsdaemon.perceivers.video.networks import Network
from hsdaemon.perceivers.video.regions import Picture, Points, Region, direction

MARGIN = 1.5
"""The landmark network is shown this many times the face's box."""
SETTLED = 0.25
"""A face further than this from where it was sought is read again, centred."""
EYE_CORNERS, FOREHEAD, CHIN, INNER_LIPS = (33, 263), 10, 152, (13, 14)
_RIGHT_SIDE, _LEFT_SIDE = [33, 127, 234, 93], [263, 356, 454, 323]
_SHAPE_POINTS = np.fromstring(
    """
    0 1 4 5 6 7 8 10 13 14 17 21 33 37 39 40 46 52 53 54 55 58 61 63 65 66 67 70 78 80 81 82 84
    87 88 91 93 95 103 105 107 109 127 132 133 136 144 145 146 148 149 150 152 153 154 155 157
    158 159 160 161 162 163 168 172 173 176 178 181 185 191 195 197 234 246 249 251 263 267 269
    270 276 282 283 284 285 288 291 293 295 296 297 300 308 310 311 312 314 317 318 321 323 324
    332 334 336 338 356 361 362 365 373 374 375 377 378 379 380 381 382 384 385 386 387 388 389
    390 397 398 400 402 405 409 415 454 466 468 469 470 471 472 473 474 475 476 477
    """,
    int,
    sep=" ",
)


class Mesh(NamedTuple):
    """The landmarks of one face."""

    points: Points
    box: Region
    """Around them all, turned with the eyes."""
    presence: float
    """The logit that there is a face."""

    def pose(self) -> tuple[float, float, float]:
        """Give yaw (to the picture's right), pitch (up) and tilt (clockwise), in degrees."""
        across = (self.points[_LEFT_SIDE] - self.points[_RIGHT_SIDE]).sum(axis=0)
        (a, b, c), (d, e, f) = (self.points[CHIN] - self.points[FOREHEAD]).tolist(), across.tolist()
        x, y, z = b * f - c * e, c * d - a * f, a * e - b * d  # np.cross takes ten times as long.
        cos, sin = math.cos(self.box.turn), math.sin(self.box.turn)
        right, down = x * cos + y * sin, y * cos - x * sin
        yaw, pitch = math.atan2(right, -z), math.atan2(-down, math.hypot(right, z))
        return math.degrees(yaw), math.degrees(pitch), math.degrees(self.box.turn)

    def lip_gap(self) -> float:
        """Measure how far the lips are apart, as a share of the face's height."""
        return math.dist(*self.points[list(INNER_LIPS)]) / self.box.side


class MeshReader:
    """The landmark and blendshape networks."""

    def __init__(self) -> None:
        bundle = FACE.paths()[0]
        self._landmarks = Network(bundle, "face_landmarks_detector.tflite")
        self._shapes = Network(bundle, "face_blendshapes.tflite")

    def read(self, picture: Picture, box: Region) -> Mesh:
        """Fit landmarks to whatever is in a box."""
        marks, presence = self._landmarks.look(picture, region := box.moved(scale=MARGIN))
        points = region.place(marks.reshape(-1, 3), self._landmarks.pixels)
        flat = points[:, :2].T.copy()
        low, high = flat.min(axis=1), flat.max(axis=1)
        x, y = ((low + high) / 2).tolist()
        turn = direction(*points[list(EYE_CORNERS)])
        return Mesh(points, Region(x, y, float((high - low).max()), turn), presence.item())

    def follow(self, picture: Picture, box: Region) -> Mesh | None:
        """Read the face in or near a box, if there is one."""
        mesh = self.read(picture, box)
        if mesh.presence > 0 and mesh.box.distance(box) > SETTLED:
            mesh = self.read(picture, mesh.box)
        return mesh if mesh.presence > 0 else None

    def blendshapes(self, mesh: Mesh) -> NDArray[np.float32]:
        """Score the 52 blendshapes, each from 0 to 1."""
        return self._shapes.run(mesh.points[_SHAPE_POINTS, :2].astype(np.float32))[0]
