"""Dealing whole people, or whole days, into folds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

MOST_FOLDS = 10


def folds_of(groups: ArrayLike, most: int = MOST_FOLDS) -> Iterator[NDArray[np.bool_]]:
    """Give, for each fold, which rows it leaves out. The groups take turns in sorted order."""
    places: NDArray[Any]
    names, places = np.unique(groups, return_inverse=True)
    count = min(len(names), most)
    return (places % count == fold for fold in range(count))
