"""One person's fusion, by the configured method."""

import math
from collections.abc import Mapping
from typing import Any

from hsdaemon.affect import Event, Fused, Vote
from hsdaemon.channels.base import LEAST_QUALITY, Channel
from hsdaemon.config.fusion import Fusion
from hsdaemon.config.recipe import Recipe
from hsdaemon.dsp.state import Stateful
from hsdaemon.fusion.context import Context
from hsdaemon.fusion.fuzzy import Fuzzy
from hsdaemon.fusion.joined import Joined
from hsdaemon.fusion.method import Method, Opinion
from hsdaemon.fusion.priors import Priors
from hsdaemon.fusion.smoothing import Smoother
from hsdaemon.fusion.spread import Attendance
from hsdaemon.fusion.taught import Taught
from hsdaemon.fusion.weighted import Trusted, join, trust
from hsdaemon.models.lab import JOINED
from hsdaemon.models.linear import Models

_WHOLE = (1.0, 1.0)


class Fuser(Stateful):
    """Votes are discounted by context, weighed by the method, joined, and smoothed.

    Most ticks bring nothing new, so the mixture is kept for as long as its grounds are the same.
    """

    unsaved = ("method", "grounds", "mixture", "since", "extras")

    def __init__(self, recipe: Recipe, models: Models) -> None:
        settings = recipe.fusion
        self.taught = Taught(recipe.models.file, is_joined=settings.method == "features")
        self.method = Method() if self.taught.joins_axes else _choose_method(settings, models)
        self.context = Context(is_discounting=settings.discount)
        self.attendance = Attendance()
        self.priors = Priors(settings.prior)
        self.smoother = Smoother(settings.smoothing_s)
        self.grounds: tuple[Any, ...] = ()
        self.mixture = Fused({}, {})
        self.since = math.inf
        self.extras: Mapping[str, Any] = {}

    def meet(self, channels: Mapping[str, Channel], room: Mapping[str, Channel]) -> None:
        """Take note of the person's channels and the room's, whenever either change."""
        self.taught.meet(channels)
        self.method.meet(channels)
        self.context.meet(channels, room)
        self.attendance.keep([JOINED, *(own.organ or name for name, own in channels.items())])
        self.grounds = ()

    def hear(self, marker: Event) -> None:
        """Take a marker of the person's or the room's."""
        self.priors.hear(marker)

    def fuse(self, t: float, votes: list[Vote]) -> Fused:
        """Join one tick's votes. A lab's own model first puts its decisions into them."""
        context, taught, watched = self.context, self.taught, self.method.watched
        if has_news := t >= context.due_at:
            context.update(t)
        if taught.model:
            votes, has_news = taught.revise(t, votes), True
        trusted = trust(votes)
        prior = t < self.priors.ends_at and self.priors.marker
        read = watched and [context.readings, *[channel.features for channel in watched.values()]]
        if (grounds := (trusted, read, prior, context.discounts)) != self.grounds:
            self.grounds, has_news = grounds, True
            self._mix(votes, trusted)
            if prior:
                self.mixture = self.priors.pull(self.mixture)
        if has_news:
            self.extras = {**self.mixture.extras, **context.describe(), **taught.extras}
        axes, emotions = self.smoother.follow(t, self.mixture, self.since)
        return Fused(axes, self.mixture.weights, emotions, self.extras)

    def _mix(self, votes: list[Vote], trusted: list[Trusted]) -> None:
        own, discounts, since = {}, self.context.discounts, -math.inf
        for vote, (channel, organ, faded, decision) in zip(votes, trusted, strict=True):
            if decision.axes:
                since = math.inf if decision.since is None else max(since, decision.since)
            if vote.quality >= LEAST_QUALITY or decision.axes or decision.emotions:
                weight, reach = discounts.get(channel, _WHOLE)
                own[channel] = Opinion((channel,), organ, faded * weight, decision, reach)
        opinions, extras = self.method.weigh(own, self.context.readings)
        axes, shares, emotions, _ = join(opinions)
        self.mixture = Fused(self.attendance.widen(axes, own.values()), shares, emotions, extras)
        self.since = since if emotions else math.inf


def _choose_method(settings: Fusion, models: Models) -> Method:
    if settings.rules:
        return Fuzzy(settings.rules)
    if settings.method == "features" and JOINED in models:
        return Joined(models[JOINED])
    return Method()
