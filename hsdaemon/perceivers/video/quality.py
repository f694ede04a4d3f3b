"""How far a reading of a face can be trusted. The worst of its faults decides."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from hsdaemon.dsp.statistics import ramp
from hsdaemon.perceivers.video.mesh import Mesh
from hsdaemon.perceivers.video.regions import Picture, are_inside

_EYES_AND_MOUTH = (np.s_[13:23, 9:21], np.s_[13:23, 27:39], np.s_[32:42, 16:32])


class Quality(NamedTuple):
    """Each from 0, useless, to 1."""

    size: float
    sharpness: float
    light: float
    pose: float
    visibility: float


def judge(picture: Picture, mesh: Mesh, face: NDArray[Any], covered: float) -> Quality:
    """Judge a portrait, of which hands hide the share ``covered``."""
    yaw, pitch, _ = mesh.pose()
    middle = face[8:42, 8:40]
    detail = _contrast((face - cv2.blur(face, (3, 3)))[8:42, 8:40]) / _contrast(middle)
    plainest = min(_contrast(face[part]) for part in _EYES_AND_MOUTH) / _contrast(face)
    return Quality(
        size=ramp(mesh.box.side, 16, 48),
        sharpness=ramp(detail, 0.06, 0.12),
        light=min(ramp(float(middle.mean()), 12, 45), ramp(float((middle > 250).mean()), 0.8, 0.3)),
        pose=ramp(math.hypot(yaw, 0.8 * pitch), 55, 28),
        visibility=min(
            ramp(float(are_inside(mesh.points[::4], picture).mean()), 0.6, 0.9),
            ramp(plainest, 0.04, 0.12),
            ramp(covered, 0.4, 0.05),
            ramp(mesh.presence, -1, 4),
        ),
    )


def _contrast(grey: NDArray[Any]) -> float:
    return float(cv2.meanStdDev(grey)[1].item()) + 1e-6
