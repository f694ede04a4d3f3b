"""Feeding the engine, and noting what it sees at each tick."""

import math
from array import array
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from hsdaemon.affect import Estimate
from hsdaemon.channels.evidence import evidence_of
from hsdaemon.dsp.kernel import Floats
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import ROOM, Input
from hsdaemon.engine.person import Person
from hsdaemon.errors import RecordingError

IS_NEW = "is_new"
"""A column that is 1 while the seat has just begun, or has begun afresh after standing empty."""

type Look = Callable[[Person, Estimate], Mapping[str, float]]
"""Gives what is to be kept of a tick. Workers import it, so it is a function or a partial."""


def look_at_channels(person: Person, estimate: Estimate) -> dict[str, float]:
    """Give all that a lab's classifiers may read, as ``CHANNEL.NAME``, and the estimate's axes."""
    own = {axis: mean for axis, (mean, _) in estimate.axes.items()}
    own[IS_NEW] = float(person.present_at == -math.inf)
    return own | {
        f"{name}.{key}": value
        for name, channel in person.channels.items()
        for key, value in evidence_of(channel, estimate.t).items()
    }


def watch(
    inputs: Iterable[Input], engine: Engine, look: Look
) -> dict[str, tuple[Floats, dict[str, Floats]]]:
    """Feed an engine, and give each person's ticks and what the look found at them."""
    tables: dict[str, _Table] = {}
    for item in inputs:
        if (result := engine.feed(item)) and (person := result.estimate.person) != ROOM:
            for channel, error in result.failures:
                raise RecordingError(f"{person}'s {channel} failed: {error!r}") from error
            table = tables.get(person) or tables.setdefault(person, _Table())
            table.add(result.estimate.t, look(engine.people[person], result.estimate))
    return {person: (np.array(table.t), table.columns()) for person, table in tables.items()}


class _Table:
    """Rows whose names vary. Those with the same names are packed together."""

    def __init__(self) -> None:
        self.t = array("d")
        self.packs: dict[tuple[str, ...], tuple[list[int], array[float]]] = {}

    def add(self, t: float, row: Mapping[str, float]) -> None:
        names = tuple(row)
        places, values = self.packs.get(names) or self.packs.setdefault(names, ([], array("d")))
        places.append(len(self.t))
        values.extend(row.values())
        self.t.append(t)

    def columns(self) -> dict[str, Floats]:
        columns = {name: np.full(len(self.t), math.nan) for names in self.packs for name in names}
        for names, (places, values) in self.packs.items():
            rows = np.array(places)
            for name, column in zip(names, np.reshape(values, (len(rows), -1)).T, strict=True):
                columns[name][rows] = column
        return columns
