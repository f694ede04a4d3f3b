"""Accuracies and paired differences, with their intervals over people."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from hsdaemon.affect import AXES
from hsdaemon.dsp.kernel import Floats
from hsdaemon.learning.scores import Interval, jackknife
from hsdaemon.learning.trend.ablation import CONTROLS
from hsdaemon.learning.trend.pairs import Pairs

_CONTRASTS = {
    "measures less estimates": ("measures", "estimates"),
    "lasca less features": ("lasca", "features"),
    **{f"{m} less {c}": (m, f"{m}, {c}") for m in ("words", "lasca") for c in CONTROLS},
}


class Marks(NamedTuple):
    """In percent, by name and then by axis."""

    pairs: dict[str, int]
    accuracy: dict[str, dict[str, Interval]]
    gain: dict[str, dict[str, Interval]]
    """Of one arm over another, on the same pairs."""


def mark(pairs: Pairs, hits: Mapping[str, Floats]) -> Marks:
    """Score each arm's hits, and every contrast whose two arms were run."""
    counts = zip(AXES, np.count_nonzero(pairs.directions, axis=0).tolist(), strict=True)
    return Marks(
        {axis: count for axis, count in counts if count},
        {name: _by_axis(pairs, own, 0) for name, own in hits.items()},
        {
            name: _by_axis(pairs, hits[one] - hits[other], -100)
            for name, (one, other) in _CONTRASTS.items()
            if one in hits and other in hits
        },
    )


def as_rows(title: str, marks: Marks) -> list[list[str]]:
    """Give a table's header and rows."""
    rows = [[title, *(f"{axis.title()}, {count} pairs" for axis, count in marks.pairs.items())]]
    for scores, form in (marks.accuracy, ".1f"), (marks.gain, "+z.1f"):
        for name, own in scores.items():
            cells = (f"{s.value:{form}} ({s.low:{form}} to {s.high:{form}})" for s in own.values())
            rows.append([name, *cells])
    return rows


def as_markdown(title: str, marks: Marks) -> list[str]:
    """Give the table's lines, with its columns lined up."""
    header, *rows = as_rows(title, marks)
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * width for width in widths]
    return [
        f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |"
        for row in (header, rule, *rows)
    ]


def _by_axis(pairs: Pairs, values: Floats, least: float) -> dict[str, Interval]:
    scores = {}
    for axis, directions, own in zip(AXES, pairs.directions.T, values.T, strict=True):
        if (groups := pairs.groups[directions != 0]).size:
            _, person = np.unique(groups, return_inverse=True)
            percents = np.bincount(person, 100 * own[directions != 0])
            sums = np.column_stack((percents, np.bincount(person))).astype(float)
            value, low, high = jackknife(_mean, sums, is_cross_validated=True)
            scores[axis] = Interval(value, max(low, least), min(high, 100))
    return scores


def _mean(total: Floats) -> float:
    return float(total[0] / total[1])
