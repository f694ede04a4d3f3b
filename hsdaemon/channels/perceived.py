"""Channels that read a perceiver's rows of features, and the streams that carry those rows."""

import math
import re
from abc import abstractmethod
from typing import Any, ClassVar

from numpy.typing import NDArray

from hsdaemon.affect import Event
from hsdaemon.channels.base import Channel, Features
from hsdaemon.dsp.kernel import Floats
from hsdaemon.models.linear import Models
from hsdaemon.signals import Signal
from hsdrivers.stream import Column, Stream

MOST_WAITING = 10_000
_SOURCE_ID = re.compile("hsdaemon-perceiver:([A-Za-z0-9][A-Za-z0-9_-]{0,39})")


class PerceivedChannel(Channel):
    """Takes each row once, in order, at the first tick that is not before it."""

    columns: ClassVar[tuple[str, ...]] = ()
    """The labels of its stream."""

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        self.waiting: list[list[float]] = []
        self.latest = -math.inf

    @classmethod
    def stream(cls, kind: str, name: str, person: str) -> Stream:
        """Describe a stream that the router gives to a person's channel of this kind."""
        columns = tuple(map(Column, cls.columns))
        return Stream(name, kind.title(), 0.0, columns, source_id=source_id_for(person))

    def append(self, times: Floats, values: NDArray[Any]) -> None:
        """Keep rows until their time has come."""
        self.waiting += ([t, *row] for t, row in zip(times.tolist(), values.tolist(), strict=True))
        self.lost += max(len(self.waiting) - MOST_WAITING, 0)
        del self.waiting[:-MOST_WAITING]

    def advance(self, t: float, events: list[Event]) -> None:
        """Take the rows up to ``t``."""
        while self.waiting and self.waiting[0][0] <= t:
            time, *row = self.waiting.pop(0)
            if time >= self.latest:
                self.latest = time
                self.take(time, dict(zip(self.columns, row, strict=True)), events)

    @abstractmethod
    def take(self, t: float, row: Features, events: list[Event]) -> None:
        """Take one row, by label, and ``conclude`` from it."""


def source_id_for(person: str) -> str:
    """Mark a stream as a perceiver's, and as this person's."""
    return f"hsdaemon-perceiver:{person}"


def person_of(stream: Stream) -> str | None:
    """Tell whose features a perceiver's stream holds. Other streams give None."""
    found = _SOURCE_ID.fullmatch(stream.source_id)
    return found[1] if found else None
