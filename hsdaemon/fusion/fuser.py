"""One person's fusion, by the configured method."""

from collections.abc import Mapping

from hsdaemon.affect import Event, Fused, Vote
from hsdaemon.channels.base import Channel
from hsdaemon.config.recipe import Recipe
from hsdaemon.dsp.state import Stateful
from hsdaemon.fusion.weighted import WeightedFusion
from hsdaemon.models.linear import Models


class Fuser(Stateful):
    """Joins the votes of each tick."""

    def __init__(self, recipe: Recipe, models: Models) -> None:
        self.method = WeightedFusion(recipe.fusion.smoothing_s)

    def meet(self, channels: Mapping[str, Channel], room: Mapping[str, Channel]) -> None:
        """Take note of the person's channels and the room's, whenever either change."""

    def hear(self, marker: Event) -> None:
        """Take a marker of the person's or the room's."""

    def fuse(self, t: float, votes: list[Vote]) -> Fused:
        """Join one tick's votes."""
        return self.method.fuse(t, votes)
