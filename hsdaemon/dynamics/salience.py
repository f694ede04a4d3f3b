"""Which features stand out in a window, by Otsu's threshold (1979) on their sizes.

LaScA splits a window's normalised features in two. That alone would name something even in a
blank face, so a salient feature must also depart from the usual by the lexicon's step.
"""

import numpy as np
from numpy.typing import NDArray

from hsdaemon.dsp.kernel import Floats, kernel


@kernel
def otsu_threshold(sizes: Floats) -> float:
    """Give the least value of the upper class, of the two that lie furthest apart.

    A window has so few values that every split is tried, with no histogram.
    """
    ranked, total = np.sort(sizes), sizes.sum()
    threshold, most, lower = ranked[0], 0.0, 0.0
    for count in range(1, len(ranked)):
        lower += ranked[count - 1]
        rest = len(ranked) - count
        between = count * rest * ((total - lower) / rest - lower / count) ** 2
        if between > most:
            threshold, most = ranked[count], between
    return float(threshold)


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
        for row in range(start, end):
            departure = departures[side, worded[row, 0]]
            is_known |= not np.isnan(departure)
            if (departure > 0 and worded[row, 2]) or (departure < 0 and worded[row, 3]):
                sizes[row - start] = abs(departure)
        if sizes.max() >= 1:
            # Roots keep one huge departure from hiding every other.
            sizes = np.sqrt(sizes)
            least = max(otsu_threshold(sizes), 1.0)
            for row in range(start, end):
                if sizes[row - start] >= least:
                    marks[row] = 1 if departures[side, worded[row, 0]] > 0 else -1
        start = end
    return is_known
