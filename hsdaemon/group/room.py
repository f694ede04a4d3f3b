"""The group's own state: its tone over the last while, and its changes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from hsdaemon.affect import AXES, Event
from hsdaemon.channels.base import STEP_HZ
from hsdaemon.config.group import Group
from hsdaemon.dsp.state import Stateful
from hsdaemon.group.changes import GROUP_MARGIN, IN_A_ROW, Changes, mean_emotions
from hsdaemon.group.likeness import centre_and_divergence, synchrony
from hsdaemon.group.member import SYNCHRONY_WINDOW_S, Member
from hsdaemon.group.tone import GROUP, Tone, name_tone

SYNCHRONY_EVERY_S = 2.0
SHARE_OF_BASIS = 0.02
"""A kind of channel that is behind less of the window's leanings is not said to be behind it."""


class Room(Stateful):
    """Each moment of each person counts once, so the tone outlasts those who leave."""

    unsaved = ("settings",)

    def __init__(self, settings: Group) -> None:
        self.settings = settings
        self.moments: list[list[Any]] = []
        """Each step's time, count of leanings, their two sums, and count by kind of channel."""
        self.stepped_at = self.compared_at = -math.inf
        self.synchronies: list[float | None] = [None, None]
        self.changes = Changes(settings.change_strength, GROUP_MARGIN)
        self.tone: str | None = None
        self.other_tones: list[list[Any]] = []
        """Since the tone last was ``tone``, each step's time and tone."""

    def step(
        self, t: float, members: Sequence[Member], unseen: Member, events: list[Event]
    ) -> Tone:
        """Sum the members up. ``unseen`` has the speech that is nobody's, and is no head."""
        present = [member for member in members if member.is_present(t)]
        self._remember(t, [*present, unseen])
        self._compare(t, members, present)
        emotions = mean_emotions([member.emotions for member in present if member.emotions])
        if emotions and (began_at := self.changes.take(t, emotions)) is not None:
            events.append(Event(began_at, GROUP, "change", self.changes.current))
        tone = self._weigh()
        self._follow(t, tone["tone"], events)
        centre, divergence = centre_and_divergence([m.axes for m in present or [unseen]])
        return {
            "t": t,
            **tone,
            **dict(zip(AXES, centre, strict=True)),
            "people": len(present),
            "emotion": self.changes.strongest() if emotions else None,
            "divergence": divergence,
            "arousal_synchrony": self.synchronies[0],
            "heart_synchrony": self.synchronies[1],
        }

    def _remember(self, t: float, members: Sequence[Member]) -> None:
        self.moments = [m for m in self.moments if t - m[0] < self.settings.window_s]
        if leaners := [member for member in members if member.leaning]:
            kinds: dict[str, int] = {}
            for kind in (kind for member in leaners for kind in member.basis):
                kinds[kind] = kinds.get(kind, 0) + 1
            sums = map(sum, zip(*(member.leaning for member in leaners), strict=True))
            self.moments.append([t, len(leaners), *sums, kinds])

    def _weigh(self) -> Tone:
        if not self.moments:
            unknown = dict.fromkeys(("tone", "strength", "positive", "negative", "basis"))
            return unknown | {"faces_only": False}
        _, counts, positives, negatives, kinds = zip(*self.moments, strict=True)
        count = sum(counts)
        positive, negative = sum(positives) / count, sum(negatives) / count
        tone, strength = name_tone(positive, negative, self.settings.least_share)
        basis = [
            kind
            for kind in sorted(set().union(*kinds))
            if sum([own.get(kind, 0) for own in kinds]) >= SHARE_OF_BASIS * count
        ]
        return {
            "tone": tone,
            "strength": strength,
            "positive": positive,
            "negative": negative,
            "basis": "+".join(basis),
            "faces_only": basis == ["face"],
        }

    def _compare(self, t: float, members: Sequence[Member], present: Sequence[Member]) -> None:
        skipped_s, self.stepped_at = t - self.stepped_at - 1 / STEP_HZ, t
        for member in members:
            if skipped_s > 0.5 / STEP_HZ:
                member.course.interrupt(skipped_s)
            member.course.push((member.axes[0], member.heart_rate_bpm))
        if len(present) < 2:
            self.synchronies = [None, None]
        elif t - self.compared_at >= SYNCHRONY_EVERY_S:
            self.compared_at = t
            courses = np.array([member.course.last(SYNCHRONY_WINDOW_S) for member in present])
            self.synchronies = [synchrony(series) for series in np.moveaxis(courses, 2, 0).copy()]

    def _follow(self, t: float, tone: str | None, events: list[Event]) -> None:
        """Tell of a new tone once it has held, lest one on a border make a stream of events."""
        self.tone = self.tone or tone
        if tone in (self.tone, None):
            self.other_tones = []
            return
        self.other_tones = [*(o for o in self.other_tones if o[1] == tone), [t, tone]]
        if len(self.other_tones) == IN_A_ROW:
            events.append(Event(self.other_tones[0][0], GROUP, "tone", tone))
            self.tone, self.other_tones = tone, []
