"""Receiving estimates from a running daemon, and giving it commands.

This needs only pyzmq and msgpack.

>>> with Subscriber(person="p1") as estimates:
...     for estimate in estimates:
...         print(estimate.arousal)
"""

import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self, TypedDict

import msgpack
import zmq

from hsdaemon.errors import CommandError, SocketError
from hsdaemon.wire import DEFAULT_ADDRESS, STATUS_TOPIC, VERSION

__all__ = [
    "ChannelReport",
    "CommandError",
    "Control",
    "Estimate",
    "Reply",
    "SocketError",
    "StatusFeed",
    "Subscriber",
    "read_status",
]

QUEUE_LENGTH = 1000


class ChannelReport(TypedDict):
    """One channel's part in an estimate, and its own decision."""

    quality: float
    age: float | None
    weight: float
    arousal: float | None
    pleasure: float | None
    stance: float | None
    sd: dict[str, float]


@dataclass(frozen=True, slots=True)
class Estimate:
    """One person at one tick. The fields are the message's keys, but for ``missed``."""

    run: str
    seq: int
    person: str
    participant: str | None
    t: float
    unix: float
    newest: float | None
    state: Literal["ok", "warming", "no_signal"]
    arousal: float | None
    pleasure: float | None
    stance: float | None
    sd: dict[str, float]
    emotion: str | None
    emotions: dict[str, float] | None
    channels: dict[str, ChannelReport]
    trend: dict[str, float] | None
    why: str | None
    missed: int
    """How many of this person's estimates were published since the last that you were given."""


_KEYS = [key.name for key in fields(Estimate) if key.name != "missed"]


class Subscriber:
    """The estimates of one person, or of everyone. It outlasts restarts of the daemon.

    Iterate with ``for`` or ``async for`` to get each in turn, or call ``latest`` to skip ahead.
    Use it from one thread.
    """

    def __init__(self, address: str = DEFAULT_ADDRESS, *, person: str | None = None) -> None:
        self._address = address
        self._person = person
        self._topic = f"emotion/{person}/" if person else "emotion/"
        self._socket = _subscribe(address, self._topic)
        self._given: dict[str, Estimate] = {}
        self._unread: dict[str, dict[str, Any]] = {}
        self._stale: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Estimate]:
        while True:
            yield self._give(_unpack(self._socket.recv_multipart()))

    async def __aiter__(self) -> AsyncIterator[Estimate]:
        import zmq.asyncio  # Only those who use asyncio pay for importing it.

        socket = zmq.asyncio.Socket.from_socket(self._socket)
        while True:
            yield self._give(_unpack(await socket.recv_multipart()))

    def receive(self, timeout_s: float) -> Estimate | None:
        """Give the next estimate, or None if none comes in time."""
        return next(iter(self)) if self._socket.poll(round(timeout_s * 1000)) else None

    def latest(self, person: str | None = None, *, timeout_s: float = 2.0) -> Estimate | None:
        """Give a person's newest estimate, which is the last one again if none has come since.

        It waits, up to ``timeout_s``, only when it has nothing current: at first, and after a
        pause long enough to fill its queue. Compare ``unix`` with the time to notice a daemon
        that has stopped.

        Raises:
            ValueError: There are several people, and none was named.
        """
        drained = 0
        while drained < QUEUE_LENGTH and self._take(0):
            drained += 1
        if drained >= QUEUE_LENGTH // 2:
            # A full queue drops the newest, so all that it holds may be old.
            self._socket.close()
            self._socket = _subscribe(self._address, self._topic)
            self._unread.clear()
            self._stale = set(self._given)
        deadline = time.monotonic() + timeout_s
        while (name := self._choose(person)) not in self._unread:
            if name in self._given and name not in self._stale:
                return self._given[name]
            if not self._take(deadline - time.monotonic()):
                return None
        return self._give(self._unread[name])

    def close(self) -> None:
        """Disconnect."""
        self._socket.close()

    def _choose(self, person: str | None) -> str:
        known = sorted({*self._given, *self._unread})
        if not (person or self._person) and len(known) > 1:
            raise ValueError(f"say whose estimate you want: {', '.join(known)}")
        return person or self._person or "".join(known)

    def _take(self, timeout_s: float) -> bool:
        if timeout_s < 0 or not self._socket.poll(round(timeout_s * 1000)):
            return False
        message = _unpack(self._socket.recv_multipart())
        self._unread[message["person"]] = message
        return True

    def _give(self, message: dict[str, Any]) -> Estimate:
        person = message["person"]
        before = self._given.get(person)
        missed = message["seq"] - before.seq - 1 if before and before.run == message["run"] else 0
        self._given[person] = Estimate(**{key: message[key] for key in _KEYS}, missed=missed)
        self._unread.pop(person, None)
        self._stale.discard(person)
        return self._given[person]


