"""A file's markers, read ahead of its signals."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from hsdaemon.affect import Event
from hsdaemon.channels.markers import Markers
from hsdaemon.recording.routing import Routed
from hsdaemon.recording.tracks import Recording, Track
from hsdaemon.signals import Kind, Signal

MOST_MARKERS = 100_000


class Marker(NamedTuple):
    """A moment that the file names."""

    t: float
    text: str
    end: float | None
    """When it ends, if the file says."""


class MarkerLine(NamedTuple):
    """The markers of one stream or trigger line, in order of time."""

    person: str
    name: str
    markers: list[Marker]


def read_markers(recording: Recording, routed: list[Routed]) -> list[MarkerLine]:
    """List the markers that the engine will give as events."""
    lines = []
    for track, route in routed:
        for signal in (signal for signal in route.signals if signal.kind == Kind.MARKERS):
            found = sorted(islice(_read(track, signal), MOST_MARKERS + 1), key=lambda m: m[0])
            if len(found) > MOST_MARKERS:
                recording.notes.append(
                    f"stream {track.stream.name!r} has over {MOST_MARKERS} markers, "
                    "too many for conditions or BIDS events"
                )
                continue
            markers = [Marker(t, text, recording.ends.get((t, text))) for t, text in found]
            lines.append(MarkerLine(route.person, track.stream.name, markers))
    return lines


def _read(track: Track, signal: Signal) -> Iterator[tuple[float, str]]:
    channel = Markers(signal, {})
    for times, values in track.runs():
        events: list[Event] = []
        channel.append(times, values[:, signal.columns])
        channel.advance(math.inf, events)
        yield from ((event.t, str(event.value)) for event in events)
