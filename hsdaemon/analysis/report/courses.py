"""What the report keeps of each person while the engine runs."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping

from hsdaemon.affect import Estimate
from hsdaemon.analysis.epochs import is_usable
from hsdaemon.analysis.report.bins import Bins, Key
from hsdaemon.channels.base import Features

PLOTTED = {
    "heart_rate_bpm": "Heart rate (bpm)",
    "level_us": "Skin conductance (µS)",
    "rate_per_min": "Breaths a minute",
    "envelope_mv": "Muscle (mV)",
    "level_c": "Skin temperature (°C)",
    "pitch_hz": "Pitch (Hz)",
}


class Courses:
    """Everyone's estimates, main features and signal quality over a file."""

    def __init__(self) -> None:
        self.people: defaultdict[str, Bins] = defaultdict(Bins)
        self.stays: defaultdict[str, list[tuple[float, str | None]]] = defaultdict(list)
        """By person, from when each participant sat there."""

    def add(self, estimate: Estimate, features: Mapping[str, Features]) -> None:
        """Take one tick."""
        bins = self.people[estimate.person]
        if estimate.t >= bins.due:
            bins.add(estimate.t, _values(estimate, features))
            stays = self.stays[estimate.person]
            if not stays or stays[-1][1] != estimate.participant:
                stays.append((estimate.t if stays else -math.inf, estimate.participant))

    def span(self) -> tuple[float, float]:
        """Give the times between which all ticks lie."""
        start = min((bins.start for bins in self.people.values()), default=0.0)
        return start, max((bins.due for bins in self.people.values()), default=0.0)


def _values(estimate: Estimate, features: Mapping[str, Features]) -> Iterator[tuple[Key, float]]:
    for axis, (mean, sd) in estimate.axes.items():
        yield (axis, "mean"), mean
        yield (axis, "sd"), sd
    for emotion, probability in (estimate.emotions or {}).items():
        yield ("emotion", emotion), probability
    for vote in estimate.votes:
        channel, usable = vote.channel, is_usable(vote)
        if not (measured := features.get(channel)):
            continue
        yield ("usable", channel), usable
        yield ("quality", channel), vote.quality if usable else 0.0
        if estimate.axes:
            yield ("weight", channel), estimate.weights.get(channel, 0.0)
        for name in PLOTTED:
            if name in measured:
                yield (name, channel), measured[name]
