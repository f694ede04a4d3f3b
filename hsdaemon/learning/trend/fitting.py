"""Fitting a preference learner, with its penalty chosen on people whom it did not see."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from hsdaemon.affect import AXES
from hsdaemon.config.trend_model import Learner
from hsdaemon.dsp.kernel import Floats
from hsdaemon.learning.trend.views import View, scales

UNITS = 8
PENALTIES = (0.1, 0.03, 0.01, 0.003, 0.001, 0.0003)
"""Tried in this order, for as long as each does better than the last."""
ITERATIONS = 40
HELD_SHARE = 3
"""Every third group is held back to choose the penalty."""


def fit_learner(seen: View, directions: Floats, groups: NDArray[np.str_]) -> Learner:
    """Fit to pairs' directions, of shape (pairs, axes), on the axes that have any."""
    sizes = scales(*seen)
    is_used, has_pairs = sizes > 0, directions.any(axis=0)
    inputs = (np.nan_to_num(seen.values[:, is_used]) / sizes[is_used]).astype(np.float32)
    targets = directions[:, has_pairs].astype(np.float32)
    shape = (inputs.shape[1] + targets.shape[1], UNITS)
    start = np.random.default_rng(0).normal(size=shape) * 0.5
    start[: inputs.shape[1]] /= np.sqrt((inputs**2).sum(axis=1).mean())
    penalty = _choose_penalty(start, inputs, targets, groups)
    first, second = np.split(_descend(start, inputs, targets, penalty), [inputs.shape[1]])
    names, axes = np.array(seen.names)[is_used].tolist(), np.array(AXES)[has_pairs].tolist()
    return Learner(
        first=dict(zip(names, _rounded(first / sizes[is_used, None]), strict=True)),
        second=dict(zip(axes, _rounded(second), strict=True)),
    )


def _choose_penalty(
    start: Floats,
    inputs: NDArray[np.float32],
    targets: NDArray[np.float32],
    groups: NDArray[np.str_],
) -> float:
    names, places = np.unique(groups, return_inverse=True)
    if len(names) == 1:  # Thirds of the one group's time stand in.
        places = np.arange(len(groups)) * HELD_SHARE // len(groups)
    is_held = places % HELD_SHARE == 1
    chosen, least = PENALTIES[0], math.inf
    for penalty in PENALTIES:
        weights = _descend(start, inputs[~is_held], targets[~is_held], penalty)
        loss, _ = _loss(weights.ravel(), inputs[is_held], targets[is_held], 0.0)
        if loss > least + 1e-3:
            break
        chosen, least = penalty, min(loss, least)
    return chosen


def _descend(
    start: Floats, inputs: NDArray[np.float32], targets: NDArray[np.float32], penalty: float
) -> Floats:
    options = {"maxiter": ITERATIONS}
    arguments = (inputs, targets, penalty)
    found = minimize(_loss, start.ravel(), arguments, "L-BFGS-B", jac=True, options=options)
    weights: Floats = found.x.reshape(start.shape)
    return weights


def _loss(
    flat: Floats, inputs: NDArray[np.float32], targets: NDArray[np.float32], penalty: float
) -> tuple[float, Floats]:
    """Give the penalised log-loss and its gradient. A target of 0 does not count."""
    first, second = np.split(flat.reshape(-1, UNITS).astype(np.float32), [inputs.shape[1]])
    hidden, count = np.tanh(inputs @ first), max(int(np.count_nonzero(targets)), 1)
    margins = targets * (hidden @ second.T)
    pull = -targets * expit(-margins) / np.float32(count)
    gradient = np.vstack((inputs.T @ (pull @ second * (1 - hidden**2)), pull.T @ hidden))
    loss = np.logaddexp(0, -margins[targets != 0]).sum(dtype=float) / count
    return float(loss + penalty * (flat @ flat) / 2), gradient.ravel() + penalty * flat


def _rounded(rows: Floats) -> list[list[float]]:
    return [[float(f"{weight:.3g}") for weight in row] for row in rows.tolist()]
