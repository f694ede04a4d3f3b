"""Connecting to a daemon, and reading what it sends."""

from pathlib import Path
from socket import socket as plain_socket
from typing import Any

import msgpack
import zmq

from hsdaemon.errors import SocketError
from hsdaemon.wire import (
    DEFAULT_ADDRESS,
    EVERY_INTERFACE,
    VERSION,
    Key,
    host_of,
    is_local,
    split_key,
    with_key,
)

QUEUE_LENGTH = 1000


def subscribe(address: str, *topics: str) -> zmq.Socket[bytes]:
    """Open a socket for the topics that begin with any of these."""
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.SUB)
    socket.linger, socket.rcvhwm = 0, QUEUE_LENGTH
    for topic in topics:
        socket.subscribe(topic)
    _connect(socket, address)
    return socket


def has_message(socket: zmq.Socket[bytes], timeout_s: float) -> bool:
    """Wait for one. ZeroMQ would take a deadline that has just passed as none at all."""
    return bool(socket.poll(round(max(timeout_s, 0) * 1000)))


def unpack(frames: list[bytes]) -> dict[str, Any]:
    """Give a message's map, if it is in the format that this client knows."""
    message: dict[str, Any] = msgpack.unpackb(frames[-1])
    if message["v"] != VERSION:
        raise SocketError(f"the daemon speaks format {message['v']}, and this client {VERSION}")
    return message


def request_socket(address: str, control: str) -> zmq.Socket[bytes]:
    """Open a socket to the ``control`` that the daemon at ``address`` names in its status."""
    if is_local(control) and not _is_this_machine(address):  # There, another daemon may answer.
        raise SocketError("the daemon takes commands only on its own machine; set [zmq] control")
    if host_of(control) == EVERY_INTERFACE:
        control = control.replace(EVERY_INTERFACE, host_of(address) or "127.0.0.1")
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.REQ)
    socket.linger, socket.immediate = 0, 1  # So that no command waits for a later daemon.
    _connect(socket, with_key(control, split_key(address)[1]))
    if not socket.poll(2000, zmq.POLLOUT):
        socket.close()
        reason = (
            "check the firewall" if host_of(control) else "only the daemon's user and group may"
        )
        raise SocketError(f"cannot open {control}; {reason}")
    return socket


def _connect(socket: zmq.Socket[bytes], address: str) -> None:
    endpoint, path = split_key(address)
    try:
        if path and host_of(address):
            key = (part.encode() for part in Key.read(Path(path).expanduser()))
            socket.curve_serverkey, socket.curve_publickey, socket.curve_secretkey = key
        elif not is_local(address):
            raise SocketError(f"beyond loopback a key is needed: {with_key(address, 'FILE')}")
        if not is_local(address):  # Or a daemon whose machine lost power would never be missed.
            socket.tcp_keepalive = socket.tcp_keepalive_intvl = 1
            socket.tcp_keepalive_idle = socket.tcp_keepalive_cnt = 5
        socket.connect(endpoint)
    except SocketError:
        socket.close()
        raise
    except zmq.ZMQError as error:
        socket.close()
        raise SocketError(f"{address!r} is no address like {DEFAULT_ADDRESS}") from error


def _is_this_machine(address: str) -> bool:
    if is_local(address):
        return True
    with plain_socket() as probe:
        try:
            probe.bind((host_of(address), 0))
        except OSError:
            return False
    return True
