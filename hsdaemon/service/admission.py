"""Encrypting a socket with CURVE, and letting in only the clients whose keys are known."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import zmq

from hsdaemon.wire import ADMITTED, DAEMON_KEY, Key

log = logging.getLogger(__name__)

MOST_LOGGED = 20


@contextmanager
def admitting(socket: zmq.Socket[bytes], keys: Path) -> Iterator[None]:
    """Guard a socket that is about to be bound, and is the only one of its context."""
    from zmq.auth.thread import ThreadAuthenticator  # It brings asyncio, which is slow to import.

    own = Key.read(keys / DAEMON_KEY)
    socket.curve_secretkey, socket.curve_server = own.secret.encode(), True
    authenticator = ThreadAuthenticator(socket.context)
    authenticator.configure_curve_callback(credentials_provider=_GuestList(keys, own))
    authenticator.start()
    try:
        yield
    finally:
        authenticator.stop()


class _GuestList:
    """Reads the folder for each client, so that a new key or a deleted one counts at once."""

    def __init__(self, folder: Path, own: Key) -> None:
        self._folder, self._own = folder, own.public.encode()
        self._refused: set[bytes] = set()

    def callback(self, _domain: str, key: bytes) -> bool:
        if key == self._own or key in self._admitted():
            return True
        if key not in self._refused and len(self._refused) < MOST_LOGGED:
            self._refused.add(key)
            log.warning("a client is refused: its key %s is not in %s", key.decode(), self._folder)
        return False

    def _admitted(self) -> Iterator[bytes]:
        for path in self._folder.glob(f"*{ADMITTED}"):
            with suppress(OSError):
                yield path.read_bytes().strip()
