"""MediaPipe's networks on LiteRT, one thread each. The mediapipe package would phone home."""

from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from hsdaemon.perceivers.runtime import unloadable
from hsdaemon.perceivers.video.regions import Picture, Points, Region

cv2.setNumThreads(0)  # Its pool spins, and costs more than it saves on such small pictures.

SAME_OBJECT = 0.5
"""Detections closer than this are of one thing."""


class Network:
    """One network, from a file or from a member of a zip. Use it from one thread."""

    def __init__(self, path: Path, member: str = "", *, black: float = 0.0) -> None:
        try:
            if member:
                with ZipFile(path) as bundle:
                    content = bundle.read(member)
            else:
                content = path.read_bytes()
            self._interpreter = Interpreter(model_content=content, num_threads=1)
            self._interpreter.allocate_tensors()
        except (OSError, BadZipFile, KeyError, ValueError, RuntimeError) as error:
            raise unloadable(path) from error
        (first,) = self._interpreter.get_input_details()
        self._input, self.pixels = first["index"], int(first["shape"][1])
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()[:2]]
        self._view, self._black = self._interpreter.tensor(self._input), black

    def run(self, values: NDArray[np.float32]) -> list[NDArray[Any]]:
        """Give the first two outputs, flat."""
        self._interpreter.set_tensor(self._input, values[None])
        return self._invoke()

    def look(
        self, picture: Picture, region: Region, border: int = cv2.BORDER_REPLICATE
    ) -> list[NDArray[Any]]:
        """Run on a region of a picture."""
        cut = region.cut(picture, self.pixels, border)
        # One pass, straight into the network's own memory, which may not be held while it runs.
        cv2.addWeighted(
            cut, (1 - self._black) / 255, cut, 0, self._black, self._view()[0], cv2.CV_32F
        )
        return self._invoke()

    def _invoke(self) -> list[NDArray[Any]]:
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index).ravel() for index in self._outputs]


class Detection(NamedTuple):
    """A box, and the key points in it."""

    box: Region
    points: Points


class Detector:
    """A single-shot detector whose anchors lie on ``grids`` of (cells a side, anchors a cell)."""

    def __init__(self, network: Network, *grids: tuple[int, int]) -> None:
        self._network = network
        self._anchors = network.pixels * np.concatenate(
            [
                np.repeat((np.indices((cells, cells)).T.reshape(-1, 2) + 0.5) / cells, each, axis=0)
                for cells, each in grids
            ]
        )

    def detect(self, picture: Picture, region: Region) -> list[Detection]:
        """List what is more likely there than not, the surest first."""
        offsets, logits = self._network.look(picture, region, cv2.BORDER_CONSTANT)
        found = np.flatnonzero(logits > 0)
        if not len(found):
            return []
        found = found[np.argsort(-logits[found])]
        shapes = offsets.reshape(len(logits), -1, 2)[found].astype(float)
        sides = shapes[:, 1].max(axis=1)
        points = np.delete(shapes, 1, axis=1) + self._anchors[found, None]
        chances = 1 / (1 + np.exp(-logits[found]))
        detections, is_left = [], sides > 0
        while is_left.any():
            best = is_left.argmax()
            apart = np.linalg.norm(points[:, 0] - points[best, 0], axis=1)
            same = is_left & (apart < SAME_OBJECT * sides[best])
            is_left &= ~same
            weights = chances * same / (chances @ same)
            mean = np.einsum("d,dpc->pc", weights, points)
            centre, *keys = region.place(mean, self._network.pixels)
            side = weights @ sides / self._network.pixels
            box = Region(float(centre[0]), float(centre[1]), float(side) * region.side)
            detections.append(Detection(box, np.array(keys)))
        return detections
