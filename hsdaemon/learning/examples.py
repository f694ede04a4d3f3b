"""Running the engine over a session, and lining up what it saw with the labels."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hsdaemon.channels.base import STALE_S
from hsdaemon.dsp.kernel import Floats
from hsdaemon.engine.engine import Engine
from hsdaemon.learning.corpus import PERSON, RATED_AXES, Session, play, read_traces
from hsdaemon.models.linear import Models
from hsdaemon.signals import Kind


@dataclass(frozen=True)
class Examples:
    """A row for each labelled second of a session. NaN is unknown."""

    session: Session
    t: Floats
    segment: NDArray[np.intp]
    """Its place in the session's segments."""
    condition: NDArray[np.str_]
    ratings: dict[str, Floats]
    """By axis: the continuous rating where there is one, else the segment's."""
    cues: dict[str, dict[str, Floats]]
    """By model, then by cue."""
    estimates: dict[str, Floats]


def collect(
    session: Session, models: Models, *, kinds: Collection[str] = tuple(Kind), start_s: float = 0.0
) -> Examples:
    """Play a session from ``start_s`` through a fresh engine."""
    engine = Engine(models=models)
    rows = []
    for item in play(session, kinds=kinds, start_s=start_s):
        if result := engine.feed(item):
            for _, error in result.failures:
                raise error
            t = result.estimate.t
            places = [at for at, part in enumerate(session.segments) if part.start < t <= part.end]
            channels = engine.people[PERSON].channels.values()
            cues = {c.model_name: c.cues for c in channels if t - c.measured_at <= STALE_S}
            rows += [(t, place, cues, result.estimate.axes) for place in places[:1]]
    times = np.array([row[0] for row in rows])
    segments = [session.segments[row[1]] for row in rows]
    names = {(model, cue): None for row in rows for model in row[2] for cue in row[2][model]}
    columns: dict[str, dict[str, Floats]] = {}
    for model, cue in names:
        column = [row[2].get(model, {}).get(cue, np.nan) for row in rows]
        columns.setdefault(model, {})[cue] = np.array(column)
    return Examples(
        session=session,
        t=times,
        segment=np.array([row[1] for row in rows]),
        condition=np.array([part.condition for part in segments]),
        ratings={axis: np.array([getattr(part, axis) for part in segments]) for axis in RATED_AXES}
        | read_traces(session.parts[0][0], times),
        cues=columns,
        estimates={
            axis: np.array([row[3].get(axis, [np.nan])[0] for row in rows]) for axis in RATED_AXES
        },
    )
