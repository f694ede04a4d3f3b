"""A device whose media go through perceivers, each on a thread of its own."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from queue import Empty, Full, Queue
from threading import Condition, Event, Thread
from typing import NamedTuple

from hsdaemon.errors import HsdaemonError
from hsdaemon.perceivers.base import Perceiver
from hsdrivers.driver import Delivery, Driver
from hsdrivers.errors import DriverError
from hsdrivers.stream import Chunk, Stream

MOST_WAITING = 256
POLL_S = 0.2


class Job(NamedTuple):
    """A perceiver, and how far it may fall behind."""

    perceiver: Perceiver
    backlog_s: float
    """Older media are dropped, and the perceiver sees the hole. With 0, only the newest waits."""


@dataclass(frozen=True)
class Perceiving(Driver):
    """Delivers all that the device does, and the perceivers' streams. Capture waits for none."""

    device: Driver
    hire: Callable[[Stream], Sequence[Job]]
    """Gives fresh perceivers for a stream whenever it opens; none if it is not theirs."""

    @property
    def title(self) -> str:
        """Name the device."""
        return self.device.title

    def read(self, stop: Event) -> Generator[Delivery]:
        """Deliver until stopped. A fault on any of the threads is raised here."""
        crew = _Crew()
        capture = crew.start(lambda: self._capture(crew), f"{self.title} capture")
        try:
            while not stop.is_set():
                try:
                    delivery = crew.deliveries.get(timeout=POLL_S)
                except Empty:
                    if capture.is_alive():
                        continue
                    return
                if isinstance(delivery, HsdaemonError):
                    raise DriverError(str(delivery))
                if isinstance(delivery, Exception):
                    raise delivery
                yield delivery
        finally:
            crew.stop.set()
            for thread in crew.threads:  # The device must be free before it is opened again.
                thread.join()

    def _capture(self, crew: _Crew) -> None:
        workers: dict[str, list[_Worker]] = {}
        with closing(self.device.read(crew.stop)) as deliveries:
            for delivery in deliveries:
                if isinstance(delivery, Stream):
                    for worker in workers.get(delivery.key, ()):
                        worker.dismiss()
                    workers[delivery.key] = [_Worker(job, crew) for job in self.hire(delivery)]
                crew.deliver(delivery)
                if isinstance(delivery, Chunk):
                    for worker in workers.get(delivery.stream, ()):
                        worker.offer(delivery)


class _Crew:
    """The threads of one opening of a device."""

    def __init__(self) -> None:
        self.stop = Event()
        self.deliveries = Queue[Delivery | Exception](MOST_WAITING)
        self.threads: list[Thread] = []

    def start(self, work: Callable[[], None], name: str) -> Thread:
        def guarded() -> None:
            try:
                work()
            except Exception as error:  # noqa: BLE001 (the reader raises it)
                self.deliver(error)

        thread = Thread(target=guarded, name=name, daemon=True)
        thread.start()
        self.threads = [*filter(Thread.is_alive, self.threads), thread]
        return thread

    def deliver(self, delivery: Delivery | Exception) -> None:
        while not self.stop.is_set():
            try:
                self.deliveries.put(delivery, timeout=POLL_S)
            except Full:
                continue
            return


class _Worker:
    def __init__(self, job: Job, crew: _Crew) -> None:
        self.job, self.crew = job, crew
        self.backlog: deque[Chunk] = deque()
        self.changed = Condition()
        self.is_dismissed = False
        self.thread = crew.start(self._work, type(job.perceiver).__name__)

    def offer(self, media: Chunk) -> None:
        oldest = media.stamps[0] - self.job.backlog_s
        with self.changed:
            while self.backlog and not oldest < self.backlog[0].stamps[0] <= media.stamps[0]:
                self.backlog.popleft()
            self.backlog.append(media)
            self.changed.notify()

    def dismiss(self) -> None:
        self.is_dismissed = True
        self.thread.join()

    def _work(self) -> None:
        while not (self.is_dismissed or self.crew.stop.is_set()):
            with self.changed:
                if not self.changed.wait_for(lambda: self.backlog, POLL_S):
                    continue
                media = self.backlog.popleft()
            for delivery in self.job.perceiver.perceive(media):
                self.crew.deliver(delivery)
