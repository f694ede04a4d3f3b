"""All that fits the estimates to the participant, before the fusion and after it."""

from collections.abc import Mapping
from typing import Any

from hsdaemon.affect import Fused, Vote
from hsdaemon.channels.base import Channel
from hsdaemon.channels.told import Labels
from hsdaemon.config.recipe import Recipe
from hsdaemon.fusion.agreement import lean
from hsdaemon.fusion.personal.learner import Learner
from hsdaemon.fusion.personal.memory import Memory, Preferences
from hsdaemon.fusion.personal.past import Past
from hsdaemon.fusion.personal.shifts import shifted


class Tuning:
    """Unless the configuration or a preference asks for more, it changes nothing.

    Attributes:
        past: Only for a participant whose profile is kept.
    """

    def __init__(self, recipe: Recipe, memory: Memory) -> None:
        self._settings = recipe.person
        self._labels: Labels | None = None
        self.learner = Learner(memory, recipe.fusion.smoothing_s)
        has_profile = memory.is_profile and self._settings.profiles
        self.past = Past(memory, self._settings.prior_weight) if has_profile else None
        self.prefer(memory.preferences)

    def prefer(self, preferences: Preferences) -> None:
        """Follow other preferences from now on."""
        self.preferences = preferences
        self.is_learning = self._settings.learn and preferences.learn

    def meet(self, channels: Mapping[str, Channel]) -> None:
        """Take note of the person's channels, whenever they change."""
        self._labels = next((c for c in channels.values() if isinstance(c, Labels)), None)
        self.learner.meet(channels)

    def before_fusion(self, votes: list[Vote]) -> list[Vote]:
        """Learn from any new self-report, and correct the votes."""
        while self._labels and self._labels.new:
            label = self._labels.new.pop(0)
            if self.is_learning:
                self.learner.learn(label)
        return self.learner.correct_votes(votes) if self.is_learning else votes

    def after_fusion(self, t: float, votes: list[Vote], fused: Fused) -> Fused:
        """Apply the learned weights and then the prior. Neither speaks to an unknown axis."""
        if not (self.is_learning or self.past):
            return fused
        axes, weights, emotions, extras = fused
        if self.is_learning:
            self.learner.watch(t, axes, votes)
            axes = self.learner.correct_axes(t, axes, votes)
            if emotions and axes is not fused.axes:
                emotions = lean(emotions, fused.axes, axes)
        if past := self.past:
            past.add(t, axes, emotions)
            extras = {**extras, "mood": past.mood}
            if self.preferences.prior:
                axes, emotions = shifted(axes, past.shifts), emotions and past.weigh(emotions)
        return Fused(axes, weights, emotions, extras)

    def remember(self) -> dict[str, Any]:
        """Give all of a ``Memory`` but the baselines."""
        return {
            "is_profile": self.past is not None,
            "preferences": self.preferences,
            **self.learner.remember(),
            **(self.past.remember() if self.past else {}),
        }

    def save(self) -> dict[str, Any]:
        """Give the state as plain data."""
        return {
            "preferences": self.preferences.model_dump(),
            "learner": self.learner.save(),
            "past": self.past and self.past.save(),
        }

    def restore(self, saved: dict[str, Any]) -> None:
        """Take up a saved state."""
        self.prefer(Preferences(**saved["preferences"]))
        self.learner.restore(saved["learner"])
        if saved["past"]:
            self.past = Past(Memory(), self._settings.prior_weight)
            self.past.restore(saved["past"])
