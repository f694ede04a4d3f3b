"""BIDS physio and events files, under each participant's ``beh`` folder."""

import gzip
import json
import re
import unicodedata
from importlib.metadata import version
from itertools import groupby, islice, repeat
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from hsdaemon.analysis.conditions import lines_for
from hsdaemon.analysis.export.steady import Steady
from hsdaemon.analysis.naming import Names, safe_name
from hsdaemon.analysis.tables import as_text
from hsdaemon.config.file import Config
from hsdaemon.dsp.kernel import Floats
from hsdaemon.engine.inputs import ROOM, Route
from hsdaemon.engine.router import DEFAULT_PERSON
from hsdaemon.errors import RecordingError
from hsdaemon.recording.formats import name_parts
from hsdaemon.recording.markers import MarkerLine, read_markers
from hsdaemon.recording.routing import Routed, route_tracks
from hsdaemon.recording.tracks import Recording, Track
from hsdaemon.signals import Kind

DESCRIPTION = "dataset_description.json"
LONGEST_LABEL = 40
_USUAL_NAMES: dict[str, str] = {Kind.ECG: "cardiac", Kind.PPG: "cardiac", Kind.RSP: "respiratory"}
_ZERO = "from the first sample of the recording"


class Entities(NamedTuple):
    """What the user wants in the files' names. The recording and its name supply the rest."""

    sub: str | None = None
    ses: str | None = None
    task: str | None = None
    run: str | None = None


class _Columns(NamedTuple):
    """Which of a track's columns are written, and the sidecar's entry for each by its name."""

    places: list[int]
    entries: dict[str, dict[str, str]]


def write_bids(
    recording: Recording, root: Path, *, path: Path, config: Config, entities: Entities
) -> None:
    """Write each person's streams and markers. The room's go to everyone."""
    notes = list(recording.notes)
    routed = route_tracks(recording, path, config)
    if not config.source:
        recording.notes[:] = notes  # What is not recognised is exported all the same.
    lines, taken = read_markers(recording, routed), [track for track, _ in routed]
    routed += [
        Routed(t, Route("", ROOM, ())) for t in recording.tracks if t.numbers and t not in taken
    ]
    measured = [each for each in routed if not each.track.stream.holds_markers]
    people = list(dict.fromkeys(route.person for _, route in measured if route.person != ROOM))
    first_runs = (run for track, _ in routed for run in islice(track.runs(), 1))
    zero = min((times.item(0) for times, _ in first_runs), default=0.0)
    named = name_parts(path) | {key: text for key, text in entities._asdict().items() if text}
    for person, subject in _subjects(recording, path, people or [DEFAULT_PERSON], entities).items():
        run = _Run(root, named | {"sub": subject}, zero)
        for track, route in measured:
            if route.person in (person, ROOM):
                columns = _choose_columns(track, route, is_shared=taken.count(track) > 1)
                (run.add_physio if track.stream.is_regular else run.add_irregular)(track, columns)
        run.add_events(lines_for(person, lines))


def describe_dataset(root: Path) -> None:
    """Give a new dataset the description that BIDS requires."""
    if not (root / DESCRIPTION).exists():
        about = {
            "Name": root.resolve().name,
            "BIDSVersion": "1.10.0",
            "DatasetType": "raw",
            "GeneratedBy": [{"Name": "hsdaemon", "Version": version("hsdaemon")}],
        }
        _write_json(root / DESCRIPTION, about)


def _subjects(
    recording: Recording, path: Path, people: list[str], entities: Entities
) -> dict[str, str]:
    if entities.sub and len(people) > 1:
        raise RecordingError(f"{path} holds {' and '.join(people)}; --participant names only one")
    seated = {seat.person: seat.participant for _, seat in recording.seats}
    by_name = name_parts(path).get("sub") or path.stem
    names = Names(joiner="")
    return {
        person: names.take(
            _label(
                entities.sub or seated.get(person) or by_name + person * (len(people) > 1), "sub"
            )
        )
        for person in people
    }


def _label(text: str, key: str) -> str:
    """Keep the letters and digits, which are all that BIDS allows."""
    plain = unicodedata.normalize("NFKD", text.removeprefix(f"{key}-"))
    return re.sub("[^A-Za-z0-9]", "", plain)[:LONGEST_LABEL] or "unnamed"


