"""Everyone's estimates, gathered into the group's."""

import math
from collections.abc import Mapping
from typing import Any

from hsdaemon.affect import Estimate, Event
from hsdaemon.channels.base import Channel, next_step
from hsdaemon.config.group import Group
from hsdaemon.dsp.state import Stateful
from hsdaemon.group.member import ABSENT_AFTER_S, Member
from hsdaemon.group.room import Room
from hsdaemon.group.tone import GROUP, Tone


class Gathering(Stateful):
    """Follows the people as they come and go. Between two steps a tick only counts who has ticked.

    Attributes:
        waiting: The seats that have not ticked since the group last did.
        together_at: When two people were last present. The tone goes on for a window after that.
    """

    unsaved = ("settings", "members")

    def __init__(self, settings: Group) -> None:
        self.settings = settings
        self.members: dict[str, Member] = {}
        self.unseen = Member(settings)
        self.room = Room(settings)
        self.waiting: dict[str, None] = {}
        self.ticked_at = self.due_at = self.together_at = -math.inf
        self.tone: Tone | None = None

    def forget(self, person: str) -> None:
        """Drop all that is known of a seat that has changed hands."""
        self.members.pop(person, None)
        self.waiting.pop(person, None)

    def overhear(self, estimate: Estimate, channels: Mapping[str, Channel]) -> None:
        """Take a tick of the room's own seat, which has the speech that is nobody's."""
        self.unseen.take(estimate, channels, [])

    def add(
        self, estimate: Estimate, channels: Mapping[str, Channel], events: list[Event]
    ) -> Tone | None:
        """Take a person's tick and add their changes to ``events``. Give the tone if it is due."""
        t, person = estimate.t, estimate.person
        if (member := self.members.get(person)) is None:
            member = self.members[person] = Member(self.settings)
            self.waiting[person] = None
        member.take(estimate, channels, events)
        if t <= self.ticked_at:
            return None
        if person not in self.waiting and t - self.ticked_at > ABSENT_AFTER_S:
            for silent in list(self.waiting):  # A seat that no longer ticks must stall nobody.
                self.forget(silent)
        self.waiting.pop(person, None)
        if self.waiting:
            return None
        self.ticked_at, self.waiting = t, dict.fromkeys(self.members)
        if t >= self.due_at:
            self._step(t, events)
        return self.tone and self.tone | {"t": t}

    def strength_of_change(self, owner: str) -> float:
        """Give the mean probability behind a person's latest change of emotion, or the group's."""
        return (self.room if owner == GROUP else self.members[owner]).changes.strength

    def save(self) -> dict[str, Any]:
        """Give the state as plain data."""
        return super().save() | {"members": {name: m.save() for name, m in self.members.items()}}

    def restore(self, saved: dict[str, Any]) -> None:
        """Take up a saved state."""
        super().restore({name: part for name, part in saved.items() if name != "members"})
        self.members = {name: Member(self.settings) for name in saved["members"]}
        for name, member in self.members.items():
            member.restore(saved["members"][name])

    def _step(self, t: float, events: list[Event]) -> None:
        self.due_at, members = next_step(t), list(self.members.values())
        if len(members) > 1 and sum([member.is_present(t) for member in members]) > 1:
            self.together_at = t
        if t - self.together_at < self.settings.window_s:
            self.tone = self.room.step(t, members, self.unseen, events)
        elif self.tone:
            self.tone, self.room = None, Room(self.settings)
