"""Stills as the daemon would see them."""

import cv2
import numpy as np

from hsdaemon.learning.expression.stills import Stills
from hsdaemon.perceivers.video.expression import Array, portrait
from hsdaemon.perceivers.video.mesh import MeshReader
from hsdaemon.perceivers.video.regions import Region

ENLARGED = 192
USUAL_BOX = Region(96, 105, 182)
"""Stands in for the detector, since a still is already cut to its face."""


def see(stills: Stills) -> tuple[Array, Array]:
    """Give the portrait and the blendshapes of every still, however poor its landmarks."""
    reader, faces, shapes = MeshReader(), [], []
    for image in stills.images:
        grey = cv2.resize(image, (ENLARGED, ENLARGED), interpolation=cv2.INTER_CUBIC)
        picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
        mesh = reader.follow(picture, USUAL_BOX)
        mesh = mesh or reader.read(picture, USUAL_BOX)._replace(box=USUAL_BOX)
        faces.append(portrait(picture, mesh))
        shapes.append(reader.blendshapes(mesh))
    return np.array(faces), np.array(shapes)
