"""A thread for each source, all delivering into one bounded queue."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from itertools import count
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Self

from hsdaemon.errors import CommandError
from hsdrivers.clock import local_clock
from hsdrivers.driver import Delivery, Driver
from hsdrivers.errors import DriverError
from hsdrivers.stream import Condition, Link

log = logging.getLogger(__name__)

MOST_WAITING = 10_000
FIRST_RETRY_S, LAST_RETRY_S = 0.25, 1.0
JOIN_S = 1.5
"""Some devices need over a second to be told to stop, and drain their battery if they are not."""


class Acquisition:
    """A full queue holds the sources back and drops nothing. A source that fails is tried again.

    Sources are numbered from 0 as they are added, and no number is used twice.
    """

    def __init__(self, devices: Sequence[Driver]) -> None:
        self._queue = SimpleQueue[tuple[int, Delivery] | Callable[[], None]]()
        self._first, self._numbers = devices, count()
        self._readers: dict[int, tuple[Thread, Event]] = {}
        self._stopped_at: float | None = None

    def __enter__(self) -> Self:
        self.add(self._first)
        return self

    def __exit__(self, *_: object) -> None:
        _join(list(self._readers.values()), since=self.stop())

    def add(self, devices: Iterable[Driver]) -> None:
        """Begin to read further sources."""
        for device in devices:
            number, stop = next(self._numbers), Event()
            reading = partial(self._acquire, number, device, stop)
            thread = Thread(target=reading, name=device.title, daemon=True)
            thread.start()
            self._readers[number] = thread, stop

    def remove(self, numbers: Iterable[int]) -> None:
        """Stop some sources, and wait a while for them to let go of their devices."""
        _join([self._readers.pop(number) for number in numbers], since=local_clock())

    def stop(self) -> float:
        """Tell every source to stop, and take no more jobs. Give the time of the first call."""
        self._stopped_at = self._stopped_at or local_clock()
        for _, stop in list(self._readers.values()):
            stop.set()
        return self._stopped_at

    @property
    def waiting(self) -> int:
        """Count what is in the queue."""
        return self._queue.qsize()

    def submit(self, job: Callable[[], None]) -> None:
        """Have ``take`` run a job, in its turn among the deliveries."""
        if self._stopped_at:
            raise CommandError("the daemon is stopping")
        self._queue.put(job)

    def take(self, timeout_s: float) -> tuple[int, Delivery] | None:
        """Give the next delivery with the number of its source, if one comes in time."""
        try:
            taken = self._queue.get(timeout=timeout_s)
        except Empty:
            return None
        return taken() if callable(taken) else taken

    def _acquire(self, number: int, device: Driver, stop: Event) -> None:
        retry_s, last_fault = FIRST_RETRY_S, ""
        while not stop.is_set():
            began = local_clock()
            try:
                with closing(device.read(stop)) as deliveries:
                    for delivery in deliveries:
                        self._put(number, delivery, stop)
            except (DriverError, OSError) as error:
                self._put(number, Condition(Link.FAILED, str(error)), stop)
            except Exception as error:  # A driver's bug must not end its source for good.
                if repr(error) != last_fault:
                    log.exception("the driver of %r failed", device.title)
                last_fault = repr(error)
                self._put(number, Condition(Link.FAILED, last_fault), stop)
            retry_s = (
                FIRST_RETRY_S if local_clock() - began > 10 else min(2 * retry_s, LAST_RETRY_S)
            )
            stop.wait(retry_s)

    def _put(self, number: int, delivery: Delivery, stop: Event) -> None:
        # SimpleQueue hands over several times faster than Queue, but has no bound of its own.
        while self._queue.qsize() >= MOST_WAITING and not stop.wait(0.01):
            pass
        self._queue.put((number, delivery))


def _join(readers: list[tuple[Thread, Event]], *, since: float) -> None:
    for _, stop in readers:
        stop.set()
    for thread, _ in readers:
        thread.join(max(since + JOIN_S - local_clock(), 0.0))
