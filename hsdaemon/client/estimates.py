"""Receiving people's estimates."""

import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, fields
from typing import Any, Literal, Self, TypedDict

import zmq

from hsdaemon.client.sockets import QUEUE_LENGTH, has_message, subscribe, unpack
from hsdaemon.wire import DEFAULT_ADDRESS


class ChannelReport(TypedDict):
    """One channel's part in an estimate, and its own decision."""

    quality: float
    age: float | None
    weight: float
    arousal: float | None
    pleasure: float | None
    stance: float | None
    sd: dict[str, float]


class Calibration(TypedDict):
    """How a seat's resting baseline is coming on."""

    state: Literal["running", "held", "failed"]
    progress: float
    began: float | None
    """On the LSL clock; None for one that a profile has kept."""
    held: list[str]
    missing: list[str]
    """The channels that had too little clean signal."""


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
    calibration: Calibration | None
    mood: dict[str, float] | None
    context: dict[str, Any] | None
    rules: dict[str, float] | None
    prior: str | None
    class_: str | None
    """The key ``class``, which Python reserves."""
    classes: dict[str, float] | None
    missed: int
    """How many of this person's estimates were published since the last that you were given."""


_KEYS = {key.name: key.name.removesuffix("_") for key in fields(Estimate) if key.name != "missed"}


class Subscriber:
    """The estimates of one person, or of everyone. It outlasts restarts of the daemon.

    Iterate with ``for`` or ``async for`` to get each in turn, or call ``latest`` to skip ahead.
    Use it from one thread.
    """

    def __init__(self, address: str = DEFAULT_ADDRESS, *, person: str | None = None) -> None:
        self._address = address
        self._person = person
        self._topic = f"emotion/{person}/" if person else "emotion/"
        self._socket = subscribe(address, self._topic)
        self._given: dict[str, Estimate] = {}
        self._unread: dict[str, dict[str, Any]] = {}
        self._stale: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Estimate]:
        while True:
            yield self._give(unpack(self._socket.recv_multipart()))

    async def __aiter__(self) -> AsyncIterator[Estimate]:
        import zmq.asyncio  # Only those who use asyncio pay for importing it.

        socket = zmq.asyncio.Socket.from_socket(self._socket)
        while True:
            yield self._give(unpack(await socket.recv_multipart()))

    @property
    def socket(self) -> zmq.Socket[bytes]:
        """Give the socket, to poll it beside others. ``latest`` may replace it."""
        return self._socket

    def receive(self, timeout_s: float) -> Estimate | None:
        """Give the next estimate, or None if none comes in time."""
        return next(iter(self)) if has_message(self._socket, timeout_s) else None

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
            self._socket = subscribe(self._address, self._topic)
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
        if timeout_s < 0 or not has_message(self._socket, timeout_s):
            return False
        message = unpack(self._socket.recv_multipart())
        self._unread[message["person"]] = message
        return True

    def _give(self, message: dict[str, Any]) -> Estimate:
        person = message["person"]
        before = self._given.get(person)
        missed = message["seq"] - before.seq - 1 if before and before.run == message["run"] else 0
        known: dict[str, Any] = {field: message.get(key) for field, key in _KEYS.items()}
        self._given[person] = Estimate(**known, missed=missed)
        self._unread.pop(person, None)
        self._stale.discard(person)
        return self._given[person]
