"""Turns at speaking, from the share of each hop of sound that was speech."""

import math

from hsdaemon.affect import Event
from hsdaemon.dsp.state import Stateful

HOP_S = 0.48
LONGEST_S = 30.0
"""A longer turn is told in parts, so that news of it is never very late."""


class Turns(Stateful):
    """A turn lasts until a hop without speech. Its event has its start and its length."""

    def __init__(self) -> None:
        self.start = self.end = math.nan
        self.heard_at = -math.inf

    def take(self, t: float, speech_share: float, channel: str, events: list[Event]) -> None:
        """Take the hop that ends at ``t``."""
        spoken_s = speech_share * min(t - self.heard_at, HOP_S)
        if not spoken_s > 0 or t - self.heard_at > 2 * HOP_S or self.end - self.start > LONGEST_S:
            self.close(channel, events)
        if spoken_s > 0 and math.isnan(self.start):
            self.start, self.end = t - spoken_s, t
        elif spoken_s > 0:
            self.end = self.heard_at + spoken_s
        self.heard_at = t

    def close(self, channel: str, events: list[Event]) -> None:
        """End the turn, if there is one."""
        if self.end > self.start:
            events.append(Event(self.start, channel, "speech", self.end - self.start))
        self.start = self.end = math.nan
