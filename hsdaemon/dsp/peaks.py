"""Finding repeated waves, such as QRS complexes and pulses, as peaks of an envelope."""

import math
from typing import Any

import numpy as np

from hsdaemon.dsp.kernel import Floats, Record, kernel, record

KEPT = 2048
MASK = KEPT - 1
SHAPES_KEPT = 6


def peak_trace() -> Record:
    """Make the state of a search: rings of the wave and its envelope, indexed by cell."""
    return record(
        wave=("f8", KEPT),
        envelope=("f8", KEPT),
        peak_cell="i8",
        peak_height="f8",
        found=("i8", 16),
        skew="f8",
        is_inverted="?",
    )


@kernel
def note_sample(trace: Any, cell: int, wave: float, envelope: float, wait: int, found: int) -> int:
    """Keep a sample. A peak that nothing higher follows for ``wait`` cells joins ``found``.

    Returns how many have now been found.
    """
    trace.wave[cell & MASK], trace.envelope[cell & MASK] = wave, envelope
    if envelope > trace.peak_height and envelope > trace.envelope[(cell - 1) & MASK]:
        trace.peak_cell, trace.peak_height = cell, envelope
    elif trace.peak_height > 0 and cell - trace.peak_cell >= wait:
        trace.found[found] = trace.peak_cell
        trace.peak_height = 0.0
        return found + 1
    return found


@kernel
def vertex(ring: Floats, cell: int) -> float:
    """Place a peak between cells, by the parabola through it and its neighbours."""
    before, at, after = ring[(cell - 1) & MASK], ring[cell & MASK], ring[(cell + 1) & MASK]
    curve = before - 2 * at + after
    return cell + (min(max(0.5 * (before - after) / curve, -0.5), 0.5) if curve else 0.0)


@kernel
def extremes(ring: Floats, first: int, last: int) -> tuple[int, int]:
    """Return the cells of the lowest and the highest value from ``first`` to ``last``."""
    low = high = first
    for cell in range(first, last + 1):
        if ring[cell & MASK] < ring[low & MASK]:
            low = cell
        if ring[cell & MASK] > ring[high & MASK]:
            high = cell
    return low, high


@kernel
def compare_shape(shapes: Floats, turn: int, ring: Floats, first: int) -> tuple[float, float]:
    """Correlate the wave from ``first`` with the usual shape and with the last few.

    Row 0 of ``shapes`` is the running mean; the wave replaces the oldest of the others.
    Returns its correlation with the mean and the best with any.
    """
    length = shapes.shape[1]
    shape = np.empty(length)
    mean = power = 0.0
    for place in range(length):
        mean += ring[(first + place) & MASK] / length
    for place in range(length):
        shape[place] = ring[(first + place) & MASK] - mean
        power += shape[place] ** 2
    usual = best = 0.0
    for row in range(len(shapes)):
        product = row_power = 0.0
        for place in range(length):
            product += shape[place] * shapes[row, place]
            row_power += shapes[row, place] ** 2
        correlation = product / math.sqrt(power * row_power) if power * row_power > 0 else 0.0
        usual, best = correlation if row == 0 else usual, max(best, correlation)
    for place in range(length):
        value = shape[place] / math.sqrt(power) if power > 0 else 0.0
        shapes[1 + turn % (len(shapes) - 1), place] = value
        shapes[0, place] += 0.1 * (value - shapes[0, place])
    return usual, best
