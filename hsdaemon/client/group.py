"""Receiving the tone of the group."""

from collections.abc import Iterator
from typing import Any, Self

from hsdaemon.client.sockets import has_message, subscribe, unpack
from hsdaemon.wire import DEFAULT_ADDRESS


class GroupSubscriber:
    """The ``group/`` messages, as maps. They come while there are two or more people.

    Use it from one thread.
    """

    def __init__(self, address: str = DEFAULT_ADDRESS) -> None:
        self._socket = subscribe(address, "group/")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[dict[str, Any]]:
        while True:
            yield unpack(self._socket.recv_multipart())

    def receive(self, timeout_s: float) -> dict[str, Any] | None:
        """Give the next message, or None if none comes in time."""
        return next(iter(self)) if has_message(self._socket, timeout_s) else None

    def close(self) -> None:
        """Disconnect."""
        self._socket.close()
