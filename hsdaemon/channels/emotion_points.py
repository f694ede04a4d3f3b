"""From categories of emotion to the three axes, for a model that was taught only categories."""

import math
from collections.abc import Mapping

from hsdaemon.affect import AXES, Axes

POINTS = {
    "anger": (0.59, -0.51, 0.25),
    "disgust": (0.35, -0.60, 0.11),
    "fear": (0.60, -0.64, -0.43),
    "happiness": (0.51, 0.81, 0.46),
    "sadness": (-0.27, -0.63, -0.33),
    "surprise": (0.67, 0.40, -0.13),
    "neutral": (0.0, 0.0, 0.0),
}
"""Arousal, pleasure and stance after Russell and Mehrabian (1977). Neutral is the origin."""
WITHIN_SD = (0.4, 0.3, 0.5)
"""Assumed for people who show one emotion. Faces say most of pleasure and least of stance."""


def axes_of(emotions: Mapping[str, float]) -> Axes:
    """Give the mean and the spread of the mixture of the emotions' points."""
    axes = {}
    for place, (axis, within) in enumerate(zip(AXES, WITHIN_SD, strict=True)):
        mean = sum(p * POINTS[name][place] for name, p in emotions.items())
        between = sum(p * (POINTS[name][place] - mean) ** 2 for name, p in emotions.items())
        axes[axis] = mean, math.sqrt(between + within**2)
    return axes
