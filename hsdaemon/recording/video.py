"""A video file, as the streams that the perceivers make of its pictures and its sound."""

import math
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from hsdaemon.channels.face import DARK
from hsdaemon.config.file import Config
from hsdaemon.engine.inputs import ROOM
from hsdaemon.errors import RecordingError
from hsdaemon.models.store import ModelError
from hsdaemon.perceivers.video.downloads import FACE
from hsdaemon.recording.routing import sources_for
from hsdaemon.recording.sound import hear_among, open_container, sound_tracks
from hsdaemon.recording.spools import LipSpool, Spools
from hsdaemon.recording.tracks import Recording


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
) -> Generator[float]:
    """Add the tracks. Pictures and sound each do without the other, and without its models."""
    lacks: dict[str, ModelError] = {}
    notes, lips, spools = recording.notes, LipSpool(files), Spools(files, recording.tracks)
    try:
        yield from _watch(path, config, notes, lips, spools)
    except ModelError as error:
        lacks["pictures are"] = error
    try:
        if recording.tracks and not _has_sound(path):
            notes.append("it has no sound, so only its pictures are used")
        elif len(lips.people) > 1 or any(s.person == ROOM for s in sources_for(path, config)):
            yield from (1.0 for _ in hear_among(path, config, notes, lips, spools))
        else:
            recording.tracks += sound_tracks(path, config, notes)
    except ModelError as error:
        lacks["sound is"] = error
    if not recording.tracks:
        raise next(iter(lacks.values()), RecordingError("it has neither pictures nor sound"))
    recording.notes += [f"its {part} left out, because {error}" for part, error in lacks.items()]


def _has_sound(path: Path) -> bool:
    with open_container(path) as container:
        return bool(container.streams.audio)


def _watch(
    path: Path, config: Config, notes: list[str], lips: LipSpool, spools: Spools
) -> Iterator[float]:
    FACE.check_libraries()  # Before the imports that need them.
    from hsdaemon.perceivers.video.watcher import Watcher
    from hsdaemon.recording.frames import length_s, picture_stream, timed_frames, upright_picture

    brightest = 0.0
    with open_container(path) as container, ThreadPoolExecutor(1) as second_core:
        if (stream := picture_stream(container)) is None:
            return
        watcher = Watcher("video", config, next(iter(sources_for(path, config)), None), lips.note)
        reading = second_core.submit(spools.keep, ())
        for t, frame in timed_frames(container, stream, notes):
            if not watcher.pace.is_due(t):
                continue
            picture = upright_picture(frame, stream)
            brightest = max(brightest, float(picture[::16, ::16].mean()) / 255)
            rest = watcher.sight(t, picture)
            reading.result()
            reading = second_core.submit(spools.keep, rest)
            yield min(t / (length_s(container) or math.inf), 1.0)
        reading.result()
    if not watcher.seating.seats:
        notes.append("no face was found" + (" in its dark pictures" if brightest < DARK else ""))
