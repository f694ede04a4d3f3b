"""From conditions and ratings to what a classifier should answer."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np
from numpy.typing import NDArray

from hsdaemon.affect import AXES
from hsdaemon.analysis.naming import listed
from hsdaemon.channels.emotion_points import POINTS
from hsdaemon.dsp.kernel import Floats
from hsdaemon.learning.labels import LabelError

QUADRANTS = {"joy": (1, 1), "anger": (1, -1), "sadness": (-1, -1), "bliss": (-1, 1)}
"""The signs of arousal and of pleasure, with the names of the Augsburg system."""

type Texts = NDArray[np.object_]


def name_classes(conditions: Texts, wanted: Sequence[str]) -> Texts:
    """Give each second its class, or none. Unless classes are listed, each condition is one."""
    spellings: dict[str, str] = {}
    for condition in dict.fromkeys(conditions):
        spellings.setdefault(condition.casefold(), condition)
    spellings.pop("", None)
    classes = {} if wanted else spellings
    for text in wanted:
        name, has_list, patterns = (part.strip() for part in text.partition("="))
        for pattern in patterns.split(",") if has_list else [name]:
            key = pattern.strip().casefold()
            found = [key] if key in spellings else [c for c in spellings if fnmatchcase(c, key)]
            if not found or not name:
                raise LabelError(
                    f"--class {text}: no condition is called {pattern.strip()!r}; "
                    f"the labels have {listed(spellings.values())}"
                )
            for condition in found:
                if (other := classes.setdefault(condition, name)) != name:
                    raise LabelError(f"{spellings[condition]!r} is in both {other} and {name}")
    return np.array([classes.get(condition.casefold(), "") for condition in conditions], object)


def rate(classes: Texts, ratings: Mapping[str, Floats], notes: list[str]) -> Mapping[str, Floats]:
    """Give the ratings, or where there are none at all, the points of the emotions named."""
    if has_ratings(ratings):
        return ratings
    points = np.array([POINTS.get(name.casefold(), (np.nan,) * len(AXES)) for name in classes])
    if np.isnan(points).all():
        raise LabelError(
            "the labels have no ratings; give them in labels.csv or in markers such as "
            "'film arousal=0.6 pleasure=-0.4', or use --target classes"
        )
    notes.append("there are no ratings, so emotions stand at Russell and Mehrabian's points")
    return dict(zip(AXES, points.T, strict=True))


def name_quadrants(classes: Texts, ratings: Mapping[str, Floats], notes: list[str]) -> Texts:
    """Take classes that are named after quadrants as they are, and else the ratings' signs."""
    named = np.array([name.casefold() for name in classes], object)
    found = set(named) - {""}
    if found and (found <= {*QUADRANTS} or (found & {"joy", "bliss"} and not has_ratings(ratings))):
        return np.where(np.isin(named, list(QUADRANTS)), named, "")
    ratings = rate(classes, ratings, notes)
    quadrants = np.full(len(classes), "", object)
    for name, (arousal, pleasure) in QUADRANTS.items():
        quadrants[(arousal * ratings["arousal"] > 0) & (pleasure * ratings["pleasure"] > 0)] = name
    if (quadrants == "").all():
        raise LabelError("quadrants need ratings of both arousal and pleasure, other than 0")
    return quadrants


def has_ratings(ratings: Mapping[str, Floats]) -> bool:
    """Tell whether anything is rated."""
    return any(np.isfinite(column).any() for column in ratings.values())
