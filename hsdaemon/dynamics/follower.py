"""Which way one person is moving, and the cues behind it.

After LaScA (Pinitas and Maglogiannis, 2026). ``docs/trends.md`` lists the departures.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hsdaemon.affect import Fused, Vote
from hsdaemon.channels.base import STEP_HZ, Channel, next_step
from hsdaemon.channels.rises import Rises
from hsdaemon.config.lexicon import with_overrides
from hsdaemon.config.trend import Trend
from hsdaemon.dsp.state import Stateful
from hsdaemon.dynamics.preference import Preference, learners_of
from hsdaemon.dynamics.windows import Windows
from hsdaemon.dynamics.wording import Cues, Wording

_SILENT = None, None


class Comparison(NamedTuple):
    """Two adjacent windows, as far as both are known."""

    changes: dict[str, float]
    """By input, as in ``Windows``."""
    cues: dict[str, tuple[Cues, Cues]]
    """By kind: those of the earlier window and of the later."""


class Follower(Stateful):
    """Compares the last window with the one before, at the first tick of each step."""

    unsaved = ("settings", "learners", "preference", "wording", "answers")

    def __init__(self, settings: Trend) -> None:
        self.settings = settings
        self.learners = None if settings.needs_encoder else learners_of(settings)
        self.windows = Windows(settings.window_s, with_overrides(settings.lexicon))
        self.compared_at = self.due_at = -math.inf
        self.trend: dict[str, float] | None = None
        self.why: str | None = None
        self.meet({})

    def meet(self, channels: Mapping[str, Channel]) -> None:
        """Take note of the person's channels, whenever they change."""
        self.windows.meet(channels)
        self.wording = Wording(self.windows.lexicon, self.windows.inputs)
        self.preference = Preference(self.learners or (), self.windows.inputs)
        found = (channel for channel in channels.values() if isinstance(channel, Rises))
        self.answers = next(found, None) if self.settings.needs_encoder else None

    def follow(
        self, t: float, fused: Fused, votes: Sequence[Vote]
    ) -> tuple[Mapping[str, float] | None, str | None]:
        """Give the estimate's ``trend`` and ``why``. An estimate that says nothing has neither."""
        if t >= self.due_at:
            self._step(t, fused, votes)
        if not (fused.axes or fused.emotions):
            return _SILENT
        if answers := self.answers:
            is_fresh = t - answers.latest <= self.settings.window_s
            return (answers.rises or None) if is_fresh else None, self.why
        return self.trend, self.why

    def comparison(self, t: float) -> Comparison | None:
        """Give what the tick at ``t`` compared, if it began a step."""
        if t != self.compared_at or not self.windows.inputs:
            return None
        windows = self.windows
        named = zip(windows.inputs, windows.changes.tolist(), strict=True)
        changes = {name: change for name, change in named if not math.isnan(change)}
        before, after = (self.wording.cues(windows.departures, side) for side in (0, 1))
        kinds = (kind for kind, name in self.wording.features if f"{kind}.{name}" in changes)
        cues = {kind: (before.get(kind, ()), after.get(kind, ())) for kind in dict.fromkeys(kinds)}
        return Comparison(changes, cues)

    def _step(self, t: float, fused: Fused, votes: Sequence[Vote]) -> None:
        windows, due_at = self.windows, next_step(t)
        steps = round(min(due_at - self.due_at, 1000) * STEP_HZ)
        self.compared_at, self.due_at = t, due_at
        if self.settings.model:  # It learned from these, and not from what `[models]` puts there.
            votes = [own.channel.vote(t) for own in windows.watched]
        context = fused.extras.get("context")
        windows.advance(steps, votes, context.get("discounts", {}) if context else {})
        self.trend = self.preference.rises(windows.changes) or None
        self.why = self.wording.explain(windows.departures)
