"""From markers to the stretches of time that belong to each condition."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from hsdaemon.engine.inputs import ROOM, Seat
from hsdaemon.recording.markers import Marker, MarkerLine

MOST_CONDITIONS = 1000
WHOLE_FILE = ""

_WORDS = "(?P<edge>start|begin|onset|end|stop|offset)"
_EDGE_LAST = re.compile(
    rf"(?:(?P<name>.+?)(?:[ _:/.-]+|(?-i:(?<=[a-z0-9])(?=[A-Z]))))?{_WORDS}", re.I
)
_EDGE_FIRST = re.compile(rf"{_WORDS}(?:[ _:/.-]+|(?-i:(?=[A-Z][a-z])))(?P<name>.+)", re.I)


class Span(NamedTuple):
    """One stretch of one condition, from ``start`` up to ``end``."""

    start: float
    end: float
    condition: str
    participant: str | None = None


def lines_for(person: str, lines: Sequence[MarkerLine]) -> list[MarkerLine]:
    """Choose a person's markers and the room's, or where there are none, everyone's."""
    filled = [line for line in lines if line.markers]
    return [line for line in filled if line.person in (person, ROOM)] or filled


def find_spans(
    person: str, lines: Sequence[MarkerLine], seats: Sequence[tuple[float, Seat]], notes: list[str]
) -> list[Span]:
    """List a person's stretches by their start. Without markers, the whole file is one."""
    own = lines_for(person, lines)
    spans = [span for line in own for span in _spans(line.markers) if span.end > span.start]
    if len({span.condition for span in spans}) > MOST_CONDITIONS:
        notes.append(f"its markers name over {MOST_CONDITIONS} conditions; epochs.csv has none")
        spans = []
    taken = sorted((t, seat.participant or "") for t, seat in seats if seat.person == person)
    stays = list(pairwise([(-math.inf, ""), *taken, (math.inf, "")]))
    return sorted(
        Span(max(start, since), min(end, until), condition, participant or None)
        for start, end, condition, _ in _merge(spans) or [Span(-math.inf, math.inf, WHOLE_FILE)]
        for (since, participant), (until, _) in stays
        if max(start, since) < min(end, until)
    )


def _spans(markers: list[Marker]) -> Iterator[Span]:
    """Let each marker last until its own end if it has one, and else until the next marker."""
    times = [marker.t for marker in markers] + [math.inf]
    ends: dict[str, float] = {}
    """By name, the nearest end among the later markers that no start has taken."""
    for t, text, end in reversed(markers):
        text = text.strip()
        edge = _EDGE_LAST.fullmatch(text) or _EDGE_FIRST.fullmatch(text)
        name = (edge["name"] or "") if edge else text
        if end is not None:
            yield Span(t, end, text)
        elif edge and edge["edge"].lower() in ("end", "stop", "offset"):
            ends[name.casefold()] = t
        elif name.casefold() in ends:
            yield Span(t, ends.pop(name.casefold()), name or text)
        elif text:
            yield Span(t, times[bisect_right(times, t)], text)


def _merge(spans: list[Span]) -> list[Span]:
    """Join the overlapping stretches of a condition, so that no sample counts twice in it."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.condition, span.start)):
        if merged and merged[-1].condition == span.condition and span.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged
