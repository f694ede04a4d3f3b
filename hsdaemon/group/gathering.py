"""Everyone's estimates, gathered into the group's."""

from collections.abc import Mapping
from typing import Any

from hsdaemon.affect import Estimate, Event
from hsdaemon.channels.base import Channel
from hsdaemon.config.group import Group
from hsdaemon.dsp.state import Stateful

Tone = dict[str, Any]
"""The keys of a ``group/`` message."""


class Gathering(Stateful):
    """Follows the people as they come and go."""

    def __init__(self, settings: Group) -> None:
        pass

    def forget(self, person: str) -> None:
        """Drop all that is known of a seat that has changed hands."""

    def add(
        self, estimate: Estimate, channels: Mapping[str, Channel], events: list[Event]
    ) -> Tone | None:
        """Take a person's tick and add their changes to ``events``. Give the tone if it is due."""
        return None
