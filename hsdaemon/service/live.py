"""The daemon on live sources."""

import gc
import logging
from collections.abc import Callable
from threading import Event

from hsdaemon.config import Config
from hsdaemon.engine.inputs import Seat
from hsdaemon.engine.router import Router
from hsdaemon.engine.warm_up import warm_up
from hsdaemon.service.acquisition import Acquisition
from hsdaemon.service.daemon import Daemon
from hsdaemon.service.health import SourceHealth
from hsdaemon.service.pacer import Pacer
from hsdaemon.service.publisher import Publisher
from hsdrivers.clock import local_clock
from hsdrivers.driver import Delivery
from hsdrivers.stream import Chunk, Stream, Vitals

log = logging.getLogger(__name__)


def run_live(config: Config, stop: Event, *, on_ready: Callable[[], None] = lambda: None) -> None:
    """Acquire, estimate and publish until ``stop`` is set."""
    devices = [source.device for source in config.source]
    with Publisher(config.zmq.publish) as publisher, Acquisition(devices) as acquisition:
        log.info("starting; the first start after an install takes longer, to compile")
        warm_up()
        gc.freeze()  # A full collection over all that was imported would delay a tick.
        log.info("publishing at %s", config.zmq.publish)
        on_ready()
        _Loop(Daemon(config, publisher)).run(acquisition, stop)


class _Loop:
    def __init__(self, daemon: Daemon) -> None:
        self.daemon = daemon
        sources = daemon.config.source
        people = dict.fromkeys(source.person for source in sources)
        daemon.sources = [SourceHealth(s.driver, s.device.title, s.person) for s in sources]
        for person in people:
            daemon.feed(Seat(person))
        self.router = Router(sources)
        self.pacer = Pacer(people, daemon.config.rate_hz, local_clock())

    def run(self, acquisition: Acquisition, stop: Event) -> None:
        daemon, pacer = self.daemon, self.pacer
        deadline = 0.0
        while not stop.is_set():
            if (now := local_clock()) >= deadline:
                for tick in pacer.on_timer(now):
                    daemon.feed(tick, lag_s=local_clock() - tick.t)
                if now >= daemon.chores_at:
                    daemon.skipped_ticks = pacer.skipped
                    daemon.do_chores(now)
                deadline = min(pacer.deadline(), daemon.chores_at)
            if taken := acquisition.take(max(deadline - local_clock(), 0.0)):
                self._deliver(*taken)

    def _deliver(self, number: int, delivery: Delivery) -> None:
        source, now = self.daemon.sources[number], local_clock()
        match delivery:
            case Chunk(stream, stamps, values, offset_s):
                key = f"{number}/{stream}"
                self.daemon.feed(Chunk(key, stamps, values, offset_s))
                if tick := self.pacer.on_data(source.person, stamps.item(-1) + offset_s, now):
                    self.daemon.feed(tick, lag_s=now - tick.t)
                source.streams[key].hear(len(stamps), now)
            case Stream():
                key = f"{number}/{delivery.key}"
                route, problems = self.router.route(key, delivery, number)
                self.daemon.feed(route)
                source.open(key, delivery, problems, now)
            case Vitals():
                source.vitals = delivery
            case _:
                source.condition = delivery
