"""What is kept of a whole file: each person's means."""

import math
from collections import deque
from typing import Any

from hsdaemon.affect import AXES, EMOTIONS, Axes, Estimate, Vote, likeliest
from hsdaemon.config.recipe import Recipe
from hsdaemon.fusion.weighted import mix

HINDSIGHT_S = 20.0
"""No decision supersedes one that is older."""


class Digest:
    """One person's file, in memory that does not grow.

    Speech is judged while it is still being heard. The means use hindsight: each moment counts
    with the last decision that covered it, and not with the first guess that was published.
    """

    def __init__(self, recipe: Recipe) -> None:
        self.is_weighted, self.is_learning = recipe.fusion.method == "weighted", recipe.person.learn
        self.ticks = self.answered = 0
        self.sums = dict.fromkeys(AXES, 0.0)
        self.counts = dict.fromkeys(AXES, 0)
        self.emotions = dict.fromkeys(EMOTIONS, 0.0)
        self.open_ticks: deque[tuple[float, dict[str, Vote]]] = deque()

    def add(self, estimate: Estimate) -> None:
        """Take one tick."""
        self.ticks += 1
        self.answered += bool(estimate.axes)
        if estimate.emotions and self._follows_from_votes(estimate):
            self._revise(estimate)
        else:
            self._count(estimate.axes)
            for name, probability in (estimate.emotions or {}).items():
                self.emotions[name] += probability

    def summary(self) -> dict[str, Any]:
        """Give the means over the whole file; None where nothing was known."""
        self._settle(math.inf)
        total = sum(self.emotions.values())
        emotions = {name: round(p / total, 4) for name, p in self.emotions.items() if total} or None
        means = {
            axis: round(self.sums[axis] / count, 4) if (count := self.counts[axis]) else None
            for axis in AXES
        }
        share = round(self.answered / max(self.ticks, 1), 4)
        return means | {
            "emotion": likeliest(emotions),
            "emotions": emotions,
            "answered_share": share,
        }

    def _follows_from_votes(self, estimate: Estimate) -> bool:
        """Votes do not tell what rules, a prior, self-reports or a joined model made of them."""
        if self.is_learning or estimate.extras.get("rules") or "prior" in estimate.extras:
            return False
        decisions = (vote.decision for vote in estimate.votes)
        return self.is_weighted or all(own.emotions for own in decisions if own.axes)

    def _count(self, axes: Axes) -> None:
        for axis, (mean, _) in axes.items():
            self.sums[axis] += mean
            self.counts[axis] += 1

    def _revise(self, estimate: Estimate) -> None:
        kept = estimate.extras.get("context", {}).get("discounts", {})
        cast = [v._replace(quality=v.quality * kept.get(v.channel, 1.0)) for v in estimate.votes]
        for vote in cast:
            if (since := vote.decision.since) is not None:
                fresh = vote._replace(age_s=0.0)
                for t, votes in reversed(self.open_ticks):
                    if t < since or votes.get(vote.channel, vote).decision is vote.decision:
                        break
                    votes[vote.channel] = fresh
        self.open_ticks.append((estimate.t, {vote.channel: vote for vote in cast}))
        self._settle(estimate.t - HINDSIGHT_S)

    def _settle(self, until: float) -> None:
        while self.open_ticks and self.open_ticks[0][0] < until:
            votes = list(self.open_ticks.popleft()[1].values())
            axes, _, emotions, _ = mix(votes)
            self._count(axes)
            quality = max((vote.quality for vote in votes if vote.decision.emotions), default=0.0)
            for name, probability in (emotions or {}).items():
                self.emotions[name] += quality * probability
