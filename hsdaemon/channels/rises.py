"""Trends that the sentence encoder worked out, coming back as a stream that is recorded."""

import math

from hsdaemon.affect import AXES, Event
from hsdaemon.channels.base import Features
from hsdaemon.channels.perceived import PerceivedChannel
from hsdaemon.models.linear import Models
from hsdaemon.signals import Signal


class Rises(PerceivedChannel):
    """Keeps the newest row. It has no features and no vote."""

    columns = tuple(f"{axis}_rise" for axis in AXES)
    decides = False

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        self.rises: dict[str, float] = {}

    def take(self, t: float, row: Features, events: list[Event]) -> None:
        """Take the answer for the windows that ended at ``t``."""
        known = zip(AXES, row.values(), strict=True)
        self.rises = {axis: chance for axis, chance in known if not math.isnan(chance)}
