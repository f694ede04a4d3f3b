"""One recording: its XDF file, and any files of sound and pictures beside it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import BinaryIO

from hsdaemon.config.file import Config
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.person import Result
from hsdaemon.perceivers.catalogue import needed_models
from hsdaemon.recording.journal import Opened, Snapshot
from hsdaemon.recording.manifest import make_manifest
from hsdaemon.recording.names import numbered
from hsdaemon.recording.xdf_writer import Item, Ticked, XdfWriter
from hsdaemon.service.spool import Spool
from hsdaemon.service.streams import Streams
from hsdrivers.clock import local_clock
from hsdrivers.stream import Chunk, Stream

_CHUNK_BYTES, _TICK_BYTES = 500, 2000
"""Roughly what each takes in memory, samples apart."""


class Take:
    """Used on the engine's thread, where it only queues.

    Attributes:
        lost: Samples left out because the disk fell too far behind.
    """

    def __init__(
        self, config: Config, names: Iterable[PurePath], engine: Engine, streams: Streams
    ) -> None:
        self.began_at, self.lost = local_clock(), 0
        self._config, self._engine, self._streams = config, engine, streams
        self._media: dict[str, Spool] = {}
        self._missed: int | None = None
        """Counts samples while the queue is full."""
        downloads = {
            model.name: {download.name: download.sha256 for download in model.downloads}
            for model in needed_models(config)
        }
        writer = XdfWriter(make_manifest(config, self._seated()) | {"downloads": downloads})
        self.spool = Spool(config.recording.directory, names, _XdfSink(writer))
        self.spools = [self.spool]
        self._snapshot(0)
        self.spool.start()

    def add_stream(self, opened: Opened) -> None:
        """Note a stream that has appeared or come back."""
        if before := self._media.pop(opened.route.stream, None):
            before.close()
        if not opened.stream.holds_media and self._has_room():
            self.spool.add(opened, _CHUNK_BYTES)

    def add_chunk(self, chunk: Chunk) -> None:
        """Note samples, before the engine takes them."""
        if self._has_room(len(chunk.stamps)):
            self.spool.add(chunk, _CHUNK_BYTES + chunk.stamps.nbytes + chunk.values.nbytes)

    def add_tick(self, result: Result) -> None:
        """Note what a tick gave."""
        if self._missed is None:
            estimate = result.estimate
            features = self._engine.people[estimate.person].features(estimate.t)
            self.spool.add(Ticked(estimate, features, result.group), _TICK_BYTES)
        self._has_room()

    def restate(self) -> None:
        """Note a change of the engine's state that no input explains."""
        if self._missed is None:
            self._snapshot(0)

    def add_media(self, chunk: Chunk) -> None:
        """Store sound or pictures, if the configuration asks."""
        if not self._config.recording.raw_media:
            return
        spool = self._media.get(chunk.stream) or self._open_media(chunk.stream)
        if spool.load < 1 and not spool.ended.is_set():
            spool.add(chunk, _CHUNK_BYTES + chunk.stamps.nbytes + chunk.values.nbytes)
        else:
            self.lost += len(chunk.stamps)

    def close(self) -> None:
        """Have every file ended, without waiting for that."""
        if self._missed is not None:
            self._snapshot(self._missed)
        for spool in self.spools:
            spool.close()

    def _has_room(self, samples: int = 0) -> bool:
        """Leave items out while the queue is full, and go on from a new state once it is not."""
        if self._missed is None:
            if self.spool.load < 1:
                return True
            self._missed = 0
        elif self.spool.load < 0.5:
            self._snapshot(self._missed)
            return True
        self._missed += samples
        self.lost += samples
        return False

    def _snapshot(self, lost: int) -> None:
        self._missed, engine = None, self._engine
        self.spool.add(
            Snapshot(engine.save(), engine.recipe.fusion.smoothing_s, self._seated(), lost), 1
        )
        for opened in self._streams.present():
            if not opened.stream.holds_media:
                self.spool.add(opened, _CHUNK_BYTES)

    def _seated(self) -> dict[str, str | None]:
        return {name: person.participant for name, person in self._engine.people.items()}

    def _open_media(self, key: str) -> Spool:
        from hsdaemon.recording.raw_media import MediaWriter  # Loaded already, by the recorder.

        stream, route = self._streams.opened[key]
        writer = MediaWriter(stream)
        names = self._media_names(route.person, stream, writer.suffix)
        self._media[key] = spool = Spool(self._config.recording.directory, names, writer)
        self.spools.append(spool)
        spool.start()
        return spool

    def _media_names(self, person: str, stream: Stream, suffix: str) -> Iterator[PurePath]:
        path: Path = self.spool.opened.result()  # This runs on the other spool's thread.
        label = "-".join(re.findall(r"\w+", stream.name))[:40]
        yield from numbered(path.with_name(f"{path.stem}_{person}_{label}{suffix}"))


class _XdfSink:
    """Never leaves part of a write in the file."""

    def __init__(self, writer: XdfWriter) -> None:
        self._writer = writer
        self._unwritten = b""

    def write(self, file: BinaryIO, items: list[Item]) -> None:
        if items:
            self._unwritten = self._writer.encode(items, local_clock())
        _append(file, self._unwritten)

    def finish(self, file: BinaryIO) -> None:
        _append(file, self._writer.finish())


def _append(file: BinaryIO, data: bytes) -> None:
    start, done = file.tell(), 0
    try:
        while done < len(data):
            done += file.write(memoryview(data)[done:])
    except OSError:
        file.truncate(file.seek(start))
        raise
