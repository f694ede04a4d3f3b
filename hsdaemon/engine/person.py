"""One seat: its channels and their fusion."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from hsdaemon.affect import Estimate, Event, State, Vote
from hsdaemon.channels.base import STALE_S, Channel, Features
from hsdaemon.channels.cross import CrossSignal
from hsdaemon.channels.registry import CHANNELS
from hsdaemon.config.recipe import Recipe
from hsdaemon.dynamics.follower import Follower
from hsdaemon.engine.baselines import forget_channel, recall_channel, remember_channel
from hsdaemon.engine.calibration import Calibration
from hsdaemon.engine.inputs import ROOM, Seat
from hsdaemon.fusion.fuser import Fuser
from hsdaemon.fusion.personal.memory import Memory, Preferences
from hsdaemon.fusion.personal.tuning import Tuning
from hsdaemon.group.tone import Tone
from hsdaemon.models.linear import Models
from hsdaemon.signals import Signal

_ORDER = list(CHANNELS)
_LOOK_EVERY_S = 1.0


class Result(NamedTuple):
    """What a tick gives."""

    estimate: Estimate
    events: list[Event]
    failures: list[tuple[str, Exception]]
    """Channels that raised at this tick. Each has been started afresh."""
    group: Tone | None = None
    """Set at the tick that completes the group's."""


