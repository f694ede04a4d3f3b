"""A thread for each source, all delivering into one bounded queue."""

import logging
from collections.abc import Callable, Sequence
from contextlib import closing
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Self

from hsdrivers.clock import local_clock
from hsdrivers.driver import Delivery, Driver
from hsdrivers.errors import DriverError
from hsdrivers.stream import Condition, Link

log = logging.getLogger(__name__)

MOST_WAITING = 10_000
FIRST_RETRY_S, LAST_RETRY_S = 0.25, 1.0
JOIN_S = 2.0
"""Some devices need over a second to be told to stop, and drain their battery if they are not."""


class Acquisition:
    """A full queue holds the sources back and drops nothing. A source that fails is tried again."""

    def __init__(self, devices: Sequence[Driver]) -> None:
        self._queue = SimpleQueue[tuple[int, Delivery] | Callable[[], None]]()
        self._stop = Event()
        self._threads = [
            Thread(target=self._acquire, args=(number, device), name=device.title, daemon=True)
            for number, device in enumerate(devices)
        ]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        deadline = local_clock() + JOIN_S
        for thread in self._threads:
            thread.join(max(deadline - local_clock(), 0.0))

    @property
    def waiting(self) -> int:
        """Count what is in the queue."""
        return self._queue.qsize()

    def submit(self, job: Callable[[], None]) -> None:
        """Have ``take`` run a job, in its turn among the deliveries."""
        self._queue.put(job)

    def take(self, timeout_s: float) -> tuple[int, Delivery] | None:
        """Give the next delivery with the number of its source, if one comes in time."""
        try:
            taken = self._queue.get(timeout=timeout_s)
        except Empty:
            return None
        return taken() if callable(taken) else taken

    def _acquire(self, number: int, device: Driver) -> None:
        retry_s, last_fault = FIRST_RETRY_S, ""
        while not self._stop.is_set():
            began = local_clock()
            try:
                with closing(device.read(self._stop)) as deliveries:
                    for delivery in deliveries:
                        self._put(number, delivery)
            except (DriverError, OSError) as error:
                self._put(number, Condition(Link.FAILED, str(error)))
            except Exception as error:  # A driver's bug must not end its source for good.
                if repr(error) != last_fault:
                    log.exception("the driver of %r failed", device.title)
                last_fault = repr(error)
                self._put(number, Condition(Link.FAILED, last_fault))
            retry_s = (
                FIRST_RETRY_S if local_clock() - began > 10 else min(2 * retry_s, LAST_RETRY_S)
            )
            self._stop.wait(retry_s)

    def _put(self, number: int, delivery: Delivery) -> None:
        # SimpleQueue hands over several times faster than Queue, but has no bound of its own.
        while self._queue.qsize() >= MOST_WAITING and not self._stop.wait(0.01):
            pass
        self._queue.put((number, delivery))
