"""The sound of an audio or video file, as the streams that its perceivers make of it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hsdaemon.channels.perceived import person_of
from hsdaemon.config.file import Config
from hsdaemon.config.source import SignalConfig
from hsdaemon.engine.inputs import ROOM
from hsdaemon.engine.router import DEFAULT_PERSON
from hsdaemon.errors import HsdaemonError, RecordingError, SignalError
from hsdaemon.perceivers.catalogue import VOICE, sound_signals
from hsdaemon.perceivers.floor import Floor
from hsdaemon.perceivers.hearing import (
    BREAK_S,
    Sharing,
    SoundPerceiver,
    Wiring,
    is_shared,
    listener_types,
    wire,
)
from hsdaemon.recording.routing import sources_for
from hsdaemon.recording.spools import LipSpool, Spools
from hsdaemon.recording.tracks import Recording, Runs, Track
from hsdaemon.signals import Kind
from hsdrivers.stream import Chunk, Column, Stream

BLOCK_S = 0.5
JITTER_S = 0.1
"""Containers round their times, so a frame this close to its place is taken to be in it."""


@contextmanager
def open_sound(path: Path, config: Config) -> Iterator[Recording]:
    """Give the voice, and the words if they are on, of each person in a file."""
    notes: list[str] = []
    shares = [0.0]
    tracks = sound_tracks(path, config, notes, partial(shares.__setitem__, 0))
    if not tracks:
        raise RecordingError("it has no sound")
    yield Recording(tracks, notes, lambda: shares[0])


def sound_tracks(
    path: Path,
    config: Config,
    notes: list[str],
    on_progress: Callable[[float], None] = lambda share: None,
) -> list[Track]:
    """Make tracks of the first sound stream, if any. Times count from the container's start."""
    if (stream := _sound_stream(path, notes)) is None:
        return []
    wirings = _wirings(stream, path, config, None)
    return _perceived(wirings, config, partial(_decode, path, stream, notes, on_progress))


def hear_among(
    path: Path, config: Config, notes: list[str], lips: LipSpool, spools: Spools
) -> Iterator[float]:
    """Hear a video with several faces at once, since only then is it known who speaks.

    Gives the seconds done.
    """
    if (stream := _sound_stream(path, notes)) is None:
        return
    wirings = _wirings(stream, path, config, floor := Floor())
    perceivers = [make(wiring) for wiring in wirings for make in listener_types(config)]
    for sound in lips.beside(_decode(path, stream, notes, lambda share: None), floor):
        for perceiver in perceivers:
            spools.keep(perceiver.perceive(sound))
        yield sound.stamps.item(-1)
    for perceiver in perceivers:
        spools.keep(perceiver.finish())


def hear_tracks(recording: Recording, config: Config) -> list[Track]:
    """Make tracks of the streams of sound that were recorded without their features."""
    heard = {track.stream.name for track in recording.tracks if person_of(track.stream)}
    tracks = []
    for track in (track for track in recording.tracks if track.stream.name not in heard):
        stream = track.stream
        sources = [source for source in config.source if source.device.delivers(stream)]
        speakers = [(s.person, signal) for s in sources for signal in sound_signals(s)]
        if not config.source and stream.type.lower() == Kind.AUDIO:
            speakers = [(track.person or DEFAULT_PERSON, SignalConfig(kind=Kind.AUDIO))]
        try:
            wirings = [wire(stream, signal, person) for person, signal in speakers]
            tracks += _perceived(wirings, config, partial(_unbroken, track))
        except HsdaemonError as error:
            recording.notes.append(f"stream {stream.name!r} is not heard: {error}")
    return tracks


def _unbroken(track: Track) -> Iterator[Chunk]:
    for times, values in track.runs():
        cuts = np.flatnonzero(abs(np.diff(times)) > BREAK_S) + 1
        yield from map(
            partial(Chunk, ""), np.split(times, cuts), np.split(values, cuts), strict=True
        )


def _perceived(
    wirings: list[Wiring], config: Config, read: Callable[[], Iterator[Chunk]]
) -> list[Track]:
    def runs(make: Callable[[Wiring], SoundPerceiver], wiring: Wiring) -> Runs:
        perceiver = make(wiring)
        for sound in read():
            yield from _rows(perceiver.perceive(sound))
        yield from _rows(perceiver.finish())

    return [
        Track(make(wiring).stream, partial(runs, make, wiring), wiring.person)
        for wiring in wirings
        for make in listener_types(config)
    ]


