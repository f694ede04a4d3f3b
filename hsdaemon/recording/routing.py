"""Deciding whose each track of a file is, and which signals it holds."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hsdaemon.channels.perceived import person_of
from hsdaemon.config.file import Config
from hsdaemon.config.source import SignalConfig, Source
from hsdaemon.engine.inputs import ROOM, Route
from hsdaemon.engine.recognise import recognise
from hsdaemon.engine.router import DEFAULT_PERSON, Router
from hsdaemon.errors import RecordingError
from hsdaemon.recording.file_source import FileSource
from hsdaemon.recording.tracks import Recording, Track
from hsdaemon.signals import MEDIA_KINDS, Kind
from hsdrivers.stream import Stream

MOST_LISTED = 24
_READY_RATE = re.compile(r"hr|bpm|(heart|pulse)[ _-]?rate|(hr|heart[ _-]?rate)[ _-]bpm", re.I)
_HEART = (Kind.ECG, Kind.PPG, Kind.RR)


class Routed(NamedTuple):
    """A track and its route, which may have no signals."""

    track: Track
    route: Route


def route_tracks(recording: Recording, path: Path, config: Config) -> list[Routed]:
    """Route a file's tracks, adding to its notes whatever stands in the way."""
    if is_xdf(path):
        sources = [s for s in config.source if not isinstance(s.device, FileSource)]
        wanted = _by_stream(recording, sources)
    else:
        claims = list(_by_column(recording, path, config))
        sources = [source for _, source in claims if source]
        numbers = iter(range(len(sources)))
        wanted = [(track, next(numbers) if source else None) for track, source in claims]
    router, routed = Router(sources), []
    for place, (track, number) in enumerate(wanted):
        key = f"{number}/{place}"
        if number is None and track.signals is not None:
            route = Route(key, track.person or DEFAULT_PERSON, track.signals)
        else:
            route, problems = router.route(key, track.stream, number, person=track.person)
            recording.notes += problems
        routed.append(Routed(track, route))
    return routed


def is_xdf(path: Path) -> bool:
    """Tell whether a file holds devices' streams, and not columns of its own."""
    return path.suffix.lower() == ".xdf"


def sources_for(path: Path, config: Config) -> list[Source]:
    """List the sources of a file that is not XDF. It counts as a stream with the file's name."""
    as_streams = [Stream(name, "", 0.0, ()) for name in (path.stem, path.name)]
    return [source for source in config.source if any(map(source.device.delivers, as_streams))]


def _by_stream(recording: Recording, sources: list[Source]) -> list[tuple[Track, int | None]]:
    """Match recorded streams to sources as the daemon would have."""
    tracks = recording.tracks
    if not sources:
        return [(track, None) for track in tracks]
    names = ", ".join(sorted({repr(track.stream.name) for track in tracks}))
    recording.notes += [
        f"no stream matches the source {source.device.title!r}; the file has {names}"
        for source in sources
        if not any(source.device.delivers(track.stream) for track in tracks)
    ]
    takers = [
        [number for number, source in enumerate(sources) if source.device.delivers(track.stream)]
        for track in tracks
    ]
    has_markers = any(own and t.stream.holds_markers for t, own in zip(tracks, takers, strict=True))
    seen = {person_of(t.stream) for t, own in zip(tracks, takers, strict=True) if own}
    people = seen | {source.person for source in sources}  # A shared voice goes with its face.
    wanted: list[tuple[Track, int | None]] = []
    for track, numbers in zip(tracks, takers, strict=True):
        if (person := person_of(track.stream)) and person in people:
            wanted.append((track, None))
        elif numbers:
            wanted += [(track, number) for number in numbers]
        elif track.stream.holds_markers and (track.person or not has_markers):
            # A configuration written for the sensors must not cost a study its conditions.
            wanted.append((track._replace(person=track.person or ROOM), None))
    return wanted


def _by_column(
    recording: Recording, path: Path, config: Config
) -> Iterator[tuple[Track, Source | None]]:
    """Deal each source's signals, which name the file's columns, out to its tracks."""
    sources = sources_for(path, config)
    tables = [track for track in recording.tracks if track.numbers]
    if tables and config.source and not sources:
        recording.notes.append('no source applies to it, as one with driver = "file" would')
    claimed = []
    for source in sources or [Source.model_construct(person=DEFAULT_PERSON, signals=None)]:
        if tables and source.signals:
            listed = (signal for signal in source.signals if signal.kind not in MEDIA_KINDS)
            found = [_locate(signal, tables, path) for signal in listed]
        else:
            found = _recognised(tables, recording.notes)
        for track in tables:
            if signals := [signal for owner, signal in found if owner is track]:
                claimed.append(track)
                yield track, source.model_copy(update={"signals": signals})
    person = sources[0].person if sources else None
    for track in recording.tracks:
        if track not in claimed and (track.stream.type == "Markers" or not track.numbers):
            yield track._replace(person=person or track.person), None


def _recognised(tracks: Sequence[Track], notes: list[str]) -> list[tuple[Track, SignalConfig]]:
    numeric = [track for track in tracks if not track.stream.holds_markers]
    found = [(track, signal) for track in numeric for signal in recognise(track.stream)]
    if not any(signal.kind in _HEART for _, signal in found):
        found += [
            (track, SignalConfig(kind=Kind.HR, column=place))
            for track in numeric
            for place, column in enumerate(track.stream.columns)
            if _READY_RATE.fullmatch(column.label)
        ][:1]
    if tracks and all(signal.kind == Kind.MARKERS for _, signal in found):
        notes.append(
            f"no signal is recognised in {_list_columns(tracks)}. If it holds one, say so in a "
            '[[source]] with driver = "file", such as: '
            f'signals = [{{ kind = "ecg", column = {tracks[0].numbers[0]} }}]'
        )
    return found


def _locate(
    signal: SignalConfig, tracks: Sequence[Track], path: Path
) -> tuple[Track, SignalConfig]:
    """Find the track with a signal's columns, and renumber them within it."""
    if signal.column is None:
        tracks = [t for t in tracks if t.stream.holds_markers == (signal.kind == Kind.MARKERS)]
        if len(tracks) == 1:
            return tracks[0], signal
        raise RecordingError(f"{path}: say which column holds {signal.kind}")
    columns = signal.column if isinstance(signal.column, list) else [signal.column]
    matches = [
        (track, [place for column in columns for place in _places(column, track)])
        for track in tracks
        if all(len(_places(column, track)) == 1 for column in columns)
    ]
    if len(matches) != 1:
        raise RecordingError(
            f"{path}: there is no single column {signal.column!r} among {_list_columns(tracks)}"
        )
    return matches[0][0], signal.model_copy(update={"column": matches[0][1]})


def _places(wanted: int | str, track: Track) -> list[int]:
    if isinstance(wanted, int):
        return [place for place, number in enumerate(track.numbers) if number == wanted]
    return [
        place
        for place, column in enumerate(track.stream.columns)
        if _letters(wanted) in (_letters(column.label), _letters(column.label + column.unit))
    ]


def _letters(label: str) -> str:
    """Let "ECG (mV)" match however the file writes its unit."""
    return re.sub(r"[\W_]", "", label).casefold()


def _list_columns(tracks: Sequence[Track]) -> str:
    columns = sorted(
        (number, column.label)
        for track in tracks
        for number, column in zip(track.numbers, track.stream.columns, strict=True)
    )
    listed = [f"{number} {label!r}" if label else str(number) for number, label in columns]
    more = ", ..." if len(listed) > MOST_LISTED else ""
    return f"its columns {', '.join(listed[:MOST_LISTED])}{more}"
