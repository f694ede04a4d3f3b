"""What the daemon is told of a person: self-reports, and when to take a resting baseline.

Each comes as a row of a stream, so that it is recorded, replayed and analysed like any input.
"""

import math
from typing import NamedTuple

from hsdaemon.affect import AXES, EMOTIONS, Event
from hsdaemon.channels.base import Features
from hsdaemon.channels.perceived import PerceivedChannel
from hsdaemon.models.linear import Models
from hsdaemon.signals import Signal


class Label(NamedTuple):
    """How someone says that they felt in the ``span_s`` up to ``t``."""

    t: float
    span_s: float
    emotion: str | None
    ratings: dict[str, float]

    def __str__(self) -> str:
        ratings = (f"{axis}={rating:g}" for axis, rating in self.ratings.items())
        return " ".join(filter(None, (self.emotion, *ratings)))

    def row(self, now: float) -> list[float]:
        """Give the values of ``Labels.columns``, for a row that is stamped ``now``."""
        ratings = (self.ratings.get(axis, math.nan) for axis in AXES)
        return [now - self.t, self.span_s, *ratings, *(float(e == self.emotion) for e in EMOTIONS)]


class Labels(PerceivedChannel):
    """Gives each self-report as an event, and in ``new`` until the next tick."""

    columns = ("ago_s", "span_s", *AXES, *EMOTIONS)
    decides = False
    unsaved = (*PerceivedChannel.unsaved, "new")

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        self.new: list[Label] = []

    def take(self, t: float, row: Features, events: list[Event]) -> None:
        """Take one self-report."""
        emotion = next((name for name in EMOTIONS if row[name] > 0), None)
        ratings = {axis: row[axis] for axis in AXES if abs(row[axis]) <= 1}
        self.new.append(label := Label(t - row["ago_s"], row["span_s"], emotion, ratings))
        events.append(Event(label.t, self.signal.name, "label", str(label)))


class Calibrations(PerceivedChannel):
    """Each row begins a rest of ``duration_s``. A duration of 0 lets go of the baseline."""

    columns = ("duration_s",)
    decides = False

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        self.duration_s: float | None = None
        """Of the latest row, until the calibration has taken it."""

    def take(self, t: float, row: Features, events: list[Event]) -> None:
        """Take one order."""
        self.duration_s = row["duration_s"]


TOLD: dict[str, type[PerceivedChannel]] = {"labels": Labels, "calibrations": Calibrations}