@dataclass(frozen=True, slots=True)
class Reply:
    """The daemon's answer to a command that it has carried out."""

    warnings: list[str] = field(default_factory=list)
    path: str | None = None
    """The file that was started or stopped."""
    duration_s: float | None = None
    closed: str | None = None
    """The last participant's file."""
    person: str | None = None
    t: float | None = None
    """A mark's time, on the LSL clock."""


class Control:
    """Commands for the daemon that publishes at ``address``. It outlasts restarts of the daemon.

    Each raises ``CommandError`` if it is refused, and ``SocketError`` if no daemon answers.
    Use it from one thread.
    """

    def __init__(self, address: str = DEFAULT_ADDRESS, *, timeout_s: float = 20.0) -> None:
        self._address, self._timeout_s = address, timeout_s
        self._socket = self._connect()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start_recording(
        self,
        *,
        participant: str | None = None,
        session: str | None = None,
        task: str | None = None,
        run: int | None = None,
        force: bool = False,
    ) -> Reply:
        """Begin a new file. Unless forced, it is refused while a source is absent."""
        names = {"participant": participant, "session": session, "task": task, "run": run}
        return self._ask("record_start", **names, force=force)

    def stop_recording(self) -> Reply:
        """Close the file. It is whole and on disk when this returns."""
        return self._ask("record_stop")

    def mark(self, text: str, *, person: str | None = None, t: float | None = None) -> Reply:
        """Add a marker for one person or for all, now or at ``t`` on the LSL clock."""
        return self._ask("mark", text=text, person=person, t=t)

    def seat(self, participant: str | None, *, person: str | None = None) -> Reply:
        """Say who sits in a seat. It forgets all that was learned there, and closes the file."""
        return self._ask("participant", participant=participant, person=person)

    def close(self) -> None:
        """Disconnect."""
        self._socket.close()

    def _ask(self, command: str, **arguments: object) -> Reply:
        if self._socket.closed or not self._socket.poll(0, zmq.POLLOUT):
            self.close()
            self._socket = self._connect()
        self._socket.send(
            msgpack.packb({"command": command, **arguments}, unicode_errors="replace")
        )
        if not self._socket.poll(round(self._timeout_s * 1000)):
            self.close()
            raise SocketError(
                f"the daemon has not answered {command}; its status tells if it obeyed"
            )
        answer = _unpack(self._socket.recv_multipart())
        if not answer["ok"]:
            raise CommandError(answer["error"])
        return Reply(**{key.name: answer[key.name] for key in fields(Reply) if key.name in answer})

    def _connect(self) -> zmq.Socket[bytes]:
        if not (control := read_status(self._address)["control"]):
            raise CommandError("the daemon is replaying a file, and takes no commands")
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.REQ)
        socket.linger, socket.immediate = 0, 1  # So that no command waits for a later daemon.
        socket.connect(control)
        if not socket.poll(2000, zmq.POLLOUT):
            socket.close()
            raise SocketError(f"cannot open {control}; only the daemon's user and group may")
        return socket


class StatusFeed:
    """The daemon's ``status/`` messages, for a loop that must not wait."""

    def __init__(self, address: str = DEFAULT_ADDRESS) -> None:
        self._socket = _subscribe(address, STATUS_TOPIC)
        self._status: dict[str, Any] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def latest(self) -> dict[str, Any] | None:
        """Give the newest that has come, if any. Its ``unix`` tells how old it is."""
        while self._socket.poll(0):
            self._status = _unpack(self._socket.recv_multipart())
        return self._status

    def close(self) -> None:
        """Disconnect."""
        self._socket.close()


def read_status(address: str = DEFAULT_ADDRESS, *, timeout_s: float = 2.0) -> dict[str, Any]:
    """Ask for the daemon's ``status/`` message.

    Raises:
        SocketError: No daemon answers in time.
    """
    with _subscribe(address, STATUS_TOPIC) as socket:
        if not socket.poll(round(timeout_s * 1000)):
            raise SocketError(
                f"no daemon answers at {address}; start one, or name its file with -c"
            )
        return _unpack(socket.recv_multipart())


def _subscribe(address: str, topic: str) -> zmq.Socket[bytes]:
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.SUB)
    socket.linger, socket.rcvhwm = 0, QUEUE_LENGTH
    socket.subscribe(topic)
    try:
        socket.connect(address)
    except zmq.ZMQError as error:
        socket.close()
        raise SocketError(f"{address!r} is no address like {DEFAULT_ADDRESS}") from error
    return socket


def _unpack(frames: list[bytes]) -> dict[str, Any]:
    message: dict[str, Any] = msgpack.unpackb(frames[-1])
    if message["v"] != VERSION:
        raise SocketError(f"the daemon speaks format {message['v']}, and this client {VERSION}")
    return message
