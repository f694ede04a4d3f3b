"""The interface of the fusion methods: from the channels' witness to opinions that are joined."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from hsdaemon.affect import Axes, Decision
from hsdaemon.channels.base import Channel, Features


class Opinion(NamedTuple):
    """A decision, and how far it is to be believed."""

    channels: tuple[str, ...]
    """Those that it rests on, which share its weight."""
    organ: str
    """Opinions about one organ share one vote."""
    trust: float
    """From 0 to 1: quality, less what age and context take."""
    decision: Decision
    reach: float = 1.0
    """The share of its means that context does not explain."""


class Method:
    """The ``weighted`` method, in which each channel's opinion stands. Others override it.

    A method has no state: equal arguments and equal features give equal opinions.

    Attributes:
        watched: The channels whose features it reads, so that a change in them is noticed.
    """

    def __init__(self) -> None:
        self.watched: dict[str, Channel] = {}

    def meet(self, channels: Mapping[str, Channel]) -> None:
        """Take note of the person's channels, whenever they change."""

    def weigh(
        self, own: Mapping[str, Opinion], context: Features
    ) -> tuple[Iterable[Opinion], Mapping[str, Any]]:
        """From each usable channel's own opinion, give those to join, and keys for the message."""
        return own.values(), {}


def sources_of(channel: Channel) -> tuple[str, ...]:
    """Give the names by which rules, models and confounds know a channel."""
    return (channel.model_name, site) if (site := channel.signal.site) else (channel.model_name,)


def best_by_source(
    own: Mapping[str, Opinion], channels: Mapping[str, Channel]
) -> dict[str, tuple[Channel, Opinion]]:
    """Choose the most trusted channel of each source."""
    best: dict[str, tuple[Channel, Opinion]] = {}
    for name, channel in channels.items():
        if opinion := own.get(name):
            for source in sources_of(channel):
                if source not in best or opinion.trust > best[source][1].trust:
                    best[source] = channel, opinion
    return best


def opinion_from(witnesses: list[Opinion], trust: float, axes: Axes) -> Opinion:
    """Make an opinion that rests on several channels. What confounds one confounds it."""
    channels = tuple([witness.channels[0] for witness in witnesses])
    return Opinion(channels, "", trust, Decision(axes), min([w.reach for w in witnesses]))
