"""A video file, as the streams that the perceivers make of its pictures and its sound."""

import math
import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from hsdaemon.channels.face import DARK
from hsdaemon.channels.perceived import person_of
from hsdaemon.config.file import Config
from hsdaemon.errors import RecordingError
from hsdaemon.models.store import ModelError
from hsdaemon.perceivers.video.downloads import FACE
from hsdaemon.recording.routing import sources_for
from hsdaemon.recording.sound import open_container, sound_tracks
from hsdaemon.recording.tracks import Recording, Runs, Track
from hsdrivers.stream import Stream

ROWS_AT_ONCE = 256


@contextmanager
def open_video(path: Path, config: Config) -> Iterator[Recording]:
    """Watch a whole file first, since only then is it known who is in it."""
    with ExitStack() as files:
        recording = Recording([], [], lambda: 1.0)  # Next to the watching, playing takes no time.
        recording.preparing = files.enter_context(
            closing(_perceive(path, config, recording, files))
        )
        yield recording


def _perceive(
    path: Path, config: Config, recording: Recording, files: ExitStack
) -> Generator[float, None, None]:
    """Add the tracks. Pictures and sound each do without the other, and without its models."""
    lacks: dict[str, ModelError] = {}
    try:
        yield from _watch(path, config, recording, files)
    except ModelError as error:
        lacks["pictures are"] = error
    try:
        if not recording.tracks or _has_sound(path):
            recording.tracks += sound_tracks(path, config, recording.notes)
        else:
            recording.notes.append("it has no sound, so only its pictures are used")
    except ModelError as error:
        lacks["sound is"] = error
    if not recording.tracks:
        raise next(iter(lacks.values()), RecordingError("it has neither pictures nor sound"))
    recording.notes += [f"its {part} left out, because {error}" for part, error in lacks.items()]


def _has_sound(path: Path) -> bool:
    with open_container(path) as container:
        return bool(container.streams.audio)


def _watch(path: Path, config: Config, recording: Recording, files: ExitStack) -> Iterator[float]:
    """Keep each stream's rows in a scratch file, so that a long video costs no memory."""
    FACE.check_libraries()  # Before the imports that need them.
    from hsdaemon.perceivers.video.watcher import Watcher
    from hsdaemon.recording.frames import length_s, picture_stream, timed_frames, upright_picture

    spools: dict[str, IO[bytes]] = {}
    brightest = 0.0
    with open_container(path) as container:
        if (stream := picture_stream(container)) is None:
            return
        watcher = Watcher("video", config, next(iter(sources_for(path, config)), None))
        for t, frame in timed_frames(container, stream, recording.notes):
            if not watcher.pace.is_due(t):
                continue
            picture = upright_picture(frame, stream)
            brightest = max(brightest, float(picture[::16, ::16].mean()) / 255)
            for item in watcher.read(t, picture):
                if isinstance(item, Stream):
                    spool = spools[item.key] = files.enter_context(TemporaryFile())  # noqa: SIM115
                    runs = partial(_read_back, spool, len(item.columns))
                    recording.tracks.append(Track(item, runs, person_of(item)))
                else:
                    spools[item.stream].write(np.column_stack((item.stamps, item.values)).tobytes())
            yield min(t / (length_s(container) or math.inf), 1.0)
    if not watcher.seating.seats:
        is_dark = brightest < DARK
        recording.notes.append("no face was found" + (" in its dark pictures" if is_dark else ""))


def _read_back(spool: IO[bytes], columns: int) -> Runs:
    step = ROWS_AT_ONCE * (1 + columns) * np.dtype(float).itemsize
    for start in range(0, spool.seek(0, os.SEEK_END), step):
        spool.seek(start)
        rows = np.frombuffer(spool.read(step)).reshape(-1, 1 + columns)
        yield rows[:, 0].copy(), rows[:, 1:].copy()
