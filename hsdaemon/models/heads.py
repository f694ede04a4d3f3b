"""The shipped heads of the voice and words models: named arrays in NumPy archives."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hsdaemon.models.store import ModelError

FORMAT = 1
VOICE_HEAD = Path(__file__).with_name("voice.npz")
WORDS_HEAD = Path(__file__).with_name("words.npz")

type Head = Mapping[str, NDArray[np.float32]]


def write_head(head: Head, path: Path) -> None:
    """Store a head."""
    np.savez_compressed(path, allow_pickle=False, format=FORMAT, **head)


@cache
def read_head(path: Path) -> Head:
    """Load a head."""
    with np.load(path) as archive:
        if archive["format"] != FORMAT:
            raise ModelError(f"{path} has format {archive['format']}, and not {FORMAT}")
        return {name: archive[name].astype(np.float32) for name in archive if name != "format"}
