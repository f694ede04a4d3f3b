"""Checking a recording: its streams, and whether its estimates follow from its samples."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from hsdaemon.dsp.kernel import Floats
from hsdaemon.dsp.timeline import Timeline
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import ROOM, Route
from hsdaemon.recording.journal import Opened, Snapshot, read_journal
from hsdaemon.recording.manifest import is_same_engine
from hsdaemon.recording.outputs import ESTIMATES, estimate_row
from hsdaemon.recording.tracks import Track
from hsdaemon.recording.xdf import open_indexed, read_tracks
from hsdaemon.recording.xdf_headers import read_manifest, role_of
from hsdaemon.recording.xdf_index import Index, RecordedStream
from hsdaemon.recording.xdf_samples import read_batches
from hsdrivers.stream import Stream

TOLERANCE = 1e-6


@dataclass
class StreamCheck:
    """What one stream holds. Only a regular one has gaps."""

    name: str
    type: str
    nominal_hz: float
    person: str | None
    """Known only in our own recordings."""
    samples: int = 0
    duration_s: float = 0.0
    rate_hz: float | None = None
    """Outside the gaps."""
    gaps: list[tuple[float, float]] = field(default_factory=list)
    """The time of the last sample before each, and its length in seconds."""
    lost: int = 0


@dataclass
class EstimateCheck:
    """How the recorded estimates compare with those of the engine run again."""

    compared: int = 0
    differing: int = 0
    largest_difference: float = 0.0


@dataclass
class Verdict:
    """All that was found. Gaps and notes are no fault of the file; problems are."""

    streams: list[StreamCheck]
    estimates: EstimateCheck | None = None
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def verify(path: Path) -> Verdict:
    """Read a file through, whichever program wrote it."""
    with open_indexed(path) as (file, index):
        manifest = read_manifest(index.header)
        inputs = [s for s in index.streams if not manifest or "route" in role_of(s.stream)]
        verdict = Verdict([])
        tracks = {id(track.stream): track for track in read_tracks(file, index, verdict.notes)}
        verdict.streams += [_check(s.stream, tracks.get(id(s.stream))) for s in inputs]
        if not manifest:
            verdict.notes.append("another program recorded it, so it has no estimates to confirm")
        elif is_same_engine(manifest):
            verdict.estimates = _run_again(file, index, verdict.problems)
        else:
            verdict.notes.append(_other_engine(manifest))
        if damage := list(dict.fromkeys(index.notes)):
            verdict.problems += [*damage, "`hsdaemon repair` copies what is whole"]
        if not all(stream.has_footer for stream in index.streams):
            verdict.notes.append("it was not closed: it is still being recorded, or was cut short")
    return verdict


def _check(stream: Stream, track: Track | None) -> StreamCheck:
    """Find gaps as the engine does, which tells a sender's bursts and stalls from its losses."""
    route = role_of(stream).get("route")
    person = Route.restore(route).person if route else None
    check = StreamCheck(stream.name, stream.type, stream.rate_hz, person)
    timeline, first, last, timed_until = Timeline(stream.rate_hz, 1), math.inf, -math.inf, math.inf

    def follow(times: Floats, values: Floats) -> None:
        nonlocal timed_until
        timeline.ring.append(times, values)
        while (run := timeline.release(math.inf)) and (len(run.times) or run.is_last):
            if len(run.times) and run.times.item(0) <= last + 1:
                gap_s = run.times.item(0) - timed_until - timeline.period_s
                if run.is_first and gap_s > timeline.period_s / 2:
                    check.gaps.append((timed_until, gap_s))
                    check.lost += round(gap_s / timeline.period_s)
                timed_until = run.times.item(-1)

    for times, values in track.runs() if track else ():
        check.samples += len(times)
        first, last = min(first, float(times.min())), max(last, float(times.max()))
        if stream.is_regular:
            follow(times, np.nan_to_num(values[:, :1].astype(float)).clip(-1e9, 1e9))
    if last > first:
        if stream.is_regular:  # A sample far ahead makes the timeline give up those that it holds.
            follow(np.array([last + 10.0, last + 20.0]), np.zeros((2, 1)))
        check.duration_s = last - first
        if (unbroken_s := check.duration_s - sum(length for _, length in check.gaps)) > 0:
            check.rate_hz = (check.samples - 1) / unbroken_s
    return check


def _run_again(file: BinaryIO, index: Index, problems: list[str]) -> EstimateCheck:
    recorded = {
        role_of(s.stream).get("person"): _Estimates(_rows(file, s, index.notes))
        for s in index.streams
        if s.stream.type == ESTIMATES
    }
    check, engine = EstimateCheck(), Engine()
    for item in read_journal(file, index):
        if isinstance(item, Snapshot):
            engine = item.engine(is_same_engine=True)
            problems += [f"{item.lost} samples came while the disk was stalled or full"] * bool(
                item.lost
            )
        elif result := engine.feed(item.route if isinstance(item, Opened) else item):
            estimate = result.estimate
            if estimate.person != ROOM:
                own = recorded.get(estimate.person)
                check.compared += 1
                difference = _difference(
                    own.at(estimate.t) if own else None, estimate_row(estimate)
                )
                check.differing += difference > TOLERANCE
                check.largest_difference = max(check.largest_difference, difference)
    if check.differing:
        problems.append(f"{check.differing} of {check.compared} estimates differ from the engine's")
    return check


def _difference(recorded: list[float] | None, again: list[float]) -> float:
    """A value that only one side knows is as far off as any can be."""
    if recorded is None:
        return 2.0
    pairs = zip(recorded, again, strict=True)
    known = (abs(a - b) for a, b in pairs if not (math.isnan(a) and math.isnan(b)))
    return max(difference if difference < 2 else 2.0 for difference in known)


def _rows(
    file: BinaryIO, recorded: RecordedStream, notes: list[str]
) -> Iterator[tuple[float, list[float]]]:
    for stamps, values, _ in read_batches(file, recorded, notes):
        yield from zip(stamps.tolist(), values.tolist(), strict=True)


class _Estimates:
    def __init__(self, rows: Iterator[tuple[float, list[float]]]) -> None:
        self._rows, self._t, self._row = rows, -math.inf, list[float]()

    def at(self, t: float) -> list[float] | None:
        while self._t < t:
            self._t, self._row = next(self._rows, (math.inf, []))
        return self._row if self._t == t else None


def _other_engine(manifest: dict[str, Any]) -> str:
    version = manifest["versions"]["hsdaemon"]
    return (
        f"its estimates are not confirmed: it was recorded by hsdaemon {version} "
        "with other code or models than are installed here"
    )
