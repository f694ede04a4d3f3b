"""Fusion by quality, age and spread, smoothed over time."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from hsdaemon.affect import Axes, Vote
from hsdaemon.dsp.state import Stateful

FRESH_S = 1.0
"""A decision is up to a step old when all is well, so only age past this counts."""
HALF_LIFE_S = 2.0


class Fused(NamedTuple):
    """What the channels say together, and the share that each had in it."""

    axes: Axes
    weights: Mapping[str, float]


class WeightedFusion(Stateful):
    """Each axis is the mean of the decisions that speak to it, weighted by their precision.

    Channels of one organ share the weight of the best of them. The spread is that of the
    weighted mixture, so it widens when channels disagree.
    """

    def __init__(self, smoothing_s: float) -> None:
        self.smoothing_s = smoothing_s
        self.last_t = -math.inf
        self.means: dict[str, float] = {}

    def fuse(self, t: float, votes: list[Vote]) -> Fused:
        """Join one tick's votes."""
        gain = -math.expm1((self.last_t - t) / self.smoothing_s) if self.smoothing_s else 1.0
        self.last_t = t
        axes, shares = {}, dict[str, float]()
        ballots = _ballots(votes)
        for axis, cast in ballots.items():
            total = first = second = 0.0
            for _, weight, mean, sd in cast:
                total += weight
                first += weight * mean
                second += weight * (sd * sd + mean * mean)
            mean = first / total
            before = self.means.get(axis, mean)
            axes[axis] = before + gain * (mean - before), math.sqrt(second / total - mean * mean)
            for channel, weight, _, _ in cast:
                shares[channel] = shares.get(channel, 0.0) + weight / total / len(ballots)
        self.means = {axis: mean for axis, (mean, _) in axes.items()}
        return Fused(axes, shares)


def _ballots(votes: list[Vote]) -> dict[str, list[tuple[str, float, float, float]]]:
    """List, for each axis, the channels that speak to it with their weight, mean and spread."""
    ballots: dict[str, list[tuple[str, float, float, float]]] = {}
    organs: dict[tuple[str, str], list[int]] = {}
    for channel, organ, trust, age_s, decision in votes:
        if age_s is not None and age_s > FRESH_S:
            trust *= 0.5 ** ((age_s - FRESH_S) / HALF_LIFE_S)
        for axis, (mean, sd) in decision.axes.items():
            cast = ballots.setdefault(axis, [])
            if organ:
                organs.setdefault((axis, organ), []).append(len(cast))
            cast.append((channel, trust / (sd * sd), mean, sd))
    for (axis, _), places in organs.items():
        if len(places) > 1:
            cast = ballots[axis]
            weights = [cast[place][1] for place in places]
            for place in places:
                channel, weight, mean, sd = cast[place]
                cast[place] = channel, weight * max(weights) / sum(weights), mean, sd
    return ballots
