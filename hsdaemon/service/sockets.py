"""Binding a ZeroMQ socket without taking another daemon's place."""

import errno
import os
import socket
from pathlib import Path

import zmq

from hsdaemon.errors import SocketError


def bind(target: zmq.Socket[bytes], address: str, key: str) -> None:
    """Bind to the address that ``[zmq]`` gives under ``key``."""
    try:
        _refuse_if_served(address)
        target.bind(address)
    except zmq.ZMQError as error:
        reason = zmq.strerror(error.errno) if error.errno else str(error)
        if error.errno == errno.EADDRINUSE:
            reason = f"it is in use, perhaps by another hsdaemon. Stop that, or set [zmq] {key}"
        raise SocketError(f"cannot open the {key} socket at {address}: {reason}") from None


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
