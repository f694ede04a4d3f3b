"""Opening an XDF file."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from hsdaemon.config.file import Config
from hsdaemon.engine.inputs import Route, Seat
from hsdaemon.errors import RecordingError
from hsdaemon.recording.tracks import Recording, Runs, Track
from hsdaemon.recording.xdf_clock import RecorderClock, StreamClock
from hsdaemon.recording.xdf_headers import read_manifest, role_of
from hsdaemon.recording.xdf_index import Index, RecordedStream, read_index
from hsdaemon.recording.xdf_samples import read_batches
from hsdaemon.signals import Signal


@contextmanager
def open_xdf(path: Path, config: Config) -> Iterator[Recording]:
    """Give every stream that has samples, on the recorder's clock; of our own, the inputs."""
    with path.open("rb") as file:
        index = read_index(file)
        size, tracks, seats = path.stat().st_size, read_tracks(file, index, index.notes), []
        if manifest := read_manifest(index.header):
            tracks = _as_routed(tracks, index.notes)
            named = (seat for seat in manifest["participants"].items() if seat[1])
            seats = [(-math.inf, Seat(*seat)) for seat in named]
        yield Recording(tracks, index.notes, lambda: file.tell() / size, seats)


@contextmanager
def open_indexed(path: Path) -> Iterator[tuple[BinaryIO, Index]]:
    """Open a file for those who work on its chunks."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(path.open("rb"))
            index = read_index(file)
            read_manifest(index.header)
        except (OSError, RecordingError) as error:
            reason = getattr(error, "strerror", error)
            raise RecordingError(f"cannot read {path}: {reason}") from None
        yield file, index


def read_tracks(file: BinaryIO, index: Index, clock_notes: list[str]) -> list[Track]:
    """Give a track for each stream that has samples."""
    recorder = RecorderClock(index.streams)

    def runs(recorded: RecordedStream) -> Runs:
        clock = StreamClock(recorded, recorder, clock_notes)
        return clock.synchronise(read_batches(file, recorded, index.notes))

    return [Track(s.stream, partial(runs, s)) for s in index.streams if len(s.spans)]


def _as_routed(tracks: list[Track], notes: list[str]) -> list[Track]:
    """Keep the inputs, each with the person and the signals that it had live."""
    inputs, named = [], dict[tuple[str, str], Signal]()
    for track in tracks:
        if saved := role_of(track.stream).get("route"):
            _, person, signals = Route.restore(saved)
            # A stream that came back in another shape had its channels opened anew.
            renamed = tuple(_name_apart(signal, person, named) for signal in signals)
            inputs.append(track._replace(person=person, signals=renamed))
        elif not track.stream.type.startswith("hsdaemon."):
            notes.append(
                f"the description of stream {track.stream.name!r} is damaged, "
                "so its person and signals are not those recorded"
            )
            inputs.append(track)
    return inputs


def _name_apart(signal: Signal, person: str, named: dict[tuple[str, str], Signal]) -> Signal:
    while named.setdefault((person, signal.name), signal) != signal:
        signal = replace(signal, name=f"{signal.name}_later")
    return signal
