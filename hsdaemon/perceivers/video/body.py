"""The posture of the body that belongs to a face."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from hsdaemon.perceivers.video.downloads import BODY
from hsdaemon.perceivers.video.mesh import Mesh
from hsdaemon.perceivers.video.networks import Detector, Network
from hsdaemon.perceivers.video.regions import Picture, Points, Region, are_inside, direction

NOSE, SHOULDERS, ELBOWS, WRISTS = 0, [12, 11], [14, 13], [16, 15]
"""The person's right, then left."""
CHANGE = 12
"""A pixel whose grey level changes by more has moved."""
TOUCHING = 0.55
"""In face heights, from the middle of the face."""


class Posture(NamedTuple):
    """One look at a body. NaN is out of view."""

    quality: float
    shoulder_tilt_deg: float
    openness_ratio: float
    movement_share: float
    hand_raised: float
    hand_at_face: float
    covered: float
    """The share of the face that hands hide."""


class BodyReader:
    """The pose and hand networks. The face says where the body is, so it needs no detector."""

    def __init__(self) -> None:
        pose, palms, hand = map(Network, BODY.paths())
        self._pose, self._hand = pose, hand
        self._palms = Detector(palms, (24, 2), (12, 6))

    def read(self, picture: Picture, before: Picture | None, mesh: Mesh) -> Posture:
        """Measure a body, and its movement since the picture ``before``."""
        face = mesh.box._replace(turn=0)
        joints, hands = self._joints(picture, face), self._hands(picture, face)
        right, left = joints[SHOULDERS]
        width = math.dist(right, left)
        reach = np.concatenate((joints[ELBOWS], joints[WRISTS]))[:, 0]
        spans = np.array([reach[1] - reach[0], reach[3] - reach[2]])
        touching = [h for h in hands if _distances(h, face).min() < TOUCHING * face.side]
        aloft = [h[:, 1].mean() for h in hands if not any(h is other for other in touching)]
        wrists = [] if touching else joints[WRISTS, 1].tolist()
        return Posture(
            quality=0.4 if math.isnan(width) else 0.7 if np.isnan(spans).all() else 1.0,
            shoulder_tilt_deg=math.degrees(direction(right, left)),
            openness_ratio=math.nan if np.isnan(spans).all() else float(np.nanmean(spans)) / width,
            movement_share=_movement(picture, before, face),
            hand_raised=any(y < face.y + face.side / 2 for y in aloft + wrists),
            hand_at_face=bool(touching),
            covered=_covered(touching, mesh),
        )

    def _joints(self, picture: Picture, face: Region) -> Points:
        """Give the 33 joints, NaN where unseen. The network expects the hips in the middle."""
        region = face.moved(down=3.0, scale=9.5)
        flat, presence = self._pose.look(picture, region, cv2.BORDER_CONSTANT)
        marks = flat.reshape(-1, 5)[:33]
        joints = region.place(marks[:, :2], self._pose.pixels)
        is_theirs = presence.item() > 0.5 and _distances(joints, face)[NOSE] < 0.6 * face.side
        is_inside = are_inside(joints, picture)
        joints[~(is_theirs & is_inside & (marks[:, 3:] > 0).all(axis=1))] = math.nan
        return joints

    def _hands(self, picture: Picture, face: Region) -> list[Points]:
        hands = []
        for box, points in self._palms.detect(picture, face.moved(scale=4.5))[:2]:
            upright = box._replace(turn=direction(points[0], points[2]) + math.pi / 2)
            flat, presence = self._hand.look(picture, region := upright.moved(down=-0.5, scale=2.6))
            if presence.item() > 0.5:
                hands.append(region.place(flat.reshape(-1, 3)[:, :2], self._hand.pixels))
        return hands


def _distances(points: Points, face: Region) -> Points:
    distances: Points = np.linalg.norm(points - (face.x, face.y), axis=1)
    return distances


def _movement(picture: Picture, before: Picture | None, face: Region) -> float:
    if before is None:
        return math.nan
    trunk = face.moved(down=1.0, scale=3.5)
    change = trunk.thumbnail(picture, 40) - trunk.thumbnail(before, 40)
    return float((abs(change - np.median(change)) > CHANGE).mean())  # Exposure moves the median.


def _covered(hands: list[Points], mesh: Mesh) -> float:
    outlines = [cv2.convexHull(hand.astype(np.float32)) for hand in hands]
    some = mesh.points[::8, :2].tolist()
    hidden = [any(cv2.pointPolygonTest(o, point, False) > 0 for o in outlines) for point in some]
    return sum(hidden) / len(hidden)
