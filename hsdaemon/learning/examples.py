"""Running the engine over a session, and lining up what it saw with the labels."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hsdaemon.affect import Estimate
from hsdaemon.channels.base import STALE_S
from hsdaemon.dsp.kernel import Floats
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.person import Person
from hsdaemon.learning.corpus import PERSON, RATED_AXES, Session, play, read_traces
from hsdaemon.learning.observing import watch
from hsdaemon.learning.sittings import line_up
from hsdaemon.models.linear import Models
from hsdaemon.signals import Kind


@dataclass(frozen=True)
class Examples:
    """A row for each labelled second of a session. NaN is unknown."""

    session: Session
    t: Floats
    segment: NDArray[np.intp]
    """Its place among the session's segments, in order of time."""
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
    inputs = play(session, kinds=kinds, start_s=start_s)
    t, columns = watch(inputs, Engine(models=models), _look_at_cues)[PERSON]
    stretch, condition, ratings = line_up(t, session.segments)
    rows, unknown = stretch >= 0, np.full(len(t), np.nan)
    cues: dict[str, dict[str, Floats]] = {}
    for name, column in columns.items():
        model, _, cue = name.partition(".")
        if cue:
            cues.setdefault(model, {})[cue] = column[rows]
    return Examples(
        session=session,
        t=t[rows],
        segment=stretch[rows],
        condition=condition[rows].astype(str),
        ratings={axis: ratings[axis][rows] for axis in RATED_AXES}
        | read_traces(session.parts[0][0], t[rows]),
        cues=cues,
        estimates={axis: columns.get(axis, unknown)[rows] for axis in RATED_AXES},
    )


def _look_at_cues(person: Person, estimate: Estimate) -> dict[str, float]:
    return {axis: mean for axis, (mean, _) in estimate.axes.items()} | {
        f"{channel.model_name}.{cue}": value
        for channel in person.channels.values()
        if estimate.t - channel.measured_at <= STALE_S
        for cue, value in channel.cues.items()
    }
