"""Which reader opens which file."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from operator import itemgetter
from pathlib import Path
from pkgutil import resolve_name

from hsdaemon.config.file import Config
from hsdaemon.errors import RecordingError
from hsdaemon.perceivers.catalogue import SOUND_SUFFIXES, VIDEO_SUFFIXES
from hsdaemon.recording.tracks import Recording, Runs, Track

LATEST_TIME_S = 1e12
"""Not far beyond, one tick cannot be told from the next."""
READERS = {
    (".xdf",): "xdf:open_xdf",
    (".csv", ".tsv", ".txt"): "text.reader:open_text",
    (".edf", ".bdf"): "edf:open_edf",
    (".acq",): "biopac:open_acq",
    (".npz",): "archive:open_archive",
    (".zip", "/"): "empatica:open_empatica",
    SOUND_SUFFIXES: "sound:open_sound",
    VIDEO_SUFFIXES: "video:open_video",
}
"""By extension, with ``/`` for a folder. A reader is imported only when a file needs it."""


@contextmanager
def open_recording(
    path: Path, config: Config, on_preparing: Callable[[float], None] = lambda share: None
) -> Iterator[Recording]:
    """Open a file of any format. A fault, even one met while reading on, names the file."""
    suffix = "/" if path.is_dir() else path.suffix.lower()
    reader = next((name for suffixes, name in READERS.items() if suffix in suffixes), None)
    with _naming(path):
        path.stat()
        if reader is None:
            known = ", ".join(suffix for suffix in chain(*READERS) if suffix != "/")
            raise RecordingError(f"its extension is none of {known}")
    with ExitStack() as files:
        with _naming(path):
            opener = resolve_name(f"{__package__}.{reader}")
            recording: Recording = files.enter_context(opener(path, config))
            for share in recording.preparing:
                on_preparing(share)
            tracks = _join_restarts(recording.tracks)
        recording.tracks = [t._replace(runs=partial(_named_runs, t, path)) for t in tracks]
        yield recording


def name_parts(path: Path) -> dict[str, str]:
    """Read what a name such as ``sub-07_task-rest.xdf`` says, by key."""
    return dict(re.findall("(?:^|_)([a-z]+)-([A-Za-z0-9]+)", path.stem))


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RecordingError(f"cannot read {path}: {error.strerror or error}") from None
    except RecordingError as error:
        raise RecordingError(f"cannot read {path}: {error}") from None


def _named_runs(track: Track, path: Path) -> Runs:
    with _naming(path):
        for times, values in track.runs():
            if (time := abs(times).max()) > LATEST_TIME_S:
                raise RecordingError(f"{track.stream.name!r} has the impossible time {time:.3g} s")
            yield times, values


def _join_restarts(tracks: list[Track]) -> list[Track]:
    """Make one track of a stream that stopped and began again, so that it stays one channel."""
    alike: dict[object, list[Track]] = {}
    for track in tracks:
        stream = track.stream
        likeness = stream.key, stream.columns, stream.rate_hz, stream.format
        alike.setdefault((likeness, track.person, track.signals, track.numbers), []).append(track)
    return [track for group in alike.values() for track in _join_successive(group)]


def _join_successive(tracks: list[Track]) -> list[Track]:
    if len(tracks) == 1:
        return tracks
    chains: list[tuple[float, list[Track]]] = []
    for (first, last), track in sorted(((_extent(t), t) for t in tracks), key=itemgetter(0)):
        ended = [c for c in chains if c[0] < first]
        same_device = [c for c in ended if c[1][-1].stream.source_id == track.stream.source_id]
        parts = []
        if before := next(iter(same_device or ended), None):
            chains.remove(before)
            parts = before[1]
        chains.append((last, [*parts, track]))
    in_file_order = sorted((parts for _, parts in chains), key=lambda p: tracks.index(p[0]))
    return [parts[0]._replace(runs=partial(_in_turn, parts)) for parts in in_file_order]


def _extent(track: Track) -> tuple[float, float]:
    first, last = math.inf, -math.inf
    for times, _ in track.runs():
        first, last = min(first, times.item(0)), max(last, times.item(-1))
    return first, last


def _in_turn(tracks: list[Track]) -> Runs:
    for track in tracks:
        yield from track.runs()
