"""Sequential floating forward selection (Pudil, Novovičová and Kittler, 1994)."""

import numpy as np
from numpy.typing import NDArray

from hsdaemon.dsp.kernel import Floats

MOST_CHOSEN = 8
RIDGE = 1e-3
LEAST_GAIN = 1e-9
TOLERANCE = 0.01
"""The smallest set wins whose error is within this share of the best."""


def select(values: Floats, shares: Floats, weights: Floats, folds: NDArray[np.intp]) -> list[int]:
    """Choose columns, judging each set by a least-squares discriminant on folds it did not see.

    The criterion is the squared error and not the rate of errors, since that is smoother and
    follows from each fold's moments, whatever the number of rows.
    """
    criterion = _Criterion(values, shares, weights, folds)
    best: dict[int, tuple[float, list[int]]] = {}
    """By size, the lowest error so far and its set."""

    def improves(sets: list[list[int]]) -> bool:
        errors, size = criterion.errors(sets), len(sets[0])
        if is_better := size not in best or errors.min() < best[size][0] - LEAST_GAIN:
            best[size] = errors.min(), sets[errors.argmin()]
        return bool(is_better)

    size = 0
    while size < min(MOST_CHOSEN, values.shape[1]):
        chosen = best[size][1] if size else []
        improves([[*chosen, column] for column in range(values.shape[1]) if column not in chosen])
        size += 1
        while size > 2 and improves([[c for c in best[size][1] if c != k] for k in best[size][1]]):
            size -= 1
    least = min(error for error, _ in best.values())
    return next(
        own for error, own in best.values() if error <= least * (1 + TOLERANCE) + LEAST_GAIN
    )


class _Criterion:
    def __init__(
        self, values: Floats, shares: Floats, weights: Floats, folds: NDArray[np.intp]
    ) -> None:
        self.constant = values.shape[1]
        table = np.column_stack((values, np.ones(len(values)), shares)) * np.sqrt(weights)[:, None]
        self.left_out = np.array([(part := table[folds == f]).T @ part for f in np.unique(folds)])
        # A single fold can only be judged on itself.
        self.seen = self.left_out.sum(axis=0) - self.left_out * (len(self.left_out) > 1)
        self.squares = float(weights @ (shares**2).sum(axis=1))

    def errors(self, sets: list[list[int]]) -> Floats:
        columns = np.array([[*own, self.constant] for own in sets])
        down, across, answers = columns[:, :, None], columns[:, None, :], self.constant + 1
        ridge = RIDGE * np.eye(columns.shape[1])
        slopes = np.linalg.solve(
            self.seen[:, down, across] + ridge, self.seen[:, columns, answers:]
        )
        misses = self.left_out[:, down, across] @ slopes - 2 * self.left_out[:, columns, answers:]
        errors: Floats = self.squares + (slopes * misses).sum(axis=(0, 2, 3))
        return errors