class Person:
    """Everything that is known about whoever sits in one seat.

    Attributes:
        heeded: The channels that the participant's preferences do not leave out.
        awaited: The remembered baselines of channels that have not opened yet.
        present_at: When a channel last decided anything.
    """

    def __init__(self, seat: Seat, models: Models, recipe: Recipe) -> None:
        self.name, self.participant = seat.person, seat.participant
        self.models, self.recipe = models, recipe
        self.channels: dict[str, Channel] = {}
        self.heeded: dict[str, Channel] = {}
        self.room: Mapping[str, Channel] = {}
        self.awaited: dict[str, Any] = {}
        self.newest = self.present_at = -math.inf
        self._begin(Memory.model_validate(seat.memory or {}))

    def open(self, signal: Signal) -> None:
        """Start a channel, in place of any of the same name."""
        self.channels[signal.name] = channel = CHANNELS[signal.kind](signal, self.models)
        recall_channel(channel, self.awaited.pop(signal.name, None))
        self._introduce()

    def close(self, name: str) -> None:
        """Drop a channel."""
        del self.channels[name]
        self._introduce()

    def enter(self, room: Mapping[str, Channel]) -> None:
        """Take note of the room's channels, whenever they change."""
        self.room = room
        self.fusion.meet(self.heeded, room)

    def prefer(self, preferences: Preferences) -> None:
        """Follow other preferences from now on."""
        self.tuning.prefer(preferences)
        self._introduce()

    def tick(self, t: float) -> Result:
        """Advance every channel to ``t`` and fuse their decisions."""
        events: list[Event] = []
        failures: list[tuple[str, Exception]] = []
        if t - self.present_at >= self.recipe.person.afresh_after_s:
            self._note_empty(t, events)
        while (moment := self.calibration.due_at()) <= t:
            self._advance(moment, events, failures)
            self.calibration.act(moment, events)
        heeded = votes = self.tuning.before_fusion(self._advance(t, events, failures))
        if ignored := self.tuning.preferences.ignore:
            heeded = [vote for vote in votes if vote.channel not in ignored]
        fused = self.tuning.after_fusion(t, heeded, self.fusion.fuse(t, heeded))
        if ignored:  # They are still reported, beside the others as a lab's model revised them.
            revised = {vote.channel: vote for vote in heeded}
            votes = [revised.get(vote.channel, vote) for vote in votes]
        axes, weights, emotions, extras = fused
        if self.calibration.state:
            extras = {**extras, "calibration": self.calibration.report(t)}
        trend, why = self.follower.follow(t, fused, heeded)
        newest = self.newest if self.newest > -math.inf else None
        state = State.OK if axes or emotions or extras.get("classes") else self._why_not(t)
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
        if t - self.present_at >= _LOOK_EVERY_S and any(map(_has_decided, votes)):
            self.present_at = t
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
        own = [f"{self.name}'s {n} {c.problem}" for n, c in self.channels.items() if c.problem]
        taught = [] if self.name == ROOM else self.fusion.taught.problems()
        return own + [f"{self.name} {problem}" for problem in taught]

    def remember(self) -> dict[str, Any]:
        """Give all that is known of the participant, as a ``Memory`` in plain data."""
        known = ((name, remember_channel(channel)) for name, channel in self.channels.items())
        baselines = self.awaited | {name: own for name, own in known if own}
        memory = Memory.model_validate({"baselines": baselines, **self.tuning.remember()})
        return memory.model_dump(mode="json")

    def save(self) -> dict[str, Any]:
        """Give the state as plain data."""
        return {
            "participant": self.participant,
            "newest": self.newest,
            "present_at": self.present_at,
            "awaited": dict(self.awaited),
            "calibration": self.calibration.save(),
            "tuning": self.tuning.save(),
            "fusion": self.fusion.save(),
            "follower": self.follower.save(),
            "channels": {name: channel.save() for name, channel in self.channels.items()},
        }

    def restore(self, saved: dict[str, Any]) -> None:
        """Take up a saved state, its channels having been opened."""
        self.participant, self.newest = saved["participant"], saved["newest"]
        self.present_at, self.awaited = saved["present_at"], dict(saved["awaited"])
        self.tuning.restore(saved["tuning"])
        self._introduce()
        self.calibration.restore(saved["calibration"])
        self.fusion.restore(saved["fusion"])
        self.follower.restore(saved["follower"])
        for name, state in saved["channels"].items():
            self.channels[name].restore(state)

    def _begin(self, memory: Memory) -> None:
        self.awaited = memory.model_dump(include={"baselines"})["baselines"]
        self.present_at = -math.inf
        self.calibration = Calibration()
        self.tuning = Tuning(self.recipe, memory)
        self.fusion = Fuser(self.recipe, self.models)
        self.follower = Follower(self.recipe.trend)
        self._introduce()

    def _advance(
        self, t: float, events: list[Event], failures: list[tuple[str, Exception]]
    ) -> list[Vote]:
        votes, known = [], len(failures)
        for name, channel in self.channels.items():
            try:
                channel.advance(t, events)
            except Exception as error:  # noqa: BLE001 (one fault must not silence the others)
                failures.append((name, error))
                continue
            if channel.feature_names:
                votes.append(channel.vote(t))
        for name, _ in failures[known:]:
            if name in self.calibration.held:
                self.awaited[name] = remember_channel(self.channels[name])
            self.open(self.channels[name].signal)
        return votes

    def _note_empty(self, t: float, events: list[Event]) -> None:
        """An unnamed seat that has been used starts afresh. Its signals go on."""
        is_used = self.present_at > -math.inf and self.name != ROOM
        if is_used and not self.participant and self.calibration.state != "running":
            for channel in self.channels.values():
                forget_channel(channel)
            events.append(Event(t, "seat", "afresh", t - self.present_at))
            self._begin(Memory())

    def _why_not(self, t: float) -> State:
        is_warming = any(c.decides and c.is_warming(t) for c in self.heeded.values())
        return State.WARMING if is_warming else State.NO_SIGNAL

    def _introduce(self) -> None:
        ordered = sorted(
            self.channels.values(), key=lambda c: (_ORDER.index(c.signal.kind), c.signal.name)
        )
        self.channels = {channel.signal.name: channel for channel in ordered}
        ignored = self.tuning.preferences.ignore
        self.heeded = {name: own for name, own in self.channels.items() if name not in ignored}
        for channel in ordered:
            channel.meet(self.channels)
        self.cross = CrossSignal(self.channels)
        self.calibration.meet(self.channels)
        self.tuning.meet(self.channels)
        self.fusion.meet(self.heeded, self.room)
        self.follower.meet(self.heeded)


def _has_decided(vote: Vote) -> bool:
    return bool(vote.decision.axes or vote.decision.emotions)
