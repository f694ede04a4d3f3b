"""What a reader makes of a file, whatever its format."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray

from hsdaemon.dsp.kernel import Floats
from hsdaemon.engine.inputs import Seat
from hsdrivers.stream import Stream

Runs = Iterator[tuple[Floats, NDArray[Any]]]
"""Times on the recording's clock and values of shape (samples, columns), never empty."""


class Track(NamedTuple):
    """One stream of a file. Nothing is read until its runs are."""

    stream: Stream
    runs: Callable[[], Runs]
    """Reads the stream from its start, a bounded piece at a time."""
    person: str | None = None
    """Whose it is, if the file says."""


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
