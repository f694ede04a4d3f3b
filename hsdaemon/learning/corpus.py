"""Labelled recordings: a folder of NumPy archives and their ``labels.csv``."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hsdaemon.affect import AXES
from hsdaemon.dsp.kernel import Floats
from hsdaemon.engine.inputs import Input, Route, Tick
from hsdaemon.learning.labels import Segment, read_labels
from hsdaemon.recording.archive import read_signals
from hsdaemon.recording.tracks import library_errors
from hsdaemon.signals import Kind, Signal
from hsdrivers.stream import Chunk

PERSON = "p1"
BLOCK_S = 10
RATED_AXES = ("arousal", "pleasure")


@dataclass(frozen=True)
class Session:
    """One sitting of one subject."""

    corpus: str
    subject: str
    parts: tuple[tuple[Path, float], ...]
    """Its files, each with the time at which it starts."""
    segments: tuple[Segment, ...]


def read_sessions(folder: Path) -> list[Session]:
    """List a corpus, one session to a file."""
    return [
        Session(folder.name, whose.subject, ((whose.file, 0.0),), tuple(segments))
        for whose, segments in read_labels(folder / "labels.csv").items()
    ]


def read_traces(path: Path, times: Floats) -> dict[str, Floats]:
    """Give an archive's continuous ratings at ``times``, for the axes that have them."""
    with library_errors("an archive of traces and their rate"), np.load(path) as archive:
        return {
            axis: archive[name].take((times * archive["trace_rate"]).astype(int), mode="clip")
            for axis in AXES
            if (name := f"{axis}_trace") in archive
        }


def play(
    session: Session, *, kinds: Collection[str] = tuple(Kind), start_s: float = 0.0
) -> Iterator[Input]:
    """Give a session as the engine's input, with a tick each second."""
    for path, origin in session.parts:
        signals = {kind: signal for kind, signal in read_signals(path).items() if kind in kinds}
        for kind, (rate_hz, values) in signals.items():
            columns = tuple(range(values.shape[1]))
            yield Route(kind, PERSON, (Signal(kind, kind, columns, rate_hz),))
        end = math.floor(max(len(values) / rate_hz for rate_hz, values in signals.values()))
        for block in range(max(math.ceil(start_s - origin), 0), end, BLOCK_S):
            for kind, (rate_hz, values) in signals.items():
                places = np.arange(round(block * rate_hz), round((block + BLOCK_S) * rate_hz))
                if len(places := places[places < len(values)]):
                    yield Chunk(kind, origin + places / rate_hz, values[places])
            for second in range(block + 1, min(block + BLOCK_S, end) + 1):
                yield Tick(origin + second, PERSON)
