"""The kinds of classifier. Each maps standardised inputs to the numbers of a ``Classifier``."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import minimize

from hsdaemon.channels.evidence import CUE, RELATIVE
from hsdaemon.dsp.kernel import Floats
from hsdaemon.learning.fitting import least_squares
from hsdaemon.learning.lab.lessons import Places
from hsdaemon.learning.lab.selection import RIDGE, select

PENALTY = 0.03
"""On logistic regression's squared weights. A tenth or ten times as much scores about the same."""
SHRINKAGE = 0.05
"""Added to variances, which are about 1, so that alike inputs leave them invertible."""
THRESHOLDS = np.linspace(-1.5, 1.5, 13)
"""Those that are tried, in standard deviations."""

type Numbers = dict[str, Floats]


class Sample(NamedTuple):
    """The rows that a classifier is fitted to."""

    values: Floats
    shares: Floats
    """How far each row belongs to each class."""
    weights: Floats
    """They sum to 1."""
    folds: Places


class Method(NamedTuple):
    """How a classifier is made."""

    fit: Callable[[Sample], Numbers]
    reads: Callable[[str], bool] = lambda name: True
    """Tells which inputs it is offered."""


def cross_entropy(logits: Floats, shares: Floats, weights: Floats) -> tuple[float, Floats]:
    """Give the weighted loss, and its slope by each logit."""
    logits = logits - logits.max(axis=1, keepdims=True)
    odds = np.exp(logits)
    totals = odds.sum(axis=1, keepdims=True)
    loss = weights @ (np.log(totals[:, 0]) - (shares * logits).sum(axis=1))
    return float(loss), weights[:, None] * (odds / totals - shares)


def logistic(sample: Sample) -> Numbers:
    """Fit a ridge logistic regression. Unlike scikit-learn's, it takes shares of classes."""
    values, shares, weights, _ = sample
    shape = values.shape[1] + 1, shares.shape[1]

    def loss(flat: Floats) -> tuple[float, Floats]:
        slopes, offsets = np.split(flat.reshape(shape), [-1])
        error, by_logit = cross_entropy(values @ slopes + offsets, shares, weights)
        gradient = np.vstack((values.T @ by_logit + PENALTY * slopes, by_logit.sum(axis=0)))
        return error + PENALTY / 2 * float((slopes**2).sum()), gradient.ravel()

    start = np.zeros(shape).ravel()
    found = minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-6).x.reshape(shape)
    return {"projection": found[:-1], "offsets": found[-1]}


def discriminant(sample: Sample) -> Numbers:
    """Fit a linear discriminant by least squares."""
    slopes, offsets = least_squares(sample.values, sample.shares, sample.weights, RIDGE)
    return {"projection": slopes, "offsets": offsets}


def fisher_directions(sample: Sample) -> Floats:
    """Give the directions that best part the classes against their spread, the best first."""
    values, shares, weights, _ = sample
    centred = values - weights @ values
    sizes = np.maximum(weights @ shares, 1e-12)
    means = (shares.T * weights) @ centred / sizes[:, None]
    between = (means.T * sizes) @ means
    within = (centred.T * weights) @ centred - between + SHRINKAGE * np.eye(len(between))
    directions: Floats = eigh(between, within)[1][:, ::-1][:, : shares.shape[1] - 1]
    return directions


def fisher(sample: Sample) -> Numbers:
    """Project, and measure the Mahalanobis distance to each class by its own covariance.

    A wide class pays for its width, as in a Gaussian's density, or it would take every outlier.
    """
    projection = fisher_directions(sample)
    points = sample.values @ projection
    centres, whitenings, offsets = [], [], []
    for weights in sample.shares.T * sample.weights:
        size = max(weights.sum(), 1e-12)
        centres.append(weights @ points / size)
        covariance = ((points - centres[-1]).T * weights) @ (points - centres[-1]) / size
        root = np.linalg.cholesky(covariance + SHRINKAGE * np.eye(len(covariance)))
        whitenings.append(np.linalg.inv(root).T)
        offsets.append(np.log(size) - np.log(root.diagonal()).sum())
    numbers = {"centres": centres, "whitenings": whitenings, "offsets": offsets}
    return {"projection": projection} | {key: np.array(own) for key, own in numbers.items()}


def thresholds(sample: Sample) -> Numbers:
    """Choose one threshold fewer than there are classes, each best for what the others leave."""
    values, shares, weights, _ = sample
    columns, levels = list[int](), list[float]()
    missed = shares - weights @ shares
    for _ in range(shares.shape[1] - 1):
        gains = []
        for level in THRESHOLDS:
            weights_above = (values > level).T * weights
            above = weights_above.sum(axis=1)
            gains.append(((weights_above @ missed) ** 2).sum(axis=1) / (above - above**2 + RIDGE))
        place, column = divmod(int(np.argmax(gains)), values.shape[1])
        columns.append(column)
        levels.append(THRESHOLDS[place])
        passed = (values[:, columns] > levels).astype(float)
        steps, offsets = least_squares(passed, shares, weights, RIDGE)
        missed = shares - passed @ steps - offsets
    picking = np.eye(values.shape[1])[:, columns]
    return {
        "projection": picking,
        "thresholds": np.array(levels),
        "steps": steps,
        "offsets": offsets,
    }


def after_selection(fit: Callable[[Sample], Numbers]) -> Callable[[Sample], Numbers]:
    """Give a classifier only the inputs that SFFS chooses."""

    def fit_to_chosen(sample: Sample) -> Numbers:
        columns = select(*sample)
        numbers = fit(sample._replace(values=sample.values[:, columns]))
        picking = np.eye(sample.values.shape[1])[:, columns]
        return numbers | {"projection": picking @ numbers["projection"]}

    return fit_to_chosen


DEFAULT = "logistic"
METHODS = {
    "logistic": Method(logistic),
    "fisher": Method(fisher),
    "sffs": Method(after_selection(discriminant)),
    "hybrid": Method(after_selection(fisher)),
    "thresholds": Method(thresholds, lambda name: name.endswith(RELATIVE)),
    "cues": Method(discriminant, lambda name: f".{CUE}" in name and not name.endswith(RELATIVE)),
}
