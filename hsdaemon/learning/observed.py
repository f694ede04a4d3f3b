"""Playing one file through the engine, and keeping what it saw beside the file's hashes."""

import json
import math
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hsdaemon.analysis.conditions import WHOLE_FILE, find_spans
from hsdaemon.analysis.hashes import hashes_of, is_current, seal
from hsdaemon.analysis.results import SUMMARY, read_summary
from hsdaemon.channels.registry import CHANNELS
from hsdaemon.channels.told import Label, Labels
from hsdaemon.config.file import Config
from hsdaemon.dsp.kernel import Floats
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Input
from hsdaemon.errors import HsdaemonError, RecordingError
from hsdaemon.learning.observing import Look, watch
from hsdaemon.recording.playback import Playback
from hsdaemon.recording.routing import is_xdf
from hsdrivers.stream import Chunk

ARRAYS = "observed.npz"
BLOCK_S = 10.0
_XDF_DATE = re.compile(rb"<datetime>(\d{4}-\d\d-\d\d)")


class Observation(NamedTuple):
    """One seat of one file, at every tick."""

    t: Floats
    columns: dict[str, Floats]
    """By the names that the look gave. NaN is unknown."""
    kinds: dict[str, str]
    """Of the channels."""
    stays: list[tuple[float | None, str | None]]
    """Who took the seat and when; None for from the start."""
    marked: list[tuple[float, float | None, str]]
    """The start, the end and the condition of each stretch: by markers, or else self-reports."""


class Observed(NamedTuple):
    """One file."""

    people: dict[str, Observation]
    date: str | None
    notes: list[str]


def observe_or_skip(
    path: Path, folder: Path, *, config: Config, look: Look, again: bool
) -> bool | str:
    """Bring a file's folder up to date. Tell whether it was already, or else what is wrong."""
    try:
        hashes = hashes_of(path, config, _describe(look))
    except OSError as error:
        return f"cannot read {path}: {error.strerror}"
    try:
        if not again and is_current(folder, hashes, [ARRAYS]):
            return True
        _observe(path, folder, config, look)
        seal(folder, hashes)
    except HsdaemonError as error:
        return str(error)
    except OSError as error:
        return f"cannot write to {folder}: {error.strerror}"
    except Exception as error:  # noqa: BLE001 (the other files are still worth keeping)
        return f"cannot analyse {path}: {error!r}"
    return False


def read_observed(folder: Path) -> Observed:
    """Load what ``observe_or_skip`` kept."""
    summary = read_summary(folder)
    people = {}
    with np.load(folder / ARRAYS) as arrays:
        for place, (person, about) in enumerate(summary["people"].items()):
            t, *columns = arrays[f"arr_{place}"]
            named = dict(zip(about.pop("columns"), columns, strict=True))
            people[person] = Observation(t, named, **about)
    return Observed(people, summary["date"], summary["notes"])


def _observe(path: Path, folder: Path, config: Config, look: Look) -> None:
    with Playback(path, config) as playback:
        engine = Engine(config.recipe)
        for route in playback.routes:
            engine.feed(route)
        markers = playback.markers()
        told: dict[str, list[Label]] = {}
        inputs = _noting_reports(playback, told)
        seen = watch(inputs, engine, look) if playback.has_biosignal else {}
    if not seen:
        hints = "".join(f"; {note}" for note in playback.notes)
        raise RecordingError(f"{path} has no signal that is recognised{hints}")
    people: dict[str, dict[str, Any]] = {}
    for person, (t, columns) in seen.items():
        channels = engine.people[person].channels
        stays = [(at, seat.participant) for at, seat in playback.seats if seat.person == person]
        people[person] = {
            "columns": list(columns),
            "kinds": {name: channel.signal.kind for name, channel in channels.items()},
            "stays": [(at if at > t[0] else None, participant) for at, participant in stays],
            "marked": [
                (span.start, span.end if span.end < math.inf else None, span.condition)
                for span in find_spans(person, markers, [], playback.notes)
                if span.condition != WHOLE_FILE
            ]
            or [(label.t - label.span_s, label.t, str(label)) for label in told.get(person, ())],
        }
    notes = list(dict.fromkeys(playback.notes))
    summary = {"file": path.name, "date": _date_of(path), "people": people, "notes": notes}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SUMMARY).write_text(json.dumps(summary), encoding="utf-8")
    np.savez(folder / ARRAYS, *(np.array([t, *own.values()]) for t, own in seen.values()))


def _noting_reports(playback: Playback, told: dict[str, list[Label]]) -> Iterator[Input]:
    """Play a file, and list each person's self-reports as they pass."""
    routes = {r.stream: r for r in playback.routes if CHANNELS[r.signals[0].kind] is Labels}
    for item in playback.play(BLOCK_S):
        if isinstance(item, Chunk) and (route := routes.get(item.stream)):
            channel = Labels(route.signals[0], {})
            channel.append(item.stamps, item.values)
            channel.advance(math.inf, [])
            told.setdefault(route.person, []).extend(channel.new)
        yield item


def _date_of(path: Path) -> str | None:
    if not is_xdf(path):
        return None
    with path.open("rb") as file:
        found = _XDF_DATE.search(file.read(1000))
    return found[1].decode() if found else None


def _describe(look: Look) -> str:
    if isinstance(look, partial):
        return f"{_describe(look.func)}{look.args}{look.keywords}"
    return f"{look.__module__}.{look.__qualname__}"
