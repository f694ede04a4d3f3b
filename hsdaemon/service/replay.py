"""The daemon on a recording."""

import logging
import math
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from threading import Event

from hsdaemon.config.file import Config
from hsdaemon.engine.inputs import Route, Tick
from hsdaemon.engine.warm_up import warm_up
from hsdaemon.errors import RecordingError
from hsdaemon.perceivers.meaning import interpreted
from hsdaemon.recording.journal import Opened, Replayed, Snapshot, read_journal
from hsdaemon.recording.manifest import is_same_engine
from hsdaemon.recording.playback import LONGEST_HOLE_S, TAIL_S, Playback
from hsdaemon.recording.xdf import open_indexed
from hsdaemon.recording.xdf_headers import read_manifest
from hsdaemon.service.daemon import Daemon
from hsdaemon.service.health import SourceHealth, StreamHealth
from hsdaemon.service.outputs.start import serve_outputs
from hsdaemon.service.own_streams import is_own_stream
from hsdaemon.service.publisher import Publisher
from hsdrivers.clock import local_clock
from hsdrivers.stream import Chunk

log = logging.getLogger(__name__)

JOINING_S = 0.5
"""Subscribers that are already waiting need this long to connect."""


def run_replay(
    path: Path, config: Config, stop: Event, *, speed: float = 1.0, afresh: bool = False
) -> None:
    """Publish at the recording's pace, until its end or ``stop``.

    Our own recording gives what was published when it was made. Any other, or ours ``afresh``,
    gives what ``analyze`` would write.
    """
    with ExitStack() as stack:
        manifest = None
        with suppress(RecordingError):  # It may be of another format; Playback will say.
            file, index = stack.enter_context(open_indexed(path))
            manifest = None if afresh else read_manifest(index.header)
        if manifest:
            config = config.model_copy(update={"rate_hz": manifest["config"]["rate_hz"]})
            items: Iterable[Replayed] = read_journal(file, index)
            notes = index.notes
            if not is_same_engine(manifest):
                notes.append("it was recorded with other code or models, so the engine starts anew")
        else:
            playback = stack.enter_context(Playback(path, config, partial(_leave_on, stop)))
            items, notes = _played(path, playback), playback.notes
        daemon = Daemon(config, stack.enter_context(Publisher(config.zmq.publish, config.zmq.keys)))
        inputs = items if manifest else interpreted(daemon.engine, items)
        stack.enter_context(serve_outputs(config, is_live=False))
        for note in notes:
            log.warning("%s", note)
        warm_up()
        log.info("replaying %s at %s", path, config.zmq.publish)
        known = len(notes)
        _Replay(daemon, bool(manifest and is_same_engine(manifest))).run(inputs, speed, stop)
        for note in notes[known:]:
            log.warning("%s", note)


def _leave_on(stop: Event, _share: float) -> None:
    """Stop cleanly while a long video is still being opened."""
    if stop.is_set():
        raise SystemExit(0)


def _played(path: Path, playback: Playback) -> Iterator[Replayed]:
    if not playback.has_biosignal:
        raise RecordingError(
            "\n".join([f"{path} has no biosignal that is recognised", *playback.notes])
        )
    opened = (Opened(playback.streams[route.stream], route) for route in playback.routes)
    return chain(opened, playback.play(block_s=0))


class _Replay:
    def __init__(self, daemon: Daemon, is_same_engine: bool) -> None:
        self.daemon, self.is_same_engine = daemon, is_same_engine
        self.streams: dict[str, StreamHealth] = {}

    def run(self, items: Iterable[Replayed | Route], speed: float, stop: Event) -> None:
        due, last_t = local_clock() + JOINING_S, math.inf
        for item in items:
            if isinstance(item, Tick):
                # People's ticks interleave, so time may step back a little.
                step_s = item.t - last_t
                due += step_s / speed if abs(step_s) < LONGEST_HOLE_S - TAIL_S else 0.0
                last_t = item.t
                if not self._wait(due, stop):
                    return
            self._feed(item)
        log.info("the recording has ended")

    def _feed(self, item: Replayed | Route) -> None:
        daemon = self.daemon
        match item:
            case Snapshot():
                daemon.engine = item.engine(is_same_engine=self.is_same_engine)
                daemon.sources, self.streams = [], {}
            case Opened(stream, route):
                daemon.feed(route)
                if route.stream not in self.streams and not is_own_stream(stream, route.person):
                    daemon.sources.append(
                        source := SourceHealth("replay", stream.name, route.person)
                    )
                    self.streams[route.stream] = source.open(
                        route.stream, stream, [], local_clock()
                    )
            case _:
                if isinstance(item, Chunk) and item.stream in self.streams:
                    self.streams[item.stream].hear(len(item.stamps), local_clock())
                daemon.feed(item)

    def _wait(self, due: float, stop: Event) -> bool:
        """Do the daemon's chores until ``due``; False if it must stop."""
        while not stop.is_set():
            if (now := local_clock()) >= self.daemon.chores_at:
                self.daemon.do_chores(now)
            if now >= due:
                return True
            time.sleep(min(due, self.daemon.chores_at) - now)
        return False
