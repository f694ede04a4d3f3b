"""What is kept of a whole file: each person's means, and a thinned course for the report."""

import math
from array import array
from collections.abc import Mapping
from typing import Any

from hsdaemon.affect import AXES, Estimate, Event
from hsdaemon.channels.base import Features

PLOTTED = {
    "heart_rate_bpm": "Heart rate (bpm)",
    "level_us": "Skin conductance (µS)",
    "rate_per_min": "Breaths a minute",
}
MOST_MARKERS = 200


class Digest:
    """One person's file, in memory that grows by a few numbers a second."""

    def __init__(self) -> None:
        self.ticks = self.answered = 0
        self.sums = dict.fromkeys(AXES, 0.0)
        self.counts = dict.fromkeys(AXES, 0)
        self.times = array("d")
        self.series: dict[tuple[str, str], array[float]] = {}
        """By axis and "mean" or "sd", or by feature and channel."""
        self.markers: list[Event] = []
        self.next_time = -math.inf

    def add(
        self, estimate: Estimate, features: Mapping[str, Features], events: list[Event]
    ) -> None:
        """Take one tick."""
        self.ticks += 1
        self.answered += bool(estimate.axes)
        for axis, (mean, _) in estimate.axes.items():
            self.sums[axis] += mean
            self.counts[axis] += 1
        if events and len(self.markers) < MOST_MARKERS:
            self.markers += [event for event in events if event.kind == "marker"]
        if estimate.t >= self.next_time:
            self.next_time = math.floor(estimate.t) + 1
            self._keep(estimate, features)

    def summary(self) -> dict[str, Any]:
        """Give the means over the whole file; None where nothing was known."""
        means = {
            axis: round(self.sums[axis] / count, 4) if (count := self.counts[axis]) else None
            for axis in AXES
        }
        share = round(self.answered / max(self.ticks, 1), 4)
        return means | {"emotion": None, "emotions": None, "answered_share": share}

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
        self.times.append(estimate.t)
        for (name, part), values in self.series.items():
            if name in PLOTTED:
                values.append(features[part][name])
            else:
                values.append(estimate.axes.get(name, (math.nan, math.nan))[part == "sd"])
