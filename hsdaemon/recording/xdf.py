"""Opening an XDF file."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from hsdaemon.config import Config
from hsdaemon.recording.tracks import Recording, Runs, Track
from hsdaemon.recording.xdf_clock import RecorderClock, StreamClock
from hsdaemon.recording.xdf_index import RecordedStream, read_index
from hsdaemon.recording.xdf_samples import read_batches


@contextmanager
def open_xdf(path: Path, config: Config) -> Iterator[Recording]:
    """Give every stream that has samples, on the recorder's clock."""
    with path.open("rb") as file:
        index = read_index(file)
        recorder, size = RecorderClock(index.streams), path.stat().st_size

        def runs(recorded: RecordedStream) -> Runs:
            clock = StreamClock(recorded, recorder, index.notes)
            return clock.synchronise(read_batches(file, recorded, index.notes))

        tracks = [Track(s.stream, partial(runs, s)) for s in index.streams if len(s.spans)]
        yield Recording(tracks, index.notes, lambda: file.tell() / size)
