"""The ZeroMQ socket on which everything is published."""

import secrets
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import msgpack
import zmq

from hsdaemon.service.sockets import bound
from hsdaemon.wire import VERSION

_MORE = int(zmq.SNDMORE)


class Publisher:
    """Stamps each message with the format, the run and its topic's counter. It never blocks."""

    def __init__(self, address: str, keys: Path | None = None) -> None:
        self.run = secrets.token_hex(8)
        self._counts = Counter[str]()
        self._prefixes: set[bytes] = set()
        self._pack = msgpack.Packer(unicode_errors="replace").pack
        self._opened = ExitStack()
        self._socket = self._opened.enter_context(
            bound(zmq.XPUB, address, keys, "publish", xpub_verbose=True, maxmsgsize=1024)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def send(self, topic: str, content: dict[str, Any]) -> None:
        """Publish a map of plain values, which this adds to."""
        content["v"], content["run"], content["seq"] = VERSION, self.run, self._counts[topic]
        self._counts[topic] += 1
        packed = self._pack(content)
        self._socket.send(topic.encode(), _MORE)
        self._socket.send(packed)

    def is_wanted(self, topic: str) -> bool:
        """Tell whether anyone has subscribed to a topic, as of ``new_subscriptions``."""
        return topic.encode().startswith(tuple(self._prefixes))

    def new_subscriptions(self) -> list[bytes]:
        """Catch up with the subscribers, and list the prefixes just asked for."""
        asked = []
        while self._socket.poll(0):
            message = self._socket.recv()
            if message[:1] == b"\x01":
                self._prefixes.add(message[1:])
                asked.append(message[1:])
            elif message[:1] == b"\x00":
                self._prefixes.discard(message[1:])
        return asked
