"""Which features stand out in a window, by Otsu's threshold (1979) on their sizes.

LaScA splits a window's normalised features in two. That alone would name something even in a
blank face, so a salient feature must also depart from the usual by the lexicon's step.
"""

import math

import numpy as np
from numpy.typing import NDArray

from hsdaemon.dsp.kernel import Floats, kernel


@kernel
def otsu_threshold(sizes: Floats) -> float:
    """Give the least value of the upper class, of the two that lie furthest apart.

    A window has so few values that every split is tried, with no histogram. Nor are they sorted,
    since Numba's sort takes a tenth of a second to load.
    """
    threshold, most, total = math.inf, 0.0, 0.0
    for size in sizes:
        threshold, total = min(threshold, size), total + size
    for split in sizes:
        count, lower = 0, 0.0
        for size in sizes:
            if size < split:
                count, lower = count + 1, lower + size
        rest = len(sizes) - count
        between = count * rest * ((total - lower) / rest - lower / count) ** 2
        if between > most:
            threshold, most = split, between
    return threshold


@kernel
def mark_salient(
    departures: Floats, side: int, worded: NDArray[np.int64], marks: NDArray[np.int8]
) -> bool:
    """Mark each feature of one window as 1 (high), -1 (low) or 0. Tell whether any is known.

    ``worded`` has a row for each feature, a kind's together: its place in ``departures``, the
    row at which its kind ends, and whether it has words for high and for low.
    """
    marks[:] = 0
    start, is_known = 0, False
    while start < len(worded):
        end = worded[start, 1]
        sizes = np.zeros(end - start + 1)  # The spare 0 lets all of a few features be salient.
        largest = 0.0
        for row in range(start, end):
            departure = departures[side, worded[row, 0]]
            is_known |= not math.isnan(departure)
            if (departure > 0 and worded[row, 2]) or (departure < 0 and worded[row, 3]):
                # Roots keep one huge departure from hiding every other.
                sizes[row - start] = math.sqrt(abs(departure))
                largest = max(largest, abs(departure))
        if largest >= 1:
            least = max(otsu_threshold(sizes), 1.0)
            for row in range(start, end):
                if sizes[row - start] >= least:
                    marks[row] = 1 if departures[side, worded[row, 0]] > 0 else -1
        start = end
    return is_known
