"""One seat: its channels and their fusion."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from hsdaemon.affect import Estimate, Event, State
from hsdaemon.channels.base import STALE_S, Channel, Features
from hsdaemon.channels.cross import CrossSignal
from hsdaemon.channels.registry import CHANNELS
from hsdaemon.config.recipe import Recipe
from hsdaemon.dynamics.follower import Follower
from hsdaemon.fusion.fuser import Fuser
from hsdaemon.group.gathering import Tone
from hsdaemon.models.linear import Models
from hsdaemon.signals import Signal

_ORDER = list(CHANNELS)


class Result(NamedTuple):
    """What a tick gives."""

    estimate: Estimate
    events: list[Event]
    failures: list[tuple[str, Exception]]
    """Channels that raised at this tick. Each has been started afresh."""
    group: Tone | None = None
    """Set at the tick that completes the group's."""


class Person:
    """Everything that is known about whoever sits in one seat."""

    def __init__(self, name: str, participant: str | None, models: Models, recipe: Recipe) -> None:
        self.name = name
        self.participant = participant
        self.models = models
        self.channels: dict[str, Channel] = {}
        self.cross = CrossSignal({})
        self.fusion = Fuser(recipe, models)
        self.follower = Follower(recipe.trend)
        self.room: Mapping[str, Channel] = {}
        self.newest = -math.inf

    def open(self, signal: Signal) -> None:
        """Start a channel, in place of any of the same name."""
        self.channels[signal.name] = CHANNELS[signal.kind](signal, self.models)
        self._introduce()

    def close(self, name: str) -> None:
        """Drop a channel."""
        del self.channels[name]
        self._introduce()

    def enter(self, room: Mapping[str, Channel]) -> None:
        """Take note of the room's channels, whenever they change."""
        self.room = room
        self.fusion.meet(self.channels, room)

    def tick(self, t: float) -> Result:
        """Advance every channel to ``t`` and fuse their decisions."""
        events: list[Event] = []
        failures, votes = [], []
        for name, channel in self.channels.items():
            try:
                channel.advance(t, events)
            except Exception as error:  # noqa: BLE001 (one fault must not silence the others)
                failures.append((name, error))
                continue
            if channel.feature_names:
                votes.append(channel.vote(t))
        for name, _ in failures:
            self.open(self.channels[name].signal)
        axes, weights, emotions, extras = fused = self.fusion.fuse(t, votes)
        trend, why = self.follower.follow(t, fused)
        newest = self.newest if self.newest > -math.inf else None
        state = State.OK if axes or emotions else self._why_not(t)
        estimate = Estimate(
            t,
            self.name,
            self.participant,
            newest,
            state,
            axes,
            emotions,
            votes,
            weights,
            trend,
            why,
            extras,
        )
        return Result(estimate, events, failures)

    def features(self, t: float) -> dict[str, Features]:
        """Give the features by channel, as of the tick at ``t``. Do not change them."""
        features = {
            name: channel.features if t - channel.measured_at <= STALE_S else channel.blank
            for name, channel in self.channels.items()
        }
        features["cross"] = self.cross.measure(t)
        return features

    def problems(self) -> list[str]:
        """List the channels' hints of a mistake in the set-up."""
        return [
            f"{self.name}'s {name} {c.problem}" for name, c in self.channels.items() if c.problem
        ]

    def save(self) -> dict[str, Any]:
        """Give the state as plain data."""
        return {
            "participant": self.participant,
            "newest": self.newest,
            "fusion": self.fusion.save(),
            "follower": self.follower.save(),
            "channels": {name: channel.save() for name, channel in self.channels.items()},
        }

    def restore(self, saved: dict[str, Any]) -> None:
        """Take up a saved state, its channels having been opened."""
        self.participant, self.newest = saved["participant"], saved["newest"]
        self.fusion.restore(saved["fusion"])
        self.follower.restore(saved["follower"])
        for name, state in saved["channels"].items():
            self.channels[name].restore(state)

    def _why_not(self, t: float) -> State:
        is_warming = any(c.decides and c.is_warming(t) for c in self.channels.values())
        return State.WARMING if is_warming else State.NO_SIGNAL

    def _introduce(self) -> None:
        ordered = sorted(
            self.channels.values(), key=lambda c: (_ORDER.index(c.signal.kind), c.signal.name)
        )
        self.channels = {channel.signal.name: channel for channel in ordered}
        for channel in ordered:
            channel.meet(self.channels)
        self.cross = CrossSignal(self.channels)
        self.fusion.meet(self.channels, self.room)
        self.follower.meet(self.channels)
