"""Receiving the daemon's status."""

from typing import Any, Self

from hsdaemon.client.sockets import has_message, subscribe, unpack
from hsdaemon.errors import SocketError
from hsdaemon.wire import DEFAULT_ADDRESS, STATUS_TOPIC, split_key


class StatusFeed:
    """The daemon's ``status/`` messages, for a loop that must not wait."""

    def __init__(self, address: str = DEFAULT_ADDRESS) -> None:
        self._socket = subscribe(address, STATUS_TOPIC)
        self._status: dict[str, Any] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def latest(self) -> dict[str, Any] | None:
        """Give the newest that has come, if any. Its ``unix`` tells how old it is."""
        while self._socket.poll(0):
            self._status = unpack(self._socket.recv_multipart())
        return self._status

    def close(self) -> None:
        """Disconnect."""
        self._socket.close()


def read_status(address: str = DEFAULT_ADDRESS, *, timeout_s: float = 2.0) -> dict[str, Any]:
    """Ask for the daemon's ``status/`` message.

    Raises:
        SocketError: No daemon answers in time.
    """
    with subscribe(address, STATUS_TOPIC) as socket:
        if not has_message(socket, timeout_s):
            hint = "; start one, or name its file with -c"
            hint = ", or it does not know that key" if split_key(address)[1] else hint
            raise SocketError(f"no daemon answers at {address}{hint}")
        return unpack(socket.recv_multipart())
