"""Pooling the emotions' probabilities, and making them agree with the axes."""

import math
from collections.abc import Mapping

from hsdaemon.affect import AXES, EMOTIONS, Axes
from hsdaemon.channels.emotion_points import POINTS, WITHIN_SD
from hsdaemon.channels.words import Words
from hsdaemon.fusion.method import Opinion

NEAR_TIE = 0.15
TELLING = 0.2
"""Words that give the tied emotions less than this together have less say among them."""
RATING_SD = 0.4
"""How far an axis is from the truth, which adds to an emotion's own spread around its point."""

type Emotions = Mapping[str, float]


def split_off_words(bearers: list[Opinion]) -> tuple[list[Opinion], list[Opinion]]:
    """Give the opinions to pool, and the words that only break their ties."""
    leaders = [opinion for opinion in bearers if opinion.organ != Words.organ]
    words = [opinion for opinion in bearers if opinion.organ == Words.organ]
    return (leaders, words) if leaders else (words, [])


def pool(leaders: list[Opinion], words: list[Opinion]) -> Emotions:
    """Take the mean of the probabilities by trust, and let words break a near tie."""
    total = sum([opinion.trust for opinion in leaders])
    pooled = dict.fromkeys(EMOTIONS, 0.0)
    for opinion in leaders:
        for name, probability in (opinion.decision.emotions or {}).items():
            pooled[name] += opinion.trust * probability / total
    if words:
        pooled |= _break_tie(pooled, pool(words, []), max(opinion.trust for opinion in words))
    return pooled


def centre_of(leaders: list[Opinion]) -> Axes:
    """Give the place on the axes that belongs to the pooled probabilities."""
    centre = {}
    for axis in AXES:
        if said := [(o.trust, *o.decision.axes[axis]) for o in leaders if axis in o.decision.axes]:
            total = sum([trust for trust, _, _ in said])
            centre[axis] = sum([trust * mean for trust, mean, _ in said]) / total, 0.0
    return centre


def lean(emotions: Emotions, before: Axes, after: Axes) -> Emotions:
    """Favour the emotions that lie the way the axes have moved.

    Each is taken to scatter normally around its point, and is weighted by how much likelier
    it makes the new place than the old.
    """
    pulls = [
        (after[axis][0] - before[axis][0]) / (within**2 + RATING_SD**2)
        if axis in before and axis in after
        else 0.0
        for axis, within in zip(AXES, WITHIN_SD, strict=True)
    ]
    if max(map(abs, pulls)) < 1e-9:
        return emotions
    odds = {
        name: probability * math.exp(sum(map(float.__mul__, pulls, POINTS[name], strict=True)))
        for name, probability in emotions.items()
    }
    total = sum(odds.values())
    return {name: weight / total for name, weight in odds.items()}


def _break_tie(pooled: Emotions, words: Emotions, trust: float) -> Emotions:
    """Share out the probability of nearly tied emotions as the words would, as far as trusted."""
    tied = [name for name, p in pooled.items() if p > max(pooled.values()) - NEAR_TIE]
    mass, said = sum(pooled[name] for name in tied), sum(words[name] for name in tied)
    if len(tied) < 2 or not said:
        return {}
    pull = trust * min(said / TELLING, 1.0)
    return {name: (1 - pull) * pooled[name] + pull * mass * words[name] / said for name in tied}
