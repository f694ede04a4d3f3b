"""What is kept of a whole file: each person's means, and a thinned course for the report."""

import math
from array import array
from collections import deque
from collections.abc import Mapping
from typing import Any

from hsdaemon.affect import AXES, EMOTIONS, Axes, Estimate, Event, Vote, likeliest
from hsdaemon.channels.base import Features
from hsdaemon.fusion.weighted import mix

PLOTTED = {
    "heart_rate_bpm": "Heart rate (bpm)",
    "level_us": "Skin conductance (µS)",
    "rate_per_min": "Breaths a minute",
    "pitch_hz": "Pitch (Hz)",
}
MOST_MARKERS = 200
HINDSIGHT_S = 20.0
"""No decision supersedes one that is older."""


class Digest:
    """One person's file, in memory that grows by a few numbers a second.

    Speech is judged while it is still being heard. The means use hindsight: each moment counts
    with the last decision that covered it, and not with the first guess that was published.
    """

    def __init__(self) -> None:
        self.ticks = self.answered = 0
        self.sums = dict.fromkeys(AXES, 0.0)
        self.counts = dict.fromkeys(AXES, 0)
        self.emotions = dict.fromkeys(EMOTIONS, 0.0)
        self.open_ticks: deque[tuple[float, dict[str, Vote]]] = deque()
        self.times = array("d")
        self.series: dict[tuple[str, str], array[float]] = {}
        """By axis and "mean" or "sd", by feature and channel, or by "emotions" and emotion."""
        self.markers: list[Event] = []
        self.next_time = -math.inf

    def add(
        self, estimate: Estimate, features: Mapping[str, Features], events: list[Event]
    ) -> None:
        """Take one tick."""
        self.ticks += 1
        self.answered += bool(estimate.axes)
        if estimate.emotions:
            self._revise(estimate)
        else:
            self._count(estimate.axes)
        if events and len(self.markers) < MOST_MARKERS:
            self.markers += [event for event in events if event.kind == "marker"]
        if estimate.t >= self.next_time:
            self.next_time = math.floor(estimate.t) + 1
            self._keep(estimate, features)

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

    def _count(self, axes: Axes) -> None:
        for axis, (mean, _) in axes.items():
            self.sums[axis] += mean
            self.counts[axis] += 1

    def _revise(self, estimate: Estimate) -> None:
        for vote in estimate.votes:
            if (since := vote.decision.since) is not None:
                fresh = vote._replace(age_s=0.0)
                for t, votes in reversed(self.open_ticks):
                    if t < since or votes.get(vote.channel, vote).decision is vote.decision:
                        break
                    votes[vote.channel] = fresh
        self.open_ticks.append((estimate.t, {vote.channel: vote for vote in estimate.votes}))
        self._settle(estimate.t - HINDSIGHT_S)

    def _settle(self, until: float) -> None:
        while self.open_ticks and self.open_ticks[0][0] < until:
            votes = list(self.open_ticks.popleft()[1].values())
            axes, _, emotions, _ = mix(votes)
            self._count(axes)
            quality = max(vote.quality for vote in votes if vote.decision.emotions)
            for name, probability in (emotions or {}).items():
                self.emotions[name] += quality * probability

    def _keep(self, estimate: Estimate, features: Mapping[str, Features]) -> None:
        if not self.series:
            keys = [(axis, part) for axis in AXES for part in ("mean", "sd")]
            keys += [
                (name, channel)
                for channel in features
                for name in PLOTTED
                if name in features[channel]
            ]
            self.series = {key: array("d") for key in keys}
        if estimate.emotions and ("emotions", EMOTIONS[0]) not in self.series:
            unknown = array("d", [math.nan]) * len(self.times)
            self.series |= {("emotions", emotion): unknown[:] for emotion in EMOTIONS}
        self.times.append(estimate.t)
        for (name, part), values in self.series.items():
            if name in PLOTTED:
                values.append(features[part][name])
            elif name == "emotions":
                values.append(estimate.emotions[part] if estimate.emotions else math.nan)
            else:
                values.append(estimate.axes.get(name, (math.nan, math.nan))[part == "sd"])
