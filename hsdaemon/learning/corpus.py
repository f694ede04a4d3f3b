"""Labelled recordings: a folder of NumPy archives and their ``labels.csv``."""

import csv
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from hsdaemon.dsp.kernel import Floats
from hsdaemon.engine.inputs import Input, Route, Tick
from hsdaemon.signals import Kind, Signal
from hsdrivers.stream import Chunk

PERSON = "p1"
BLOCK_S = 10
RATED_AXES = ("arousal", "pleasure")


@dataclass(frozen=True)
class Segment:
    """A labelled stretch, in seconds. A missing rating is NaN."""

    start: float
    end: float
    condition: str
    arousal: float
    pleasure: float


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
    with (folder / "labels.csv").open(encoding="utf-8", newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["file"])
    return [
        Session(folder.name, subject, ((folder / name, 0.0),), tuple(map(_segment, group)))
        for (name, subject), group in groupby(rows, lambda row: (row["file"], row["subject"]))
    ]


def read_signals(path: Path) -> dict[str, tuple[float, Floats]]:
    """Give each signal's rate and its values, of shape (samples, columns)."""
    with np.load(path) as archive:
        return {
            kind.value: (
                float(archive[f"{kind}_rate"]),
                archive[kind].reshape(len(archive[kind]), -1).astype(float)
                * float(archive.get(f"{kind}_scale", 1.0)),
            )
            for kind in Kind
            if kind in archive
        }


def read_traces(session: Session, times: Floats) -> dict[str, Floats]:
    """Give a session's continuous ratings at ``times``, for the axes that have them."""
    with np.load(session.parts[0][0]) as archive:
        return {
            axis: archive[name].take((times * archive["trace_rate"]).astype(int), mode="clip")
            for axis in RATED_AXES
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


def _segment(row: dict[str, str]) -> Segment:
    arousal, pleasure = (float(row[axis] or math.nan) for axis in RATED_AXES)
    return Segment(float(row["start"]), float(row["end"]), row["emotion"], arousal, pleasure)
