"""Joining opinions by trust and spread. Every method ends here."""

import math
from collections.abc import Iterable

from hsdaemon.affect import Axes, Decision, Fused, Vote
from hsdaemon.fusion.agreement import centre_of, lean, pool, split_off_words
from hsdaemon.fusion.method import Opinion
from hsdaemon.fusion.spread import spread_of

FRESH_S = 1.0
"""A decision is up to a step old when all is well, so only age past this counts."""
HALF_LIFE_S = 2.0

type Trusted = tuple[str, str, float, Decision]
"""A channel, its organ, its quality faded by age, and its decision."""
type Ballot = tuple[float, float, float, Opinion]
"""A weight, a mean and a spread on one axis, and whose they are."""


def trust(votes: list[Vote]) -> list[Trusted]:
    """Fade each vote's quality by its age."""
    return [
        (
            channel,
            organ,
            quality * _fading(age_s) if age_s and age_s > FRESH_S else quality,
            decision,
        )
        for channel, organ, quality, age_s, decision in votes
    ]


def mix(votes: list[Vote]) -> Fused:
    """Join votes as they are, without context or smoothing."""
    return join(Opinion((name,), organ, faded, said) for name, organ, faded, said in trust(votes))


def join(opinions: Iterable[Opinion]) -> Fused:
    """Take each axis as the mean of the opinions on it, weighted by trust over variance."""
    opinions = [opinion for opinion in opinions if opinion.trust]
    axes, shares = _join_axes(opinions)
    if not (bearers := [opinion for opinion in opinions if opinion.decision.emotions]):
        return Fused(axes, shares)
    leaders, words = split_off_words(bearers)
    wordless = _join_axes([o for o in opinions if o not in words])[0] if words else axes
    return Fused(axes, shares, lean(pool(leaders, words), centre_of(leaders), wordless))


def _fading(age_s: float) -> float:
    return math.exp2((FRESH_S - age_s) / HALF_LIFE_S)


def _join_axes(opinions: list[Opinion]) -> tuple[Axes, dict[str, float]]:
    ballots: dict[str, list[Ballot]] = {}
    organs = []
    for opinion in opinions:
        _, organ, trusted, decision, reach = opinion
        if organ:
            organs.append(organ)
        for axis, (mean, sd) in decision.axes.items():
            ballots.setdefault(axis, []).append((trusted / (sd * sd), reach * mean, sd, opinion))
    has_twins = len(organs) > 1 and len(set(organs)) < len(organs)
    axes = {}
    shares: dict[str, float] = {}
    for axis, listed in ballots.items():
        cast = _one_vote_per_organ(listed) if has_twins else listed
        total = first = second = variance = best = 0.0
        voices: dict[object, float] = {}
        for weight, mean, sd, opinion in cast:
            total += weight
            first += weight * mean
            second += weight * mean * mean
            variance += weight * sd * sd
            if opinion.trust > best:
                best = opinion.trust
            voice = opinion.organ or opinion.channels
            voices[voice] = voices.get(voice, 0.0) + weight
        mean = first / total
        count = total * total / math.hypot(*voices.values()) ** 2
        axes[axis] = mean, spread_of(variance / total, second / total - mean * mean, count, best)
        for weight, _, _, opinion in cast:
            share = weight / (total * len(ballots) * len(opinion.channels))
            for channel in opinion.channels:
                shares[channel] = shares.get(channel, 0.0) + share
    return axes, shares


def _one_vote_per_organ(cast: list[Ballot]) -> list[Ballot]:
    """Let the opinions about one organ share the weight of the best of them."""
    shared = []
    for weight, mean, sd, opinion in cast:
        organ = opinion.organ
        rivals = [other[0] for other in cast if other[3].organ == organ] if organ else [weight]
        shared.append((weight * max(rivals) / sum(rivals), mean, sd, opinion))
    return shared
