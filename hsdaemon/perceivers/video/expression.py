"""The expression model: a network on a face's pixels, joined with one on its blendshapes."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsdaemon.channels.face_columns import BLENDSHAPES
from hsdaemon.models import heads
from hsdaemon.perceivers.runtime import open_graph
from hsdaemon.perceivers.video.mesh import Mesh
from hsdaemon.perceivers.video.regions import Picture

PIXEL_NETWORK = Path(heads.__file__).with_name("expression.onnx")
EXPRESSION_HEAD = PIXEL_NETWORK.with_suffix(".npz")
PIXELS = 48
MOUTH = np.s_[..., 33:, 17:31]
"""What opens in speech. The corners of the lips stay in view."""
_SPOKEN = ("jaw", "mouth_close", "mouth_funnel", "mouth_pucker", "mouth_lower_down", "mouth_roll")
_IS_UNSPOKEN = np.array([not shape.startswith(_SPOKEN) for shape in BLENDSHAPES])

type Array = NDArray[Any]


def portrait(picture: Picture, mesh: Mesh) -> Array:
    """Cut a face out upright, framed as the median FER2013 still is."""
    return mesh.box.moved(down=-0.05, scale=1.055).thumbnail(picture, PIXELS)


def pixel_logits(graph: Any, face: Array, *, speaking: bool) -> Array:
    """Run the network on a portrait."""
    if speaking:
        face = face.copy()
        face[MOUTH] = face.mean()
    logits: Array = graph.run(None, {"face": face[None, None]})[0][0]
    return logits


def shape_inputs(shapes: Array, *, speaking: bool) -> Array:
    """Spread out the blendshapes, most of which stay near 0."""
    roots: Array = np.sqrt(shapes[..., _IS_UNSPOKEN] if speaking else shapes)
    return roots


def shape_logits(head: heads.Head, shapes: Array, *, speaking: bool) -> Array:
    """Run the perceptron on blendshapes."""
    mode = mode_name(speaking=speaking)
    inputs = shape_inputs(shapes, speaking=speaking)
    hidden = np.maximum(inputs @ head[f"{mode}_first"] + head[f"{mode}_thresholds"], 0)
    logits: Array = hidden @ head[f"{mode}_second"]
    return logits


def mode_name(*, speaking: bool) -> str:
    """Name the half of the head that serves."""
    return "speaking" if speaking else "quiet"


class ExpressionModel:
    """While someone speaks, it is blind to how far their mouth is open."""

    def __init__(self) -> None:
        self._graph = open_graph(PIXEL_NETWORK)
        self._head = heads.read_head(EXPRESSION_HEAD)

    def read(self, face: Array, shapes: Array, *, speaking: bool) -> Array:
        """Give the probabilities of ``EMOTIONS`` for a portrait and its blendshapes."""
        mode = mode_name(speaking=speaking)
        views = (
            pixel_logits(self._graph, face, speaking=speaking),
            shape_logits(self._head, shapes, speaking=speaking),
        )
        odds: Array = np.exp(self._head[f"{mode}_trust"] @ views + self._head[f"{mode}_offsets"])
        odds /= odds.sum()
        return odds
