"""Connecting to a daemon, and reading what it sends."""

from typing import Any

import msgpack
import zmq

from hsdaemon.errors import SocketError
from hsdaemon.wire import DEFAULT_ADDRESS, VERSION

QUEUE_LENGTH = 1000


def subscribe(address: str, topic: str) -> zmq.Socket[bytes]:
    """Open a socket for the topics that begin with ``topic``."""
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.SUB)
    socket.linger, socket.rcvhwm = 0, QUEUE_LENGTH
    socket.subscribe(topic)
    try:
        socket.connect(address)
    except zmq.ZMQError as error:
        socket.close()
        raise SocketError(f"{address!r} is no address like {DEFAULT_ADDRESS}") from error
    return socket


def unpack(frames: list[bytes]) -> dict[str, Any]:
    """Give a message's map, if it is in the format that this client knows."""
    message: dict[str, Any] = msgpack.unpackb(frames[-1])
    if message["v"] != VERSION:
        raise SocketError(f"the daemon speaks format {message['v']}, and this client {VERSION}")
    return message


def request_socket(address: str) -> zmq.Socket[bytes]:
    """Open a socket for commands."""
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.REQ)
    socket.linger, socket.immediate = 0, 1  # So that no command waits for a later daemon.
    socket.connect(address)
    if not socket.poll(2000, zmq.POLLOUT):
        socket.close()
        raise SocketError(f"cannot open {address}; only the daemon's user and group may")
    return socket
