"""How alike people are now, and how closely they move together."""

import math
from collections.abc import Sequence

import numpy as np

from hsdaemon.dsp.kernel import Floats

LEAST_SHARED = 30
"""Readings that two people must have in common for their correlation to count."""


def centre_and_divergence(
    points: Sequence[Sequence[float]],
) -> tuple[list[float | None], float | None]:
    """Give each axis's mean over people, and the root mean square of their distances from it."""
    means: list[float | None] = []
    variances = []
    for values in zip(*points, strict=True):
        known = [value for value in values if not math.isnan(value)]
        means.append(mean := sum(known) / len(known) if known else None)
        if mean is not None and len(known) > 1:
            variances.append(sum([(value - mean) ** 2 for value in known]) / len(known))
    return means, math.sqrt(sum(variances) / len(variances)) if variances else None


def synchrony(courses: Floats) -> float | None:
    """Average Pearson's r over the pairs of rows, each on the readings that both have."""
    is_known = ~np.isnan(courses)
    known, values = is_known.astype(float), np.where(is_known, courses, 0.0)
    counts, sums = known @ known.T, values @ known.T
    spreads = counts * (values**2 @ known.T) - sums**2
    varies = (spreads > 1e-8 * counts**2) & (counts >= LEAST_SHARED)
    pairs = np.triu(varies & varies.T, 1)
    if not pairs.any():
        return None
    together = (counts * (values @ values.T) - sums * sums.T)[pairs]
    return float((together / np.sqrt((spreads * spreads.T)[pairs])).clip(-1, 1).mean())
