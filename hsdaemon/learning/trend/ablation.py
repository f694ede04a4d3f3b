"""The experiment: every method and control on the same pairs, scored on unseen people."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hsdaemon.affect import AXES
from hsdaemon.config.lexicon import Lexicon
from hsdaemon.config.trend_model import Learner, Method, uses_words
from hsdaemon.dsp.kernel import Floats
from hsdaemon.dynamics.preference import Preference
from hsdaemon.learning.folds import folds_of
from hsdaemon.learning.trend.fitting import fit_learner
from hsdaemon.learning.trend.pairs import Pairs
from hsdaemon.learning.trend.views import Control, View, view

FOLDS = 5
CONTROLS: tuple[Control, ...] = ("shuffled lexicon", "random embeddings")
DIFFERENCING = "published estimates, differenced"


class Arm(NamedTuple):
    """A method, or a control for one."""

    method: Method
    control: Control | None = None

    def __str__(self) -> str:
        return ", ".join(filter(None, self))


def arms_of(methods: Sequence[Method]) -> list[Arm]:
    """List the methods, each followed by its controls if it uses words."""
    return [
        Arm(method, control)
        for method in methods
        for control in (None, *(CONTROLS if uses_words(method) else ()))
    ]


def run_arms(pairs: Pairs, arms: Sequence[Arm], lexicon: Lexicon) -> dict[str, Floats]:
    """Give each arm's hits, after those of plain differencing, which learns nothing."""
    unknown = np.full(len(pairs.groups), np.nan)
    moved = np.column_stack([pairs.columns.get(f"published {axis}", unknown) for axis in AXES])
    hits = {DIFFERENCING: hits_of(pairs, 0.5 + moved)}
    for arm in arms:
        names, values = view(pairs, arm.method, lexicon, arm.control)
        rises = np.full(pairs.directions.shape, np.nan)
        for is_out in folds_of(pairs.groups, FOLDS):
            if np.nan_to_num(values[~is_out]).any():
                taught = View(names, values[~is_out])
                learner = fit_learner(taught, pairs.directions[~is_out], pairs.groups[~is_out])
                rises[is_out] = predict([learner], View(names, values[is_out]))
        hits[str(arm)] = hits_of(pairs, rises)
    return hits


def predict(learners: Sequence[Learner], seen: View) -> Floats:
    """Give the probabilities of a rise, (pairs, axes), by the code that the daemon runs."""
    preference = Preference(learners, seen.names)
    answers = map(preference.rises, np.ascontiguousarray(seen.values))
    return np.array([[rises.get(axis, np.nan) for axis in AXES] for rises in answers])


def hits_of(pairs: Pairs, rises: Floats) -> Floats:
    """Give 1 for a right direction, 0 for a wrong one and a half for none; NaN if not a pair."""
    hits = (1 + pairs.directions * np.sign(np.nan_to_num(rises - 0.5).round(9))) / 2
    return np.where(pairs.directions == 0, np.nan, hits)
