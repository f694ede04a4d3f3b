"""Binding a ZeroMQ socket without taking another daemon's place, or letting a stranger in."""

import errno
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import zmq

from hsdaemon.errors import SocketError
from hsdaemon.service.admission import admitting
from hsdaemon.service.holder import daemon_at, process_at
from hsdaemon.wire import host_of, own_address

LINGER_MS = 200


@contextmanager
def bound(
    kind: int, address: str, keys: Path | None, setting: str, **options: int
) -> Iterator[zmq.Socket[bytes]]:
    """Open a socket at the address that ``[zmq]`` gives under ``setting``."""
    with ExitStack() as stack:
        context = stack.enter_context(zmq.Context())
        target = context.socket(kind)
        stack.callback(target.close, LINGER_MS)
        for option, value in options.items():
            setattr(target, option, value)
        if keys and host_of(address):
            stack.enter_context(admitting(target, keys))
            stack.callback(target.close, LINGER_MS)  # It must not outlast its doorkeeper.
        try:
            _refuse_if_served(address)
            target.bind(address)
        except zmq.ZMQError as error:
            reason = zmq.strerror(error.errno) if error.errno else str(error)
            if error.errno == errno.EADDRINUSE:
                daemon = daemon_at(own_address(address, keys)) if kind == zmq.XPUB else None
                holder = daemon or process_at(address)
                reason = f"it is in use by {holder}. Stop that, or set [zmq] {setting}"
            raise SocketError(f"cannot open the {setting} socket at {address}: {reason}") from None
        yield target


def _refuse_if_served(address: str) -> None:
    """ZeroMQ would silently take an ipc path from its daemon, or delete a file that is there."""
    if address.startswith("ipc://"):
        path = Path(address.removeprefix("ipc://"))
        if len(bytes(path)) > zmq.IPC_PATH_MAX_LEN:
            raise zmq.ZMQError(errno.ENAMETOOLONG)
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(str(path)) == 0:
                raise zmq.ZMQError(errno.EADDRINUSE)
        if os.path.isfile(path):  # noqa: PTH113 (Path raises where it may not look)
            raise zmq.ZMQError(errno.EEXIST)
