"""The daemon on a recording."""

import logging
import time
from pathlib import Path
from threading import Event

from hsdaemon.config import Config
from hsdaemon.engine.inputs import Tick
from hsdaemon.engine.warm_up import warm_up
from hsdaemon.errors import RecordingError
from hsdaemon.recording.playback import LONGEST_HOLE_S, TAIL_S, Playback
from hsdaemon.service.daemon import Daemon
from hsdaemon.service.health import SourceHealth
from hsdaemon.service.publisher import Publisher
from hsdrivers.clock import local_clock
from hsdrivers.stream import Chunk

log = logging.getLogger(__name__)

JOINING_S = 0.5
"""Subscribers that are already waiting need this long to connect."""


def run_replay(path: Path, config: Config, stop: Event, *, speed: float = 1.0) -> None:
    """Publish what ``analyze`` would write, at the recording's pace, until its end or ``stop``."""
    with Playback(path, config) as playback, Publisher(config.zmq.publish) as publisher:
        if not playback.has_biosignal:
            raise RecordingError(
                "\n".join([f"{path} has no biosignal that is recognised", *playback.notes])
            )
        for note in playback.notes:
            log.warning("%s", note)
        warm_up()
        daemon = Daemon(config, publisher)
        streams = {}
        for route in playback.routes:
            daemon.feed(route)
            stream = playback.streams[route.stream]
            daemon.sources.append(source := SourceHealth("replay", stream.name, route.person))
            streams[route.stream] = source.open(route.stream, stream, [], local_clock())
        log.info("replaying %s at %s", path, config.zmq.publish)
        due, last_t = local_clock() + JOINING_S, None
        for item in playback.play(block_s=0):
            if isinstance(item, Tick):
                step_s = item.t - last_t if last_t is not None else 0.0
                due += (step_s if step_s < LONGEST_HOLE_S - TAIL_S else 0.0) / speed
                last_t = item.t
                if not _wait(daemon, due, stop):
                    return
            elif isinstance(item, Chunk):
                streams[item.stream].hear(len(item.stamps), local_clock())
            daemon.feed(item)
        log.info("the recording has ended")


def _wait(daemon: Daemon, due: float, stop: Event) -> bool:
    """Do the daemon's chores until ``due``; False if it must stop."""
    while not stop.is_set():
        if (now := local_clock()) >= daemon.chores_at:
            daemon.do_chores(now)
        if now >= due:
            return True
        time.sleep(min(due, daemon.chores_at) - now)
    return False
