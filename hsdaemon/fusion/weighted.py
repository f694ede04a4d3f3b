"""Fusion by quality, age and spread, smoothed over time."""

import math
from collections.abc import Mapping

from hsdaemon.affect import EMOTIONS, Axes, Decision, Fused, Vote
from hsdaemon.dsp.state import Stateful

FRESH_S = 1.0
"""A decision is up to a step old when all is well, so only age past this counts."""
HALF_LIFE_S = 2.0

Trusted = tuple[str, str, float, Decision]
"""A channel, its organ, its quality faded by age, and its decision."""
Ballot = tuple[str, str, float, float, float]
"""A channel, its organ, its weight, and its mean and spread on one axis."""


class WeightedFusion(Stateful):
    """Each axis is the mean of the decisions that speak to it, weighted by their precision.

    Channels of one organ share the weight of the best of them. The spread is that of the
    weighted mixture, so it widens when channels disagree. Emotions are the mean of the channels'
    probabilities, weighted by quality and age.
    """

    unsaved = ("trusted", "mixture")

    def __init__(self, smoothing_s: float) -> None:
        self.smoothing_s = smoothing_s
        self.last_t = -math.inf
        self.axes: Axes = {}
        self.emotions: Mapping[str, float] | None = None
        self.began_at = -math.inf
        """When the axes last went from unknown to known."""
        self.trusted: list[Trusted] = []
        self.mixture = Fused({}, {})

    def fuse(self, t: float, votes: list[Vote]) -> Fused:
        """Join one tick's votes."""
        trusted = _trust(votes)
        if trusted != self.trusted:  # Most ticks bring no new decision.
            self.trusted, self.mixture = trusted, _mix(trusted)
        kept = math.exp((self.last_t - t) / self.smoothing_s) if self.smoothing_s else 0.0
        before, axes = self.axes, {}
        if not before:
            self.began_at = t
        if emotions := self.mixture.emotions:
            kept = 0.0 if self._supersedes_all(trusted) else kept
            earlier = self.emotions or emotions
            emotions = {name: p + kept * (earlier[name] - p) for name, p in emotions.items()}
        for axis, (mean, sd) in self.mixture.axes.items():
            axes[axis] = mean + kept * (before[axis][0] - mean) if axis in before else mean, sd
        self.last_t, self.axes, self.emotions = t, axes, emotions
        return Fused(axes, self.mixture.weights, emotions)

    def _supersedes_all(self, trusted: list[Trusted]) -> bool:
        """Tell whether smoothing would only hold on to first guesses about the same speech."""
        decisions = [decision for *_, decision in trusted if decision.axes]
        return all(d.since is not None and d.since <= self.began_at for d in decisions)


def mix(votes: list[Vote]) -> Fused:
    """Join votes without smoothing."""
    return _mix(_trust(votes))


def _trust(votes: list[Vote]) -> list[Trusted]:
    return [
        (
            channel,
            organ,
            quality * _fading(age_s) if age_s and age_s > FRESH_S else quality,
            decision,
        )
        for channel, organ, quality, age_s, decision in votes
    ]


def _fading(age_s: float) -> float:
    return math.exp2((FRESH_S - age_s) / HALF_LIFE_S)


def _mix(trusted: list[Trusted]) -> Fused:
    ballots: dict[str, list[Ballot]] = {}
    opinions = []
    for channel, organ, trust, decision in trusted:
        if decision.emotions:
            opinions.append((trust, decision.emotions))
        for axis, (mean, sd) in decision.axes.items():
            ballots.setdefault(axis, []).append((channel, organ, trust / (sd * sd), mean, sd))
    may_share = sum([bool(organ) for _, organ, _, _ in trusted]) > 1
    axes, shares = {}, dict[str, float]()
    for axis, listed in ballots.items():
        cast = _one_vote_per_organ(listed) if may_share else listed
        total = first = second = 0.0
        for _, _, weight, mean, sd in cast:
            total += weight
            first += weight * mean
            second += weight * (sd * sd + mean * mean)
        axes[axis] = first / total, math.sqrt(second / total - (first / total) ** 2)
        for channel, _, weight, _, _ in cast:
            shares[channel] = shares.get(channel, 0.0) + weight / total / len(ballots)
    return Fused(axes, shares, _pool(opinions) if opinions else None)


def _pool(opinions: list[tuple[float, Mapping[str, float]]]) -> dict[str, float]:
    total = sum(trust for trust, _ in opinions)
    return {name: sum(trust * p[name] for trust, p in opinions) / total for name in EMOTIONS}


def _one_vote_per_organ(cast: list[Ballot]) -> list[Ballot]:
    shared = []
    for channel, organ, weight, mean, sd in cast:
        rivals = [other[2] for other in cast if other[1] == organ] if organ else [weight]
        shared.append((channel, organ, weight * max(rivals) / sum(rivals), mean, sd))
    return shared
