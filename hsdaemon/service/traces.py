"""Raw samples for live plots. They are gathered only for people whom someone is watching."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from hsdaemon.engine.inputs import Route
from hsdaemon.service.publisher import Publisher
from hsdaemon.signals import Kind, Signal
from hsdrivers.stream import Chunk

FASTEST_HZ = 500
MOST_SAMPLES = 5000
"""Of a backlog, only the end is sent."""
_WAVES = {Kind.ECG, Kind.PPG, Kind.HR, Kind.EDA, Kind.RSP, Kind.EMG, Kind.TEMP, Kind.EEG, Kind.ACC}


class Traces:
    """Publishes ``trace/PERSON/``.

    Attributes:
        watched: The routes of the streams whose chunks are wanted.
    """

    def __init__(self, publisher: Publisher) -> None:
        self.watched: dict[str, Route] = {}
        self._publisher = publisher
        self._chunks = defaultdict[str, list[Chunk]](list)

    def keep(self, item: object) -> None:
        """Note one of the engine's inputs, if it is a chunk of a watched stream."""
        if isinstance(item, Chunk) and item.stream in self.watched:
            self._chunks[item.stream].append(item)

    def publish(self, routes: Mapping[str, Route]) -> None:
        """Send what has been kept, and see who is watched now."""
        for stream, chunks in self._chunks.items():
            # A stream that has been routed anew may have other columns.
            if (route := self.watched[stream]) is routes.get(stream):
                self._publisher.send(f"trace/{route.person}/", _message(route, chunks))
        self._chunks.clear()
        self.watched = {
            stream: route
            for stream, route in routes.items()
            if self._publisher.is_wanted(f"trace/{route.person}/") and _waves(route)
        }


def _waves(route: Route) -> list[Signal]:
    return [signal for signal in route.signals if signal.kind in _WAVES]


def _message(route: Route, chunks: list[Chunk]) -> dict[str, Any]:
    waves = _waves(route)
    step = math.ceil(waves[0].rate_hz / FASTEST_HZ) or 1
    kept = slice(-MOST_SAMPLES * step, None, step)
    times = np.concatenate([chunk.stamps + chunk.offset_s for chunk in chunks])[kept]
    rows = np.concatenate([chunk.values for chunk in chunks])[kept]
    is_whole = np.isfinite(rows).all()
    channels = {}
    for signal in waves:
        values = rows[:, signal.columns[0]].tolist()
        known = values if is_whole else [v if math.isfinite(v) else None for v in values]
        channels[signal.name] = {"kind": signal.kind, "unit": signal.unit, "values": known}
    return {"person": route.person, "t": times.tolist(), "channels": channels}
