"""Scoring the answers to one question, beside what chance and the clock alone would score."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from hsdaemon.dsp.kernel import Floats
from hsdaemon.learning.lab.lessons import Lessons, Places, stretch_labels
from hsdaemon.learning.scores import Interval, jackknife
from hsdaemon.models.lab import CLASS

CLOCK = "elapsed time alone"
UNTAUGHT = "without this model"
CLOCK_BINS = 20
SHUFFLES = 200


class Mark(NamedTuple):
    """How one channel, or all together, did."""

    per_second: Interval
    per_stretch: Interval
    """Of the mean answer over each labelled stretch."""
    answered_share: float


class Marks(NamedTuple):
    """All that is known of one question."""

    measure: str
    chance: float
    chance_ceiling: float
    """The same answers score less than this in 95 % of shuffles of the labels."""
    headline: str
    """Whose answers the daemon would publish."""
    by_reader: dict[str, Mark]
    classes: list[str]
    """For an axis, the ratings up to their median and above it."""
    confusion: list[list[int]]
    """Seconds: a row for each true class, a column for each answer, and one for no answer."""

    @property
    def beats_chance(self) -> bool:
        """Ask that it stand out both among people and among shuffles."""
        score = self.by_reader[self.headline].per_second
        return score.value > self.chance_ceiling and not score.low <= self.chance


class Examiner:
    """Balanced accuracy for classes and Pearson's r for an axis. No answer counts as a guess."""

    def __init__(self, lessons: Lessons, question: str) -> None:
        self.lessons, self.question = lessons, question
        self.rows = np.flatnonzero(np.isfinite(lessons.truth[question]))
        self.truth = lessons.truth[question][self.rows]
        self.group, self.stretch = (
            np.unique(places[self.rows], return_inverse=True)[1]
            for places in (lessons.group, lessons.stretch)
        )
        self.labels = stretch_labels(question, self.truth, self.stretch)
        self.group_of_stretch = self.group[np.unique(self.stretch, return_index=True)[1]]
        self.score = _balanced_accuracy if question == CLASS else _correlation

    def mark(self, answers: dict[str, Floats], headline: str, given: Collection[str] = ()) -> Marks:
        """Score everyone who answered. Those ``given`` learned nothing from these lessons."""
        own = {reader: values[self.rows] for reader, values in answers.items()}
        if self.question == CLASS:
            classes, chance = self.lessons.classes, 1 / len(np.unique(self.truth))
            truth, given = self.truth, _likeliest(own[headline])
        else:
            levels = np.unique(self.truth)
            cut = min(np.median(self.truth), levels[-2:].mean())
            classes, chance = [f"up to {cut:z.2f}", f"above {cut:z.2f}"], 0.0
            truth, given = (
                (self.truth > cut).astype(float),
                np.where(np.isnan(own[headline]), 2, own[headline] > cut),
            )
        confusion = _confusions(truth, given, self.group, len(classes)).sum(axis=0)
        return Marks(
            measure="balanced accuracy" if self.question == CLASS else "r",
            chance=chance,
            chance_ceiling=self._ceiling(own[headline]),
            headline=headline,
            by_reader={
                reader: self._mark(values, reader not in given) for reader, values in own.items()
            },
            classes=classes,
            confusion=confusion.astype(int).tolist(),
        )

    def answer_by_clock(self, folds: Places) -> Floats:
        """Answer from the time since the recording began, as the other folds suggest.

        Where everyone meets the conditions in one order, this scores well and means nothing.
        """
        lessons, rows = self.lessons, self.rows
        edges = np.quantile(lessons.elapsed_s[rows], np.linspace(0, 1, CLOCK_BINS + 1)[1:-1])
        bins, shares = edges.searchsorted(lessons.elapsed_s), lessons.shares(self.question, rows)
        expected = np.full((len(bins), shares.shape[1]), np.nan)
        for fold in np.unique(folds[rows]):
            if (is_seen := folds[rows] != fold).any():
                weighted = shares[is_seen].T * lessons.weights(self.question, rows[is_seen])
                sums = np.array([np.bincount(bins[rows[is_seen]], w, CLOCK_BINS) for w in weighted])
                with np.errstate(invalid="ignore"):
                    expected[folds == fold] = (sums / sums.sum(axis=0)).T[bins[folds == fold]]
        return expected if self.question == CLASS else expected[:, 1] - expected[:, 0]

    def _mark(self, answers: Floats, is_cross_validated: bool) -> Mark:
        columns = answers.reshape(len(answers), -1).T
        is_answered = np.isfinite(columns[0])
        sums = [np.bincount(self.stretch, np.nan_to_num(column)) for column in columns]
        with np.errstate(invalid="ignore"):
            means = (sums / np.bincount(self.stretch, is_answered)).T.reshape(
                -1, *answers.shape[1:]
            )
        return Mark(
            self._interval(self._sums(self.truth, answers, self.group), is_cross_validated),
            self._interval(
                self._sums(self.labels, means, self.group_of_stretch), is_cross_validated
            ),
            float(is_answered.mean()),
        )

    def _interval(self, sums: Floats, is_cross_validated: bool) -> Interval:
        least = 0 if self.question == CLASS else -1
        found = jackknife(self.score, sums, is_cross_validated=is_cross_validated)
        return Interval(*np.clip(found, least, 1).tolist())

    def _ceiling(self, answers: Floats) -> float:
        random, few = np.random.default_rng(1), slice(None, None, len(answers) // 5000 + 1)
        answers, stretch = answers[few], self.stretch[few]
        shuffles = (random.permutation(self.labels)[stretch] for _ in range(SHUFFLES))
        scores = [self.score(self._sums(truth, answers, stretch * 0)[0]) for truth in shuffles]
        return float(np.percentile(scores, 95))

    def _sums(self, truth: Floats, answers: Floats, group: Places) -> Floats:
        """Give what the score needs of each group."""
        if self.question == CLASS:
            return _confusions(truth, _likeliest(answers), group, answers.shape[1])
        is_known = np.isfinite(answers)
        given = np.where(is_known, answers - answers[is_known].sum() / max(is_known.sum(), 1), 0.0)
        terms = (None, truth, given, truth * truth, given * given, truth * given)
        return np.column_stack([np.bincount(group, term) for term in terms])


def _likeliest(logits: Floats) -> Floats:
    """Give the place of each answer; one past the last class for none."""
    places: Floats = np.where(np.isnan(logits[:, 0]), logits.shape[1], logits.argmax(axis=1))
    return places


def _confusions(truth: Floats, given: Floats, group: Places, classes: int) -> Floats:
    counts = np.zeros((group.max() + 1, classes, classes + 1))
    np.add.at(counts, (group, truth.astype(int), given.astype(int)), 1)
    return counts


def _balanced_accuracy(confusion: Floats) -> float:
    seconds = confusion.sum(axis=1)
    right = confusion.diagonal() + confusion[:, -1] / len(confusion)
    return float(np.mean(right[seconds > 0] / seconds[seconds > 0]))


def _correlation(sums: Floats) -> float:
    truth, given, truth_squared, given_squared, product = sums[1:] / sums[0]
    spreads = (truth_squared - truth**2) * (given_squared - given**2)
    return float((product - truth * given) / np.sqrt(spreads)) if spreads > 1e-20 else 0.0
