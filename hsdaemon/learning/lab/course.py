"""Teaching one channel one question. Nothing is chosen or calibrated on a fold that is left out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from hsdaemon.dsp.kernel import Floats
from hsdaemon.learning.fitting import bound
from hsdaemon.learning.lab.lessons import Lessons, Places
from hsdaemon.learning.lab.methods import METHODS, Sample, cross_entropy
from hsdaemon.models.lab import CLASS, Classifier
from hsdaemon.models.scoring import Scorer, expected_value

TAIL_PCT = 1.0
LEAST_KNOWN = 0.2
"""An input is of use if it is known in this share of its channel's seconds."""
LEAST_ROWS = 5
DROPPED = 0.3
"""A classifier of several channels sees each second again, with this share of them missing."""
TEMPERATURES = (1e-3, 100.0)
LEAST_SD = 0.05


class Graduate(NamedTuple):
    """A calibrated classifier, and by how much it beat a constant answer on folds it never saw."""

    classifier: Classifier
    gain: float


class Standardised(NamedTuple):
    """The usable columns of some rows, and what was done to them."""

    columns: Places
    low: Floats
    usual: Floats
    high: Floats
    scale: Floats
    values: Floats


def standardise(table: Floats, weights: Floats, channel_of: Places) -> Standardised | None:
    """Give the columns that are known and vary a spread of 1 about their mean, if any are.

    The mean is weighted like the classes, so that an unknown input favours none of them.
    """
    known = np.isfinite(table).sum(axis=0)
    most_known = np.array([known[channel_of == channel].max() for channel in channel_of])
    columns = np.flatnonzero(known >= np.maximum(LEAST_KNOWN * most_known, LEAST_ROWS))
    if not len(columns):
        return None
    low, _, high, values = bound(table[:, columns], TAIL_PCT)
    is_known = np.isfinite(table[:, columns])
    usual = weights @ (values * is_known) / (weights @ is_known)
    values = np.where(is_known, values, usual)
    scale = values.std(axis=0)
    if not (varies := scale > 1e-9 * (1 + abs(usual))).any():
        return None
    values = (values - usual)[:, varies] / scale[varies]
    return Standardised(
        columns[varies], low[varies], usual[varies], high[varies], scale[varies], values
    )


class Course:
    """Fits are kept by the folds that they leave out, since inner and outer folds share them."""

    def __init__(
        self, lessons: Lessons, folds: Places, question: str, channels: Sequence[str], method: str
    ) -> None:
        self.lessons, self.question, self.method = lessons, question, method
        columns = [
            place
            for place, name in enumerate(lessons.names)
            if name.partition(".")[0] in channels and METHODS[method].reads(name)
        ]
        self.names = [lessons.names[place] for place in columns]
        self.channel_of = np.array([channels.index(n.partition(".")[0]) for n in self.names], int)
        rows = lessons.taught_rows[np.isfinite(lessons.truth[question][lessons.taught_rows])]
        table = lessons.table[np.ix_(rows, np.array(columns, int))]
        has_signal = np.isfinite(table).any(axis=1)
        self.rows, self.table = rows[has_signal], table[has_signal]
        self.folds = folds[self.rows]
        self.fits: dict[frozenset[int], Classifier | None] = {}

    def graduate(self, *without: int) -> Graduate | None:
        """Fit on the other folds, and calibrate on each of those in turn. None if too few are."""
        if not (classifier := self._fit(*without)):
            return None
        logits = np.full((len(self.rows), len(classifier.offsets)), np.nan)
        for fold in set(self.folds.tolist()) - set(without):
            if inner := self._fit(*without, fold):
                is_unseen = self.folds == fold
                logits[is_unseen] = Scorer(inner, self.names).logits(self.table[is_unseen])
        if (is_answered := np.isfinite(logits[:, 0])).sum() < LEAST_ROWS:
            return None
        return self._calibrate(classifier, logits[is_answered], self.rows[is_answered])

    def sample(self, *without: int) -> tuple[Sample, Standardised] | None:
        """Give the other folds' rows, ready for a method."""
        is_seen = ~np.isin(self.folds, without)
        if not is_seen.any():
            return None
        rows, lessons = self.rows[is_seen], self.lessons
        shares, weights = lessons.shares(self.question, rows), lessons.weights(self.question, rows)
        if not (ready := standardise(self.table[is_seen], weights, self.channel_of)):
            return None
        return Sample(ready.values, shares, weights, self.folds[is_seen]), ready

    def _fit(self, *without: int) -> Classifier | None:
        if (key := frozenset(without)) not in self.fits:
            prepared = self.sample(*without)
            self.fits[key] = self._fit_to(*prepared) if prepared else None
        return self.fits[key]

    def _fit_to(self, sample: Sample, ready: Standardised) -> Classifier | None:
        if self.channel_of.any():
            sample = _with_channels_dropped(sample, self.channel_of[ready.columns])
        numbers = METHODS[self.method].fit(sample)
        if not (is_read := numbers["projection"].any(axis=1)).any():
            return None
        numbers["projection"] = (numbers["projection"] / ready.scale[:, None])[is_read]
        numbers |= {key: getattr(ready, key)[is_read] for key in ("low", "usual", "high")}
        inputs = [self.names[column] for column in ready.columns[is_read]]
        listed = {key: own.tolist() for key, own in numbers.items()}
        return Classifier.model_construct(method=self.method, inputs=inputs, **listed)

    def _calibrate(self, classifier: Classifier, logits: Floats, rows: Places) -> Graduate:
        """Scale the logits to be as sure as they proved right. An axis is also shifted."""
        shares = self.lessons.shares(self.question, rows)
        weights = self.lessons.weights(self.question, rows)
        shifted = np.eye(shares.shape[1])[-1] * (self.question != CLASS)

        def loss(numbers: Floats) -> tuple[float, Floats]:
            error, slopes = cross_entropy(
                numbers[0] * logits + numbers[1] * shifted, shares, weights
            )
            return error, np.array([(slopes * logits).sum(), slopes.sum(axis=0) @ shifted])

        found = minimize(loss, [1.0, 0.0], jac=True, bounds=[TEMPERATURES, (-20, 20)])
        temperature, shift = found.x
        constant = np.tile(np.log(weights @ shares + 1e-12), (len(rows), 1))
        gain = cross_entropy(constant, shares, weights)[0] - found.fun
        numbers = _scaled(classifier, temperature)
        numbers["offsets"] = (temperature * np.array(classifier.offsets) + shift * shifted).tolist()
        if self.question != CLASS:
            answers = expected_value(temperature * logits + shift * shifted)
            errors = answers - self.lessons.truth[self.question][rows]
            numbers["sd"] = max(float(np.sqrt(weights @ errors**2)), LEAST_SD)
        return Graduate(classifier.model_copy(update=numbers), float(gain))


def _scaled(classifier: Classifier, factor: float) -> dict[str, object]:
    if classifier.whitenings:
        return {"whitenings": (np.array(classifier.whitenings) * np.sqrt(factor)).tolist()}
    key = "steps" if classifier.steps else "projection"
    return {key: (np.array(getattr(classifier, key)) * factor).tolist()}


def _with_channels_dropped(sample: Sample, channel_of: Places) -> Sample:
    values, shares, weights, folds = sample
    is_kept = np.random.default_rng(0).random((len(values), channel_of.max() + 1)) > DROPPED
    return Sample(
        np.vstack((values, values * is_kept[:, channel_of])),
        np.vstack((shares, shares)),
        np.tile(weights / 2, 2),
        np.tile(folds, 2),
    )
