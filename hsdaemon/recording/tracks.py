"""What a reader makes of a file, whatever its format."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsdaemon.dsp.kernel import Floats
from hsdaemon.engine.inputs import Seat
from hsdaemon.engine.recognise import kind_named
from hsdaemon.errors import HsdaemonError, RecordingError
from hsdaemon.signals import Signal
from hsdrivers.stream import Column, Stream

type Runs = Iterator[tuple[Floats, NDArray[Any]]]
"""Times on the recording's clock and values of shape (samples, columns), never empty."""


class Track(NamedTuple):
    """One stream of a file. Nothing is read until its runs are."""

    stream: Stream
    runs: Callable[[], Runs]
    """Reads the stream from its start, a bounded piece at a time."""
    person: str | None = None
    """Whose it is, if the file says."""
    signals: tuple[Signal, ...] | None = None
    """What it was analysed as when it was recorded, if the file says. Empty means nothing."""
    numbers: tuple[int, ...] = ()
    """Where its columns stand among all the file's, by which a configuration may name them."""


@dataclass
class Recording:
    """An open file. A reader is a context manager that takes a path and the configuration."""

    tracks: list[Track]
    notes: list[str]
    """What was left out or mended. It may grow while the tracks are read."""
    progress: Callable[[], float]
    """Tells roughly which share has been read."""
    seats: list[tuple[float, Seat]] = field(default_factory=list)
    """Who took which seat and when, if the file says."""
    ends: dict[tuple[float, str], float] = field(default_factory=dict)
    """By a marker's time and text, when it ends, if the file says. It may grow like the notes."""
    preparing: Iterable[float] = ()
    """Slow work that must be done before the tracks are all there. It gives the share done."""


def marker_stream(name: str) -> Stream:
    """Describe a stream of texts."""
    return Stream(name, "Markers", 0.0, (Column(name),), "string")


def marker_track(name: str, markers: Iterable[tuple[float, str]]) -> list[Track]:
    """Make a track of times and texts, or none if there are none."""
    ordered = sorted(markers, key=itemgetter(0))
    times = np.array([time for time, _ in ordered], float)
    texts = np.array([[text] for _, text in ordered], object)
    return [Track(marker_stream(name), lambda: iter([(times, texts)]))] if ordered else []


def evenly_timed(blocks: Iterable[NDArray[Any]], rate_hz: float, start_s: float = 0.0) -> Runs:
    """Time consecutive blocks of samples by their count."""
    done = 0
    for values in blocks:
        if len(values):
            yield start_s + np.arange(done, done + len(values)) / rate_hz, values
            done += len(values)


def name_streams(path: Path, columns: Iterable[Column]) -> str:
    """Name a file's streams after it, unless that could colour what its labels already say."""
    return "signals" if any(kind_named(column.label) for column in columns) else path.stem


@contextmanager
def library_errors(expected: str) -> Iterator[None]:
    """Turn whatever a library raises on a broken file into one message."""
    try:
        yield
    except HsdaemonError, OSError:
        raise
    except Exception as error:  # noqa: BLE001 (the libraries promise no narrower kind)
        raise RecordingError(f"it is not {expected}, or is damaged ({error})") from None
