"""Lining up what the engine saw of one participant with the labels."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hsdaemon.affect import AXES
from hsdaemon.dsp.kernel import Floats
from hsdaemon.learning.corpus import read_traces
from hsdaemon.learning.labels import OTHER_AXES, LabelError, Segment, Whose
from hsdaemon.learning.observed import Observation, Observed
from hsdaemon.recording.formats import name_parts

SLACK_S = 5.0
"""Labels may reach this far beyond their recording and still count as inside it."""
_RATING = re.compile(
    rf"\b({'|'.join((*AXES, *OTHER_AXES))}) ?[=:] ?([-+]?\d*[.,]?\d+(?:e[-+]\d+)?)", re.IGNORECASE
)


@dataclass(frozen=True)
class Sitting:
    """One participant's stay in one recording, tick by tick. NaN is unknown."""

    file: Path
    subject: str
    day: str
    t: Floats
    columns: dict[str, Floats]
    kinds: dict[str, str]
    """Of the channels."""
    stretch: NDArray[np.intp]
    """Which labelled stretch a tick lies in; -1 for none."""
    condition: NDArray[np.object_]
    """Empty outside the stretches."""
    ratings: dict[str, Floats]
    """By axis: the continuous rating where there is one, else the stretch's."""
    group: str = ""
    """The person or the day that is left out as a whole."""


def labelled_by_table(
    observed: Observed, whose: Whose, segments: Sequence[Segment], notes: list[str]
) -> Iterator[Sitting]:
    """Give the sittings that some rows of a ``labels.csv`` are about."""
    seats = list(observed.people)
    person = whose.person or (seats[0] if len(seats) == 1 else "")
    if person not in seats:
        raise LabelError(
            f"{whose.file} holds {', '.join(seats)}; "
            f"say in a person column which of them is {whose.subject}"
        )
    seen = observed.people[person]
    origin = _origin(seen.t, segments, whose.file, notes)
    placed = [replace(part, start=origin + part.start, end=origin + part.end) for part in segments]
    for _, stay in _stays(seen):
        day = whose.day or _day(whose.file, observed)
        sitting = _sitting(whose.file, whose.subject, day, stay, placed)
        if whose.file.suffix.lower() == ".npz":
            for axis, trace in read_traces(whose.file, stay.t).items():
                if (abs(trace) > 1).any():
                    raise LabelError(f"{whose.file}: rescale its {axis}_trace to lie from -1 to 1")
                sitting.ratings[axis] = np.where(sitting.stretch < 0, math.nan, trace)
        yield sitting


def labelled_by_markers(observed: Observed, file: Path, notes: list[str]) -> Iterator[Sitting]:
    """Give a file's sittings. The subject is empty where neither it nor its name tells."""
    if not any(seen.marked for seen in observed.people.values()):
        notes.append(f"{file} has no markers and no self-reports, so it has no labels")
    named = _named(file, "sub") if len(observed.people) == 1 else ""
    for person, seen in observed.people.items():
        segments = [_read_marker(file, *marked) for marked in seen.marked]
        for participant, stay in _stays(seen):
            subject = participant or ("" if named == "unnamed" else named)
            if not subject and len(observed.people) > 1:
                subject = f"{file}:{person}"
                notes.append(f"{file} does not say who {person} is; it is taken for someone new")
            yield _sitting(file, subject, _day(file, observed), stay, segments)


def _read_marker(file: Path, start: float, end: float | None, text: str) -> Segment:
    """Take ratings out of a text such as ``film arousal=0.6 pleasure=-0.4``."""
    found = _RATING.findall(text.lower())
    ratings = {OTHER_AXES.get(axis, axis): float(n.replace(",", ".")) for axis, n in found}
    if any(abs(rating) > 1 for rating in ratings.values()):
        raise LabelError(f"{file}: the ratings in the marker {text!r} should lie from -1 to 1")
    condition = _RATING.sub("", text).strip(" ,;")
    return Segment(start, math.inf if end is None else end, condition, **ratings)


def _day(file: Path, observed: Observed) -> str:
    return _named(file, "ses") or observed.date or ""


def _named(file: Path, key: str) -> str:
    """Read ``KEY-VALUE`` in a file's name or its folders'.

    Only a folder shows where a value such as ``2027-03-01`` or ``P_01`` ends.
    """
    own, start = name_parts(file).get(key, ""), f"{key}-"
    folders = (folder.name for folder in file.absolute().parents if folder.name.startswith(start))
    whole = next(folders, "")
    return whole.removeprefix(start) if not own or (whole and f"{whole}_" in file.name) else own


def _origin(t: Floats, segments: Sequence[Segment], file: Path, notes: list[str]) -> float:
    """Count from the recording's start, unless the labels fit only its own clock."""
    start = math.ceil(float(t[0])) - 1
    first = min(part.start for part in segments)
    last = max(part.end if part.end < math.inf else part.start for part in segments)
    fits_clock = start - SLACK_S <= first and last <= t[-1] + SLACK_S
    if start + last <= t[-1] + SLACK_S:
        if fits_clock and abs(start) > SLACK_S:
            notes.append(f"{file}: its labels' times are taken as seconds from its start")
        return start
    if fits_clock:
        return 0.0
    problem = f"{file} lasts {t[-1] - start:.0f} s, and its labels go from {first:g} to {last:g} s"
    if start + first >= t[-1] or (start - SLACK_S <= first <= t[-1] and abs(start) > SLACK_S):
        raise LabelError(f"{problem}; give them in seconds from its start")
    notes.append(problem)
    return start


def _stays(seen: Observation) -> Iterator[tuple[str | None, Observation]]:
    """Cut where someone took the seat, since the engine starts afresh there."""
    taken = [(0 if at is None else int(seen.t.searchsorted(at)), who) for at, who in seen.stays]
    for (first, participant), (end, _) in pairwise([(0, None), *taken, (len(seen.t), None)]):
        if first < end:
            columns = {name: column[first:end] for name, column in seen.columns.items()}
            yield participant, seen._replace(t=seen.t[first:end], columns=columns)


def _sitting(
    file: Path, subject: str, day: str, seen: Observation, segments: Sequence[Segment]
) -> Sitting:
    return Sitting(file, subject, day, seen.t, seen.columns, seen.kinds, *line_up(seen.t, segments))


def line_up(
    t: Floats, segments: Sequence[Segment]
) -> tuple[NDArray[np.intp], NDArray[np.object_], dict[str, Floats]]:
    """Give each tick's stretch, condition and ratings.

    Where stretches overlap, the one that began last wins, so that a trial outranks its block.
    """
    ordered = sorted(segments, key=lambda part: (part.start, -part.end))
    stretch = np.full(len(t), -1)
    for place, part in enumerate(ordered):
        stretch[slice(*t.searchsorted([part.start, part.end], "right"))] = place
    ordered.append(Segment(0, 0, ""))  # At -1.
    condition = np.array([part.condition for part in ordered], object)[stretch]
    ratings = {axis: np.array([getattr(part, axis) for part in ordered])[stretch] for axis in AXES}
    return stretch, condition, ratings
