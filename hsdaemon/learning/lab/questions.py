"""Settling what can be learned from a study's labels, and saying why where nothing can."""

from collections.abc import Mapping, Sequence

import numpy as np

from hsdaemon.affect import AXES
from hsdaemon.analysis.naming import listed
from hsdaemon.channels.evidence import RELATIVE
from hsdaemon.dsp.kernel import Floats
from hsdaemon.learning.lab.lessons import Lessons, tabulate
from hsdaemon.learning.lab.targets import (
    Texts,
    has_ratings,
    name_classes,
    name_quadrants,
    rate,
)
from hsdaemon.learning.labels import LabelError
from hsdaemon.learning.request import Request, Target
from hsdaemon.learning.sittings import Sitting
from hsdaemon.models.lab import CLASS, LabModel

LEAST_GROUPS = 3
"""One to score, and two to choose and calibrate among."""
LEAST_SECONDS = 20
MOST_CLASSES = 32


def pose(
    sittings: Sequence[Sitting],
    request: Request,
    model: LabModel | None,
    unit: str,
    notes: list[str],
) -> tuple[Target, Lessons]:
    """Build the lessons for a new model, or the test for a finished one.

    ``unit`` is what is left out: people or days.
    """
    groups = np.concatenate([np.full(len(s.t), s.group, object) for s in sittings])
    if not model and (count := len({sitting.group for sitting in sittings})) < LEAST_GROUPS:
        raise LabelError(
            f"too few labels: whole {unit} are left out, which takes {LEAST_GROUPS} or more, and "
            f"the labels cover {count}"
            + ("; for few people on many days, use --leave-out days" if unit == "people" else "")
        )
    named = name_classes(np.concatenate([s.condition for s in sittings]), request.classes)
    ratings = {axis: np.concatenate([s.ratings[axis] for s in sittings]) for axis in AXES}
    if request.classes:
        ratings = {axis: np.where(named == "", np.nan, own) for axis, own in ratings.items()}
    is_rated = has_ratings(ratings) and not request.classes
    target = Target(model.target) if model else request.target
    target = target or (Target.AXES if is_rated else Target.CLASSES)
    classes: list[str] = []
    if target == Target.AXES:
        ratings = dict(rate(named, ratings, notes))
        truth = _known_axes(model, ratings) if model else _usable_axes(ratings, groups, unit, notes)
    else:
        named = name_quadrants(named, ratings, notes) if target == Target.QUADRANTS else named
        if model:
            classes = _known_classes(model, named, notes)
        else:
            classes = _usable_classes(named, groups, unit, notes)
        places = {name.casefold(): float(place) for place, name in enumerate(classes)}
        truth = {CLASS: np.array([places.get(name.casefold(), np.nan) for name in named])}
    read = [c.inputs for own in model.classifiers.values() for c in own.values()] if model else []
    also = [name.removesuffix(RELATIVE) for inputs in read for name in inputs]
    return target, tabulate(sittings, classes, truth, also)


def _usable_classes(named: Texts, groups: Texts, unit: str, notes: list[str]) -> list[str]:
    seen: dict[str, list[str]] = {}
    for name, group in zip(named, groups, strict=True):
        seen.setdefault(name, []).append(group)
    seen.pop("", None)
    if len(seen) < 2:
        raise LabelError(
            f"the labels have only one class, {listed(seen)}; it takes two to tell apart"
            if seen
            else "the labels name no class; give each a condition in the emotion column"
        )
    usable = sorted(name for name, own in seen.items() if _is_enough(own))
    needs = f"{LEAST_SECONDS} s in all, from {LEAST_GROUPS} {unit}"
    if rare := sorted(seen.keys() - usable):
        if len(usable) < 2:
            raise LabelError(f"too few labels of {listed(rare)}: a class needs {needs}")
        notes.append(f"left out, for want of {needs}: {listed(rare)}")
    if len(usable) > MOST_CLASSES:
        raise LabelError(
            f"the labels have {len(usable)} classes, and {MOST_CLASSES} is the most; "
            "choose or join them with --class"
        )
    return usable


def _usable_axes(
    ratings: Mapping[str, Floats], groups: Texts, unit: str, notes: list[str]
) -> dict[str, Floats]:
    usable, problems = {}, []
    for axis, own in ratings.items():
        if not (is_rated := np.isfinite(own)).any():
            continue
        if not _is_enough(groups[is_rated].tolist()):
            needs = f"{LEAST_SECONDS} s in all, from {LEAST_GROUPS} {unit}"
            problems.append(f"too few labels of {axis}: an axis needs {needs}")
        elif np.ptp(own[is_rated]) == 0:
            problems.append(f"every rating of {axis} is the same, which is only one class")
        else:
            usable[axis] = own
    if not usable:
        raise LabelError("; ".join(problems))
    notes += problems
    return usable


def _is_enough(group_of_each_second: list[str]) -> bool:
    seconds, groups = len(group_of_each_second), len(set(group_of_each_second))
    return seconds >= LEAST_SECONDS and groups >= LEAST_GROUPS


def _known_classes(model: LabModel, named: Texts, notes: list[str]) -> list[str]:
    known, found = {name.casefold() for name in model.classes}, sorted(set(named) - {""})
    unknown = [name for name in found if name.casefold() not in known]
    if len(found) - len(unknown) < 2:
        raise LabelError(
            f"the model tells {listed(model.classes)} apart, but the labels have "
            f"{listed(found)}; name at least two of its classes with --class"
        )
    if unknown:
        notes.append(f"left out, as the model has no such class: {listed(unknown)}")
    return model.classes


def _known_axes(model: LabModel, ratings: Mapping[str, Floats]) -> dict[str, Floats]:
    varied = [a for a in model.questions if len(np.unique(ratings[a][np.isfinite(ratings[a])])) > 1]
    if not varied:
        raise LabelError(f"the labels have no varied ratings of {' or '.join(model.questions)}")
    return {axis: ratings[axis] for axis in varied}
