"""A video file, as the streams that the perceivers make of its pictures and its sound."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from hsdaemon.channels.face import DARK
from hsdaemon.channels.perceived import person_of
from hsdaemon.config import Config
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
    notes: list[str] = []
    lacks: dict[str, ModelError] = {}
    spools: list[_Spool] = []
    with ExitStack() as files:
        try:
            spools = _watch(path, config, notes, files)
        except ModelError as error:
            lacks["pictures are"] = error
        tracks = [Track(spool.stream, spool.runs, person_of(spool.stream)) for spool in spools]
        try:
            if not spools or _has_sound(path):
                tracks += sound_tracks(path, config, notes)
            else:
                notes.append("it has no sound, so only its pictures are used")
        except ModelError as error:
            lacks["sound is"] = error
        if not tracks:
            raise next(iter(lacks.values()), RecordingError("it has neither pictures nor sound"))
        notes += [f"its {part} left out, because {error}" for part, error in lacks.items()]
        yield Recording(tracks, notes, lambda: spools[0].progress if spools else 0.0)


class _Spool:
    """One stream's rows in a scratch file, so that a long video costs no memory."""

    def __init__(self, stream: Stream, file: IO[bytes]) -> None:
        self.stream, self.file = stream, file
        self.progress = 0.0

    def runs(self) -> Runs:
        width = 1 + len(self.stream.columns)
        size, step = self.file.seek(0, 2), ROWS_AT_ONCE * width * 8
        for start in range(0, size, step):
            self.file.seek(start)
            rows = np.frombuffer(self.file.read(step)).reshape(-1, width)
            self.progress = start / size
            yield rows[:, 0].copy(), rows[:, 1:].copy()


def _has_sound(path: Path) -> bool:
    with open_container(path) as container:
        return bool(container.streams.audio)


def _watch(path: Path, config: Config, notes: list[str], files: ExitStack) -> list[_Spool]:
    FACE.check_libraries()  # Before the imports that need them.
    from hsdaemon.perceivers.video.watcher import Watcher
    from hsdaemon.recording.frames import picture_stream, timed_frames, upright_picture

    spools: dict[str, _Spool] = {}
    brightest = 0.0
    with open_container(path) as container:
        if (stream := picture_stream(container)) is None:
            return []
        watcher = Watcher("video", config, next(iter(sources_for(path, config)), None))
        for t, frame in timed_frames(container, stream, notes):
            if not watcher.pace.is_due(t):
                continue
            picture = upright_picture(frame, stream)
            brightest = max(brightest, float(picture[::16, ::16].mean()) / 255)
            for item in watcher.read(t, picture):
                if isinstance(item, Stream):
                    file = files.enter_context(TemporaryFile())  # noqa: SIM115 (the stack closes it)
                    spools[item.key] = _Spool(item, file)
                else:
                    rows = np.column_stack((item.stamps, item.values))
                    spools[item.stream].file.write(rows.tobytes())
    if not watcher.seating.seats:
        notes.append("no face was found" + (" in its dark pictures" if brightest < DARK else ""))
    return list(spools.values())
