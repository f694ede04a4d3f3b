"""The engine's whole input: one ordered sequence of chunks, commands and ticks."""

from dataclasses import asdict
from typing import Any, NamedTuple

from hsdaemon.signals import Signal
from hsdrivers.stream import Chunk

ROOM = "room"
"""The seat for streams that are nobody's, such as an experiment's markers."""


class Route(NamedTuple):
    """From now on, a stream's chunks feed these signals of this person.

    A channel that keeps its name and its signal keeps what it has learned.
    """

    stream: str
    person: str
    signals: tuple[Signal, ...]

    def save(self) -> list[Any]:
        """Give the route as plain data."""
        return [self.stream, self.person, [asdict(signal) for signal in self.signals]]

    @classmethod
    def restore(cls, saved: list[Any]) -> Route:
        """Build the route that ``save`` described."""
        stream, person, described = saved
        signals = (
            Signal(**fields | {key: tuple(fields[key]) for key in ("columns", "labels")})
            for fields in described
        )
        return cls(stream, person, tuple(signals))


class Seat(NamedTuple):
    """A participant takes a seat. All that was learned there is forgotten."""

    person: str
    participant: str | None = None
    memory: dict[str, Any] | None = None
    """What is known of them already, as ``Person.remember`` gave it."""


class Tick(NamedTuple):
    """Estimate a person at ``t``, from the samples up to then that have come."""

    t: float
    person: str


type Input = Chunk | Route | Seat | Tick
