"""Means over time, in memory that does not grow with the length of a file."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from hsdaemon.analysis.report.charts import Line, Stretch
from hsdaemon.channels.base import STEP_HZ
from hsdaemon.dsp.kernel import Floats

MOST_BINS = 1024

type Key = tuple[str, str]
"""What is measured, and of what, such as ``("quality", "ecg")``."""
_LOOKS: Key = ("", "")


class Bins:
    """Equal stretches of time, which are joined in pairs whenever they run out."""

    def __init__(self) -> None:
        self.start, self.due, self.width_s = math.nan, -math.inf, 1 / STEP_HZ
        self._at = 0
        self._pending: defaultdict[Key, list[float]] = defaultdict(list)
        self._totals: defaultdict[Key, Floats] = defaultdict(lambda: np.zeros((2, MOST_BINS)))
        """The sum and the count in each bin."""

    def add(self, t: float, values: Iterable[tuple[Key, float]]) -> None:
        """Take what is known at ``t``. Nothing new is worth taking before ``due``."""
        step = math.floor(t * STEP_HZ) / STEP_HZ
        self.due = step + 1 / STEP_HZ
        if math.isnan(self.start):
            self.start = step
        if (t - self.start) // self.width_s != self._at:
            self._settle()
            while t - self.start >= MOST_BINS * self.width_s:
                self._halve()
            self._at = int((t - self.start) // self.width_s)
        self._pending[_LOOKS].append(t)
        for key, value in values:
            if math.isfinite(value):
                self._pending[key].append(value)

    def parts(self, what: str) -> list[str]:
        """List the things of which ``what`` was ever known."""
        self._settle()
        return [part for name, part in self._totals if name == what]

    def mean(self, key: Key) -> float:
        """Give the mean over the whole file."""
        self._settle()
        total, count = self._totals[key].sum(axis=1) if key in self._totals else (0, 0)
        return float(total / count) if count else math.nan

    def means(self, key: Key) -> Floats:
        """Give the mean in each bin, NaN where there is none."""
        self._settle()
        sums, counts = self._totals.get(key, np.zeros((2, MOST_BINS)))
        return np.asarray(sums / np.where(counts > 0, counts, math.nan))

    def line(self, name: str, key: Key, spread: Key | None = None) -> Line:
        """Give a series that breaks where it was unknown, and at holes in the recording."""
        filled, reach = self._filled()
        kept = np.union1d(filled, (filled + 1)[reach < np.diff(filled, append=0)])
        spreads = self.means(spread)[kept] if spread else None
        return Line(name, self.means(_LOOKS)[kept], self.means(key)[kept], spreads)

    def stretches(self, looks: Sequence[str], *, labelled: bool = True) -> list[Stretch]:
        """Join the neighbouring bins that look alike. An empty look is left out."""
        spread = np.full(MOST_BINS, "", object)
        for at, reach in zip(*self._filled(), strict=True):
            spread[at : at + reach] = looks[at]
        found, start = [], self.start
        for look, run in groupby(spread):
            end = start + len(list(run)) * self.width_s
            found += [Stretch(start, end, look, look * labelled)] if look else []
            start = end
        return found

    def strongest(self, what: str) -> list[Stretch]:
        """Tell which part of ``what``, such as which emotion, leads when."""
        parts = ["", *self.parts(what)]
        means = np.nan_to_num([self.means((what, part)) for part in parts])
        return self.stretches([parts[at] for at in means.argmax(axis=0)])

    def _filled(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Give the bins with a look, and for how many bins each stands if ticks are rarer."""
        filled = np.flatnonzero(np.isfinite(self.means(_LOOKS)))
        steps = np.diff(filled, append=filled[-1:] + 1)
        usual = int(np.median(steps)) if len(steps) else 1
        return filled, np.where(steps > 2 * usual, usual, steps)

    def _settle(self) -> None:
        for key, values in self._pending.items():
            totals = self._totals[key]
            totals[0, self._at] += sum(values)
            totals[1, self._at] += len(values)
        self._pending.clear()

    def _halve(self) -> None:
        self.width_s *= 2
        for totals in self._totals.values():
            totals[:, : MOST_BINS // 2] = totals.reshape(2, -1, 2).sum(axis=2)
            totals[:, MOST_BINS // 2 :] = 0
