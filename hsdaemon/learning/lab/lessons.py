"""A study as one table: a row for each labelled second."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hsdaemon.affect import AXES
from hsdaemon.channels.evidence import RELATIVE, new_norms, relate
from hsdaemon.dsp.kernel import Floats
from hsdaemon.learning.labels import LabelError
from hsdaemon.learning.observing import IS_NEW
from hsdaemon.learning.sittings import Sitting
from hsdaemon.models.lab import CLASS

MOST_TAUGHT_ROWS = 5000
"""Neighbouring seconds say nearly the same, so a fit takes about this many, from all stretches."""

type Places = NDArray[np.intp]


@dataclass(frozen=True)
class Lessons:
    """What was seen, and what should be answered."""

    names: list[str]
    """Of the table's columns, each ``CHANNEL.NAME``."""
    table: Floats
    kinds: dict[str, str]
    """Of the channels."""
    group: Places
    """The person or the day, numbered from 0."""
    stretch: Places
    """The labelled stretch, numbered from 0."""
    elapsed_s: Floats
    estimates: dict[str, Floats]
    """By axis, what the engine says without a lab's model."""
    classes: list[str]
    truth: dict[str, Floats]
    """By question: the place of the class, or the rating. NaN where there is none."""

    @cached_property
    def taught_rows(self) -> Places:
        """Give every few seconds of each stretch, counting back from its last."""
        ends = np.flatnonzero(np.diff(self.stretch, append=-1))
        stride = -(-len(self.stretch) // MOST_TAUGHT_ROWS)
        return np.flatnonzero((ends[self.stretch] - np.arange(len(self.stretch))) % stride == 0)

    def shares(self, question: str, rows: Places) -> Floats:
        """Give how far each row belongs to each class. A rating divides between -1 and 1."""
        truth = self.truth[question][rows]
        if question == CLASS:
            return np.eye(len(self.classes)).take(truth.astype(int), axis=0)
        return np.column_stack((1 - truth, 1 + truth)) / 2

    def weights(self, question: str, rows: Places) -> Floats:
        """Let classes count alike, and within each, people or days. The weights sum to 1."""
        place = self.truth[question][rows].astype(int) * (question == CLASS)
        counts = np.zeros((place.max() + 1, self.group.max() + 1))
        np.add.at(counts, (place, self.group[rows]), 1)
        weights = 1 / counts[place, self.group[rows]] / (counts > 0).sum(axis=1)[place]
        shares: Floats = weights / weights.sum()
        return shares

    def shuffled(self, seed: int) -> Self:
        """Deal the labels out among the stretches at random."""
        random = np.random.default_rng(seed)
        truth = {}
        for question, answers in self.truth.items():
            labels = stretch_labels(question, answers, self.stretch)
            truth[question] = random.permutation(labels)[self.stretch]
        return replace(self, truth=truth)


def stretch_labels(question: str, truth: Floats, stretch: Places) -> Floats:
    """Give each stretch its commonest class, or its mean rating."""
    if question != CLASS:
        return np.bincount(stretch, truth) / np.bincount(stretch)
    counts = np.zeros((stretch.max() + 1, int(truth.max()) + 1))
    np.add.at(counts, (stretch, truth.astype(int)), 1)
    commonest: Floats = counts.argmax(axis=1).astype(float)
    return commonest


def tabulate(
    sittings: Sequence[Sitting], classes: list[str], truth: dict[str, Floats], also: Sequence[str]
) -> Lessons:
    """Keep the seconds that have an answer. ``also`` names columns that must be there."""
    kinds = _kinds(sittings)
    found = sorted({name for s in sittings for name in s.columns if "." in name}.union(also))
    is_kept = np.isfinite(list(truth.values())).any(axis=0)
    cuts = np.cumsum([len(sitting.t) for sitting in sittings])[:-1]
    table, filled = np.empty((is_kept.sum(), 2 * len(found))), 0
    for sitting, rows in zip(sittings, np.split(is_kept, cuts), strict=True):
        plain = _columns(sitting, found)
        part = np.hstack((plain, _relative(plain, sitting.columns[IS_NEW])))[rows]
        table[filled : filled + len(part)], filled = part, filled + len(part)
    groups = np.unique([sitting.group for sitting in sittings], return_inverse=True)[1]
    sitting_of = np.searchsorted(cuts, np.flatnonzero(is_kept), "right")
    stretches = np.concatenate([sitting.stretch for sitting in sittings])[is_kept]
    is_new = (np.diff(sitting_of, prepend=-1) != 0) | (np.diff(stretches, prepend=-1) != 0)
    estimates = np.concatenate([_columns(sitting, AXES) for sitting in sittings])[is_kept]
    return Lessons(
        names=found + [name + RELATIVE for name in found],
        table=table,
        kinds=kinds,
        group=np.unique(groups[sitting_of], return_inverse=True)[1],
        stretch=np.cumsum(is_new) - 1,
        elapsed_s=np.concatenate([sitting.t - sitting.t[0] for sitting in sittings])[is_kept],
        estimates=dict(zip(AXES, estimates.T, strict=True)),
        classes=classes,
        truth={question: answers[is_kept] for question, answers in truth.items()},
    )


def _relative(plain: Floats, is_new: Floats) -> Floats:
    """Move the person's norms with every second, labelled or not, and forget them as live."""
    stays = np.split(plain, np.flatnonzero(np.diff(is_new) > 0) + 2)
    return np.concatenate([relate(stay, new_norms(plain.shape[1])) for stay in stays])


def _columns(sitting: Sitting, names: Sequence[str]) -> Floats:
    table = np.empty((len(sitting.t), len(names)))
    for place, name in enumerate(names):
        table[:, place] = sitting.columns.get(name, np.nan)
    return table


def _kinds(sittings: Sequence[Sitting]) -> dict[str, str]:
    """List the channels that gave anything usable."""
    kinds: dict[str, str] = {}
    for sitting in sittings:
        for name in sorted(
            {column.partition(".")[0] for column in sitting.columns if "." in column}
        ):
            kind = sitting.kinds.get(name, name)
            if kinds.setdefault(name, kind) != kind:
                raise LabelError(f"{name} is {kind} in {sitting.file}, but {kinds[name]} elsewhere")
    return kinds