@contextmanager
def open_container(path: Path) -> Iterator[Any]:
    """Open a file with FFmpeg, which may follow no playlist in it to another file or a server."""
    import av

    with path.open("rb") as file:
        try:
            options = {"protocol_whitelist": "none"}
            container = av.open(file, container_options=options)
        except av.FFmpegError, OSError:
            raise RecordingError("it is not a file of sound or video, or is damaged") from None
        with container:
            yield container


def _sound_stream(path: Path, notes: list[str]) -> Stream | None:
    VOICE.check_libraries()
    with open_container(path) as container:
        if not container.streams.audio:
            return None
        if len(container.streams.audio) > 1:
            notes.append(
                f"only the first of its {len(container.streams.audio)} sound tracks is used"
            )
        if (audio := container.streams.audio[0].cctx) is None:
            raise RecordingError("its sound is in a format that FFmpeg cannot decode")
        return Stream(path.name, "Audio", audio.rate, (Column(),) * audio.channels, "float32")


def _wirings(stream: Stream, path: Path, config: Config, floor: Floor | None) -> list[Wiring]:
    """Without a source that declares its sound, all of a file's columns are one microphone."""
    sources = sources_for(path, config)
    person = sources[0].person if sources else DEFAULT_PERSON
    microphones = [
        (source.person, signal, is_shared(source, sources), source.people)
        for source in sources
        for signal in sound_signals(source)
    ] or [(person, SignalConfig(kind=Kind.AUDIO), True, None)]
    wirings = []
    for place, (person, signal, may_share, people) in enumerate(microphones):
        try:
            wiring = wire(stream, signal, person)._replace(name=f"sound {place}")
        except SignalError as error:
            raise RecordingError(str(error)) from None
        if may_share and floor is not None:
            wiring = wiring._replace(person=ROOM, sharing=Sharing(floor, people))
        wirings.append(wiring)
    return wirings


def _rows(deliveries: Iterator[Stream | Chunk]) -> Runs:
    return ((chunk.stamps, chunk.values) for chunk in deliveries if isinstance(chunk, Chunk))


def _decode(
    path: Path, stream: Stream, notes: list[str], on_progress: Callable[[float], None]
) -> Iterator[Chunk]:
    """Give the sound in blocks. A hole in the container's times stays a hole."""
    parts: list[Any] = []
    start, count = 0.0, 0

    def block() -> Chunk:
        stamps = start + np.arange(count) / stream.rate_hz
        return Chunk(stream.key, stamps, np.concatenate(parts, axis=1).T)

    with open_container(path) as container:
        origin_s, length_s = ((us or 0) / 1e6 for us in (container.start_time, container.duration))
        for frame in sound_frames(container, notes):
            due = start + count / stream.rate_hz
            time = due if frame.time is None else frame.time - origin_s
            is_late = time - due > JITTER_S
            if count and (is_late or count >= BLOCK_S * stream.rate_hz):
                yield block()
                on_progress(min(due / length_s, 1.0) if length_s else 0.0)
                parts, start, count = [], due, 0
            start = time if is_late else start
            parts.append(frame.to_ndarray())
            count += frame.samples
    if not count:
        raise RecordingError("its sound has no samples that can be decoded")
    yield block()


def sound_frames(container: Any, notes: list[str]) -> Iterator[Any]:
    """Give frames in the stream's first form, even if it changes, and skip any that are damaged."""
    import av

    from hsdaemon.recording.frames import decoded

    audio = container.streams.audio[0]
    convert = partial(av.AudioResampler, "fltp", audio.cctx.layout, audio.cctx.rate)
    form, converter, is_damaged = None, convert(), False
    for frame in decoded(container, audio):
        if frame is None:
            is_damaged = True
            continue
        if form != (form := (frame.format.name, frame.layout.name, frame.rate)):
            converter = convert()
        yield from converter.resample(frame)
    note = "some of its sound is damaged or cut off, and was left out"
    if is_damaged and note not in notes:
        notes.append(note)