def _choose_columns(track: Track, route: Route, *, is_shared: bool) -> _Columns:
    """Take them all, or from a stream that several people share only this person's."""
    signals = {place: signal for signal in route.signals for place in signal.columns}
    places = sorted(signals) if is_shared else list(range(len(track.stream.columns)))
    names, entries = Names("timestamp", "onset", "duration", joiner="_"), {}
    for place in places:
        column, signal = track.stream.columns[place], signals.get(place)
        usual = _USUAL_NAMES.get(signal.kind) if signal else None
        entry = {
            "Description": f"{column.label or f'Column {place}'} of {track.stream.name}",
            "Units": (signal.unit if signal else "") or column.unit or "arbitrary",
        }
        entries[names.take(usual or safe_name(column.label) or f"column_{place}")] = entry
    entries["timestamp"] = {"Description": f"The sample's own stamp, {_ZERO}", "Units": "s"}
    return _Columns(places, entries)


class _Run:
    """The files of one participant in one recording."""

    def __init__(self, root: Path, named: dict[str, str], zero: float) -> None:
        self.zero, self.labels = zero, Names(joiner="")
        self.task = _label(named.get("task", ""), "task")
        folders = [f"{key}-{_label(named[key], key)}" for key in ("sub", "ses") if key in named]
        self.folder = root.joinpath(*folders, "beh")
        self.folder.mkdir(parents=True)
        self.head = "_".join([*folders, f"task-{self.task}"])
        self.run = f"_run-{named['run']}" if named.get("run", "").isdecimal() else ""

    def add_physio(self, track: Track, columns: _Columns) -> None:
        steady = Steady(track)
        empty_row = b"\t".join([b"n/a"] * len(columns.entries)) + b"\n"
        for part, pieces in groupby(steady.pieces(), attrgetter("part")):
            stem = f"{self.head}{self.run}_recording-{self._label_of(track)}_physio"
            with (
                (self.folder / f"{stem}.tsv.gz").open("wb") as packed,
                gzip.GzipFile("", "wb", 4, packed, mtime=0) as file,
            ):
                for _, empty_rows, times, values in pieces:
                    file.writelines(repeat(empty_row, empty_rows))
                    _write_rows(file, values[:, columns.places], times - self.zero)
            sidecar = {
                "TaskName": self.task,
                "SamplingFrequency": steady.rate_hz,
                "StartTime": round(steady.starts[part] - self.zero, 6) + 0.0,
                "Columns": list(columns.entries),
                "PhysioType": "generic",
            }
            _write_json(self.folder / f"{stem}.json", sidecar | columns.entries)

    def add_irregular(self, track: Track, columns: _Columns) -> None:
        """Write a plain table, since a physio file must have a steady rate."""
        stem = f"{self.head}_acq-{self._label_of(track)}{self.run}_beh"
        with (self.folder / f"{stem}.tsv").open("wb") as file:
            file.write("\t".join(columns.entries).encode() + b"\n")
            for times, values in track.runs():
                _write_rows(file, values[:, columns.places], times - self.zero)
        _write_json(self.folder / f"{stem}.json", {"TaskName": self.task} | columns.entries)

    def add_events(self, lines: list[MarkerLine]) -> None:
        markers = [(marker, line.name) for line in lines for marker in line.markers]
        if not markers:
            return
        stem = f"{self.head}{self.run}_events"
        with (self.folder / f"{stem}.tsv").open("w", encoding="utf-8", newline="") as file:
            file.write("onset\tduration\ttrial_type\tstream\n")
            for (t, text, end), name in sorted(markers, key=lambda pair: pair[0].t):
                duration = "0" if end is None else f"{end - t:.6f}"
                file.write(f"{t - self.zero:.6f}\t{duration}\t{_cell(text)}\t{_cell(name)}\n")
        sidecar = {
            "TaskName": self.task,
            "onset": {"Description": f"Time {_ZERO}", "Units": "s"},
            "trial_type": {"Description": "The marker's text"},
            "stream": {"Description": "The stream or column that carried the marker"},
        }
        _write_json(self.folder / f"{stem}.json", sidecar)

    def _label_of(self, track: Track) -> str:
        return self.labels.take(_label(track.stream.name, "recording"))


def _write_rows(file: Any, values: NDArray[Any], times: Floats) -> None:
    cells = [
        pa.array(column, mask=~np.isfinite(column)).cast(pa.string()).fill_null("n/a")
        for column in (*values.T, times.round(6))
    ]
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    csv.write_csv(pa.table(cells, names=[""] * len(cells)), file, options)


def _cell(text: str) -> str:
    """Keep a text on one line and in one cell, for readers with and without quoting."""
    plain = as_text(" ".join(text.split())) or "n/a"
    return '"' + plain.replace('"', '""') + '"' if plain.startswith('"') else plain


def _write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
