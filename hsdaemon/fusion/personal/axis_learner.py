"""Learning from ratings how one axis of the estimate errs for this person."""

import math
from collections.abc import Iterable

import numpy as np

from hsdaemon.dsp.state import Stateful
from hsdaemon.fusion.personal.memory import MOST_LABELS, RatingExample

OFFSETS = ((0.04, 0.9), (0.4, 0.1))
"""The spread of people's offsets, and its probability: only a few have a large one."""
WEIGHT_SD = 0.3
PASSING_SD, PASSING_S = 0.3, 30.0
"""Most of an error belongs to the moment, and fades in about this time."""
RATING_SD = 0.15
_LONG_AGO_S = 3600.0

type Inputs = dict[str, float]


class AxisLearner(Stateful):
    """A Gaussian process on the errors: an offset, a weight for each input, and a passing part.

    So a report moves the estimate at once, but has a lasting effect only as far as reports
    from different moments agree.
    """

    def __init__(self, examples: Iterable[RatingExample] = ()) -> None:
        self.examples = list(examples)
        self.reported_at = -math.inf
        self.offset = self.passing = 0.0
        self.weights: Inputs = {}
        if self.examples:
            self._fit()

    def learn(self, t: float, error: float, inputs: Inputs) -> None:
        """Take a rating's distance from the estimate, and the inputs that stood behind that."""
        since_s = min(t - self.reported_at, _LONG_AGO_S)
        self.examples = [*self.examples[1 - MOST_LABELS :], (since_s, error, inputs)]
        self.reported_at = t
        self._fit()

    def correction(self, t: float, inputs: Inputs) -> float:
        """Give what should be added to the estimate."""
        total = self.offset + self.passing * math.exp(min(self.reported_at - t, 0) / PASSING_S)
        for name, value in inputs.items():
            total += self.weights.get(name, 0.0) * value
        return total

    def _fit(self) -> None:
        steps_s, errors, inputs = zip(*self.examples, strict=True)
        names = sorted({name for own in inputs for name in own})
        table = np.array([[own.get(name, 0.0) for name in names] for own in inputs])
        times = np.cumsum(steps_s)
        passing = PASSING_SD**2 * np.exp(-abs(times[:, None] - times) / PASSING_S)
        shared = WEIGHT_SD**2 * table @ table.T + passing + RATING_SD**2 * np.eye(len(times))
        duals, evidence = [], []
        for sd, probability in OFFSETS:
            covariance = shared + sd**2
            duals.append(dual := np.linalg.solve(covariance, errors))
            misfit = dual @ errors + np.linalg.slogdet(covariance)[1]
            evidence.append(math.log(probability) - misfit / 2)
        shares = np.exp(evidence - np.logaddexp.reduce(evidence))
        dual = shares @ duals
        self.offset = float(shares * [sd**2 for sd, _ in OFFSETS] @ np.sum(duals, axis=1))
        self.weights = dict(zip(names, (WEIGHT_SD**2 * dual @ table).tolist(), strict=True))
        self.passing = float(dual @ passing[-1])
