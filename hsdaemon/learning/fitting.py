"""Fitting one axis of a local classifier, and finding out whether it beats chance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from hsdaemon.dsp.kernel import Floats
from hsdaemon.learning.scores import Interval, correlation, over_people
from hsdaemon.models.linear import AxisModel, LinearModel, Term

FOLDS = 5


@dataclass(frozen=True)
class Lesson:
    """One person's cues, with what the model should answer to them."""

    corpus: str
    subject: str
    cues: dict[str, Floats]
    target: Floats
    weight: Floats
    is_zero: NDArray[np.bool_]
    """The rows whose median answer is to be 0, if any."""


def least_squares(
    values: Floats, targets: Floats, weights: Floats, ridge: float = 0.0
) -> tuple[Floats, Floats]:
    """Give the slopes and the intercept, for one column of targets or several."""
    shares = weights / weights.sum()
    centred = values - (mean := shares @ values)
    weighted = centred.T * shares
    slopes = np.linalg.solve(weighted @ centred + ridge * np.eye(len(mean)), weighted @ targets)
    return slopes, shares @ targets - mean @ slopes


def bound(values: Floats, tail_pct: float) -> tuple[Floats, Floats, Floats, Floats]:
    """Give each column's low, usual and high value, and the values filled in and held to those."""
    low, usual, high = np.nanpercentile(values, [tail_pct, 50, 100 - tail_pct], axis=0)
    return low, usual, high, np.clip(np.where(np.isnan(values), usual, values), low, high)


def fit_axis(lessons: Sequence[Lesson]) -> AxisModel:
    """Fit by weighted least squares.

    Where rest is the zero, the answers are then stretched to the spread of the targets. Least
    squares pulls a weak channel's answers in, and fusion would count that as a vote for calm.
    """
    names = list(lessons[0].cues)
    cues = np.column_stack(
        [np.concatenate([part.cues[name] for part in lessons]) for name in names]
    )
    target = np.concatenate([part.target for part in lessons])
    weight = np.concatenate([part.weight for part in lessons])
    is_zero = np.concatenate([part.is_zero for part in lessons])
    low, usual, high, cues = bound(cues, 0.1)
    slopes, offset = least_squares(cues, target, weight)
    intercept = float(offset)
    if is_zero.any():
        variances = np.cov(target, cues @ slopes, aweights=weight).diagonal()
        slopes *= np.sqrt(variances[0] / variances[1])
        intercept = -float(np.median(cues[is_zero] @ slopes))
    numbers = np.column_stack((slopes, low, high, usual)).round(4).tolist()
    terms = tuple(Term(name, *row) for name, row in zip(names, numbers, strict=True))
    return AxisModel(terms, round(intercept, 4), sd=1.0)


def fit_and_check(lessons: Sequence[Lesson]) -> tuple[AxisModel, dict[str, Interval]]:
    """Fit on everyone. Take the spread, and each corpus's r, from people left out."""
    people: dict[str, dict[str, tuple[Floats, Floats]]] = {}
    squares = weights = 0.0
    for fold in range(FOLDS):
        model = fit_axis([part for part in lessons if _fold(part) != fold])
        for part in lessons:
            if _fold(part) == fold:
                answers = _answer(model, part.cues)
                people.setdefault(part.corpus, {})[part.subject] = part.target, answers
                squares += float(part.weight @ (answers - part.target) ** 2)
                weights += part.weight.sum()
    scores = {
        corpus: over_people(correlation, [*pairs.values()]) for corpus, pairs in people.items()
    }
    return replace(fit_axis(lessons), sd=round(float(np.sqrt(squares / weights)), 3)), scores


def beats_chance(scores: dict[str, Interval]) -> bool:
    """Ask for an interval above 0 in most corpora, and in at least two."""
    passed = sum(score.low > 0 for score in scores.values())
    return passed >= 2 and passed > len(scores) / 2


def _fold(lesson: Lesson) -> int:
    return crc32(f"{lesson.corpus}/{lesson.subject}".encode()) % FOLDS


def _answer(model: AxisModel, cues: dict[str, Floats]) -> Floats:
    decide = LinearModel({"": model}).decide
    rows = np.column_stack(list(cues.values())).tolist()
    return np.array([decide(dict(zip(cues, row, strict=True))).axes[""][0] for row in rows])
