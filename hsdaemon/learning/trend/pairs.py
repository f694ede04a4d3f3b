"""Pairs of adjacent windows whose ratings differ, as the engine compared them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsdaemon.affect import AXES, Estimate
from hsdaemon.dsp.kernel import Floats
from hsdaemon.engine.person import Person

SCALE = 2.0
"""Ratings run from -1 to 1."""
SIDES = ("before", "after")
MARKS = {"high": 1.0, "low": -1.0}


class Pairs(NamedTuple):
    """A row for each pair."""

    groups: NDArray[np.str_]
    """Who or what is left out together."""
    directions: Floats
    """(pairs, axes): 1 for a rise, -1 for a fall, and 0 for too small or unknown a change."""
    columns: Mapping[str, Floats]
    """As ``look`` names them, NaN if unknown. ``published AXIS`` is here its windows' change."""


def look(person: Person, estimate: Estimate) -> dict[str, float]:
    """Give a tick's comparison as flat numbers: changes, cues, and the estimate itself."""
    seen = {f"published {axis}": mean for axis, (mean, _) in estimate.axes.items()}
    if comparison := person.follower.comparison(estimate.t):
        seen |= comparison.changes
        for kind, both in comparison.cues.items():
            seen[f"worded {kind}"] = 1.0
            for side, cues in zip(SIDES, both, strict=True):
                seen |= {f"{side} {kind}.{name}": MARKS[direction] for name, direction in cues}
    return seen


def find_pairs(
    group: str,
    t: Floats,
    columns: Mapping[str, Floats],
    ratings: Mapping[str, Floats],
    *,
    window_s: float,
    change: float,
    every_s: float = 1.0,
) -> Pairs:
    """Take the ticks at which the mean rating has moved by over ``change`` of the scale."""
    moved = np.column_stack(
        [_moved(t, ratings.get(axis, np.nan * t), window_s, least_share=0.5) for axis in AXES]
    )
    directions = np.where(abs(moved) > change * SCALE + 1e-9, np.sign(moved), 0.0)
    rows = np.flatnonzero(directions.any(axis=1) & (t % every_s == 0))
    taken = {
        name: (_moved(t, column, window_s) if name.startswith("published ") else column)[rows]
        for name, column in columns.items()
    }
    return Pairs(np.full(len(rows), group), directions[rows], taken)


def join(parts: Sequence[Pairs]) -> Pairs:
    """Put pairs together, whichever columns each has."""
    return Pairs(
        np.concatenate([part.groups for part in parts]),
        np.concatenate([part.directions for part in parts]),
        {
            name: np.concatenate(
                [part.columns.get(name, np.full(len(part.groups), np.nan)) for part in parts]
            )
            for name in sorted({name for part in parts for name in part.columns})
        },
    )


def _moved(t: Floats, values: Floats, window_s: float, least_share: float = 0.0) -> Floats:
    """Give the mean of the window that ends at each tick, less that of the window before."""
    is_known = np.isfinite(values)
    sums, counts = (np.append(0, np.cumsum(x)) for x in (np.where(is_known, values, 0), is_known))
    edges = t.searchsorted(t - window_s * np.array([[2], [1], [0]]), "right")
    known, ticks = np.diff(counts[edges], axis=0), np.diff(edges, axis=0)
    enough = known > least_share * ticks.max(axis=0)
    before, after = np.where(enough, np.diff(sums[edges], axis=0) / np.maximum(known, 1), np.nan)
    moved: Floats = after - before
    return moved
