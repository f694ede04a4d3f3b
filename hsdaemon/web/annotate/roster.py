"""Who is who, so that a rater's p2 is the p2 of ``analyze``."""

import base64
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Thread

import cv2

from hsdaemon.config.file import Config
from hsdaemon.errors import HsdaemonError
from hsdaemon.perceivers.video.downloads import FACE
from hsdaemon.recording.frames import picture_stream, timed_frames, upright_picture
from hsdaemon.recording.routing import sources_for
from hsdaemon.recording.sound import open_container

PORTRAIT_PX = 112


@dataclass
class Roster:
    """The people found so far. It holds their pictures and nothing that was read from them."""

    portraits: dict[str, str | None] = field(default_factory=dict)
    """By person, as a data address. It is replaced and never changed, so needs no lock."""
    is_complete: bool = True
    problem: str = ""


@contextmanager
def calling_roll(path: Path, config: Config, names: Sequence[str]) -> Iterator[Roster]:
    """Take the names given, or else look for faces while the rater watches."""
    if names:
        yield Roster(dict.fromkeys(names))
        return
    roster, stop = Roster(is_complete=False), Event()
    thread = Thread(target=_search, args=(path, config, roster, stop), name="roster")
    thread.start()
    try:
        yield roster
    finally:
        stop.set()
        thread.join()


def _search(path: Path, config: Config, roster: Roster, stop: Event) -> None:
    try:
        for portraits in _seat(path, config):
            roster.portraits = roster.portraits | portraits
            if stop.is_set():
                break
    except HsdaemonError as error:
        roster.problem = str(error)
    finally:
        roster.is_complete = True


def _seat(path: Path, config: Config) -> Iterator[dict[str, str]]:
    """Seat the faces exactly as an analysis does, giving those that are new in each frame."""
    FACE.check_libraries()  # Before the import that needs them.
    from hsdaemon.perceivers.video.watcher import Watcher

    faces = config.model_copy(update={"video": config.video.model_copy(update={"posture": False})})
    watcher = Watcher("video", faces, next(iter(sources_for(path, config)), None))
    with open_container(path) as container:
        stream, seats, known = picture_stream(container), watcher.seating.seats, 0
        for t, frame in timed_frames(container, stream, []):
            if watcher.pace.is_due(t):
                picture = upright_picture(frame, stream)
                list(watcher.read(t, picture))
                portraits = {}
                for seat in seats[known:]:
                    head = seat.place._replace(turn=0).moved(scale=1.2).cut(picture, PORTRAIT_PX)
                    jpeg = base64.b64encode(cv2.imencode(".jpg", head[..., ::-1])[1].tobytes())
                    portraits[seat.person] = f"data:image/jpeg;base64,{jpeg.decode()}"
                known = len(seats)
                yield portraits
