"""Giving a daemon commands."""

from dataclasses import dataclass, field, fields
from typing import Any, Self

import msgpack
import zmq

from hsdaemon.client.sockets import has_message, request_socket, unpack
from hsdaemon.client.status import read_status
from hsdaemon.errors import CommandError, SocketError
from hsdaemon.wire import DEFAULT_ADDRESS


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
    """When a mark, a label or a calibration takes effect, on the LSL clock."""
    people: list[str] = field(default_factory=list)
    """The seats that are being calibrated, or have started afresh."""
    participant: str | None = None
    learned: bool = False
    """The label is learned from, and not only recorded."""
    erased: bool = False
    """A stored profile was deleted."""
    preferences: dict[str, Any] | None = None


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

    def calibrate(
        self, *, person: str | None = None, duration_s: float | None = None, clear: bool = False
    ) -> Reply:
        """Begin to take one person's resting baseline, or everyone's; ``clear`` lets go of it.

        It returns at once. Each estimate's ``calibration`` tells the progress.
        """
        return self._ask("calibrate", person=person, duration_s=duration_s, clear=clear)

    def label(
        self,
        emotion: str | None = None,
        *,
        arousal: float | None = None,
        pleasure: float | None = None,
        stance: float | None = None,
        person: str | None = None,
        span_s: float | None = None,
        t: float | None = None,
    ) -> Reply:
        """Record how someone says that they felt in the ``span_s`` up to now, or up to ``t``."""
        axes = {"arousal": arousal, "pleasure": pleasure, "stance": stance}
        return self._ask("label", emotion=emotion, **axes, person=person, span_s=span_s, t=t)

    def prefer(
        self,
        *,
        person: str | None = None,
        ignore: list[str] | None = None,
        learn: bool | None = None,
        prior: bool | None = None,
    ) -> Reply:
        """Change the preferences of whoever is in a seat. What is left out stays as it is."""
        return self._ask("prefer", person=person, ignore=ignore, learn=learn, prior=prior)

    def forget(self, participant: str | None = None, *, person: str | None = None) -> Reply:
        """Erase a participant's profile and all that was learned of them. It cannot be undone."""
        return self._ask("forget", participant=participant, person=person)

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
        if not has_message(self._socket, self._timeout_s):
            self.close()
            raise SocketError(
                f"the daemon has not answered {command}; its status tells if it obeyed"
            )
        answer = unpack(self._socket.recv_multipart())
        if not answer["ok"]:
            raise CommandError(answer["error"])
        return Reply(**{key.name: answer[key.name] for key in fields(Reply) if key.name in answer})

    def _connect(self) -> zmq.Socket[bytes]:
        if not (control := read_status(self._address)["control"]):
            raise CommandError("the daemon is replaying a file, and takes no commands")
        return request_socket(self._address, control)
