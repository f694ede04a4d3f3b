"""The FER2013 stills, their labels and their split."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

VOTED = ("neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear")
"""The first columns of the FER+ votes, which are also the network's outputs."""


@dataclass(frozen=True)
class Stills:
    """Grey faces of 48 by 48 pixels.

    Attributes:
        images: (faces, 48, 48).
        emotions: Each face's label.
        shares: (faces, VOTED): how the raters' votes fell.
    """

    images: NDArray[np.uint8]
    emotions: NDArray[np.str_]
    shares: NDArray[np.float32]

    def __getitem__(self, chosen: NDArray[np.bool_]) -> Stills:
        return Stills(self.images[chosen], self.emotions[chosen], self.shares[chosen])


def read_voted(data: Path) -> dict[str, Stills]:
    """Read FER+ as `train`, `tune` and `test`: 80, 10 and 10 % by FER2013 row number."""
    emotions, arrays = _read(data / "face" / "ferplus")
    votes = arrays["votes"][:, : len(VOTED)].astype(np.float32)
    shares = votes / votes.sum(axis=1, keepdims=True).clip(min=1)
    stills, tenth = Stills(arrays["images"], emotions, shares), arrays["row"] % 10
    return {"train": stills[tenth > 1], "tune": stills[tenth == 1], "test": stills[tenth == 0]}


def read_filed(data: Path) -> Stills:
    """Read the faces that FER2013 filed under fear or disgust, which have no votes."""
    emotions, arrays = _read(data / "face" / "fer2013_fear_disgust")
    shares = (emotions[:, None] == np.array(VOTED)).astype(np.float32)
    return Stills(arrays["images"], emotions, shares)


def _read(folder: Path) -> tuple[NDArray[np.str_], dict[str, NDArray[np.uint8]]]:
    with (folder / "labels.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    shards = {path.name: dict(np.load(path)) for path in folder.glob("*.npz")}
    places = [row["file"].split("#") for row in rows]
    arrays = {
        name: np.stack([shards[shard][name][int(index)] for shard, index in places])
        for name in shards[places[0][0]]
    }
    return np.array([row["emotion"] for row in rows]), arrays
