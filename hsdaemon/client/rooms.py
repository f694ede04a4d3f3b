"""Following several daemons at once."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import Self

import zmq

from hsdaemon.client.estimates import Estimate, Subscriber


class Rooms:
    """The estimates of several daemons, each under the name that you give its address.

    Iterating gives that name with each estimate, and ``rooms[name]`` is the daemon's
    ``Subscriber``. A daemon that is away holds up no other. Use it from one thread.
    """

    def __init__(self, addresses: Mapping[str, str], *, person: str | None = None) -> None:
        with ExitStack() as stack:
            self._rooms = {
                name: stack.enter_context(Subscriber(address, person=person))
                for name, address in addresses.items()
            }
            self._opened = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getitem__(self, name: str) -> Subscriber:
        return self._rooms[name]

    def __iter__(self) -> Iterator[tuple[str, Estimate]]:
        while True:
            if received := self.receive(60):
                yield received

    def receive(self, timeout_s: float) -> tuple[str, Estimate] | None:
        """Give the next estimate of any daemon, or None if none comes in time."""
        sockets = [room.socket for room in self._rooms.values()]
        ready, _, _ = zmq.select(sockets, [], [], max(timeout_s, 0))
        for name, room in self._rooms.items():
            if room.socket in ready:
                self._rooms[name] = self._rooms.pop(name)  # To the back, so that none is starved.
                return name, next(iter(room))
        return None

    def close(self) -> None:
        """Disconnect."""
        self._opened.close()
