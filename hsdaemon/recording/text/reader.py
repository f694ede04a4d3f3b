"""Opening a text file as a recording."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from hsdaemon.config.file import Config
from hsdaemon.engine.recognise import is_beside_signals, kind_named
from hsdaemon.errors import RecordingError
from hsdaemon.recording.empatica import is_empatica_csv, open_empatica
from hsdaemon.recording.routing import sources_for
from hsdaemon.recording.text.cells import Table, open_lines
from hsdaemon.recording.text.clocks import typical_rate_hz
from hsdaemon.recording.text.dialects import Meaning, find_meaning
from hsdaemon.recording.text.layout import find_layout
from hsdaemon.recording.tracks import Recording, Runs, Track, marker_stream
from hsdaemon.signals import Kind
from hsdrivers.stream import Stream

FIRST_LINES = 400
LONGEST_LINE = 1 << 17
HELD_S = 1.0
"""A text that fills the rows for this long is a condition, and ends with the last of them."""

_MARKER_LABEL = re.compile(
    r"(event|marker|trigger|stim|stimulus|condition|label|phase|annotation|task|block|tag)s?"
    r"([ _.-]?(name|type|code|id|label|marker|channel|\d+))*(_CAL)?",
    re.IGNORECASE,
)
_NO_MARKER = ("", "0", "-1", "-", "nan", "NaN", "NA", "n/a")


@contextmanager
def open_text(path: Path, config: Config) -> Iterator[Recording]:
    """Give a track for each rate at which columns are filled, and one for each column of text."""
    with open_lines(path) as file:
        lines = list(islice(iter(partial(file.readline, LONGEST_LINE), ""), FIRST_LINES))
    if is_empatica_csv(path, "".join(lines[:2])):
        with open_empatica(path, config) as recording:
            yield recording
        return
    if any(len(line) == LONGEST_LINE for line in lines):
        raise RecordingError(f"a line is over {LONGEST_LINE} characters; give each sample a row")
    try:
        table = Table(path, find_layout(lines))
    except csv.Error as error:
        raise RecordingError(f"it holds no table: {error}") from None
    rates = (s.rate_hz for source in sources_for(path, config) for s in source.signals or ())
    meaning = find_meaning(table, next(filter(None, rates), None))
    recording = Recording([], table.notes, lambda: table.share_read)
    numeric = []
    for place, column in meaning.columns.items():
        kind = None if is_beside_signals(column.label) else kind_named(column.label)
        if kind == Kind.MARKERS or _MARKER_LABEL.fullmatch(column.label):
            stream = marker_stream(column.label)
        elif table.head.holds_numbers(place) or (kind and not table.head.holds_words(place)):
            table.head.require_numbers(place)
            if kind:
                table.head.require_plain_separators(place)
            numeric.append(place)
            continue
        elif column.label or not table.head.is_empty(place):
            stream = Stream(column.label or f"column {place}", "", 0.0, (column,), "string")
        else:
            continue
        runs = partial(_changes, meaning, place, recording)
        recording.tracks.append(Track(stream, runs, numbers=(place,)))
    recording.tracks[:0] = _numeric_tracks(meaning, numeric)
    yield recording


def _numeric_tracks(meaning: Meaning, places: list[int]) -> list[Track]:
    """Group columns by the rows that they fill, since a slow signal leaves cells empty."""
    times, head = next(meaning.clock.read())
    dense_hz = meaning.clock.rate_hz or typical_rate_hz(times)
    groups: dict[tuple[float, bytes], list[int]] = {}
    for place in places:
        is_filled = ~np.isnan(meaning.read(head, place))
        is_dense = is_filled.mean() > 0.9 or (is_filled[1:] & is_filled[:-1]).mean() > 0.6
        rate_hz = dense_hz if is_dense else typical_rate_hz(times[is_filled])
        if kind_named(meaning.columns[place].label) == Kind.RR:
            rate_hz = 0.0
        groups.setdefault((rate_hz, b"" if is_dense else is_filled.tobytes()), []).append(place)
    return [
        Track(
            Stream(meaning.name, "", rate_hz, tuple(meaning.columns[place] for place in own)),
            partial(_samples, meaning, own),
            numbers=tuple(own),
        )
        for (rate_hz, _), own in groups.items()
    ]


def _samples(meaning: Meaning, places: list[int]) -> Runs:
    for times, block in meaning.clock.read():
        values = np.column_stack([meaning.read(block, place) for place in places])
        is_kept = ~(np.isnan(times) | np.isnan(values).all(axis=1))
        if is_kept.any():
            yield times[is_kept], values[is_kept]


def _changes(meaning: Meaning, place: int, recording: Recording) -> Runs:
    """Give a marker wherever a column changes to something other than empty or 0."""
    text, since, first_row, rows_before = "", 0.0, 0, 0
    for all_times, all_rows in meaning.clock.read():
        is_timed, markers = ~np.isnan(all_times), []
        times, block = all_times[is_timed], all_rows.only(is_timed)
        for row, cell in block.changes(place):
            if cell == text:
                continue
            time = times.item(row)
            is_held = time - since >= HELD_S and rows_before + row - first_row > 1
            if is_held and text not in _NO_MARKER:
                recording.ends[since, text] = time
            text, since, first_row = cell, time, rows_before + row
            if text not in _NO_MARKER:
                markers.append((time, text))
        rows_before += len(block)
        if markers:
            stamps, texts = zip(*markers, strict=True)
            yield np.array(stamps), np.array(texts, object)[:, None]
