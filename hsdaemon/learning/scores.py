"""Scores, and their uncertainty over people."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from hsdaemon.dsp.kernel import Floats

type Score = Callable[[Floats, Floats], float]


class Interval(NamedTuple):
    """A score and its 95 % interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


def auroc(truth: Floats, estimate: Floats) -> float:
    """Give the chance that a case with truth above 0 outranks one without.

    A pair with an unknown estimate counts as a toss of a coin.
    """
    from scipy.stats import rankdata  # It takes half a second to load.

    is_known, is_positive = np.isfinite(estimate), truth > 0
    pairs = is_positive.sum() * (~is_positive).sum()
    ranks, known_positive = rankdata(estimate[is_known]), is_positive[is_known]
    count = known_positive.sum()
    wins = ranks[known_positive].sum() - count * (count + 1) / 2
    return float((wins + (pairs - count * (len(ranks) - count)) / 2) / pairs)


def correlation(truth: Floats, estimate: Floats) -> float:
    """Give Pearson's r. An unknown estimate counts as the mean, which tells nothing."""
    filled = np.where(np.isfinite(estimate), estimate, np.nanmean(estimate))
    return float(np.corrcoef(truth, filled)[0, 1])


def over_people(
    score: Score, people: Sequence[tuple[Floats, Floats]], draws: int = 300
) -> Interval:
    """Score everyone's (truth, estimate) pooled, and draw whole people for the interval."""

    def pooled(chosen: Sequence[int]) -> float:
        truth, estimate = (np.concatenate([people[at][side] for at in chosen]) for side in (0, 1))
        return score(truth, estimate)

    resamples = np.random.default_rng(0).integers(len(people), size=(draws, len(people)))
    low, high = np.percentile([pooled(chosen) for chosen in resamples], [2.5, 97.5])
    return Interval(pooled(range(len(people))), float(low), float(high))


def jackknife(
    score: Callable[[Floats], float], sums: Floats, *, is_cross_validated: bool
) -> Interval:
    """Score the total of each person's ``sums``, and leave out each in turn for the interval.

    With Student's t it stays honest for a handful of people, where drawing them does not. In
    cross-validation any two people meet twice, each teaching the model that scores the other.
    On noise both meetings go the same way, which doubles the variance, so that is allowed for.
    """
    total, count = sums.sum(axis=0), len(sums)
    value = score(total)
    if count < 2:
        return Interval(value, np.nan, np.nan)
    variance = (count - 1) * np.var([score(total - own) for own in sums])
    error = np.sqrt((1 + is_cross_validated) * variance)
    reach = float(stdtrit(count - 1, 0.975) * error)
    return Interval(value, value - reach, value + reach)
