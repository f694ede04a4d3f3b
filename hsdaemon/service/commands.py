"""The commands that a daemon takes. They wait on their sender's thread, never on the engine's."""

import logging
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from pathlib import PurePath
from time import sleep
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from hsdaemon.config.section import Name, explain
from hsdaemon.engine.inputs import ROOM
from hsdaemon.errors import CommandError, HsdaemonError
from hsdaemon.recording.names import Naming
from hsdaemon.service.session import Session
from hsdaemon.service.take import Take
from hsdrivers.clock import EARLIEST_S, local_clock
from hsdrivers.stream import Stream

log = logging.getLogger(__name__)

PATIENCE_S = 4.0
IN_FLIGHT_S = 0.25
"""A file is closed this late, since a marker pushed just before the command may still be coming."""
LONGEST_MARK = 4096
OLDEST_MARK_S = 3600.0

Result = TypeVar("Result")
Reply = dict[str, Any]


class _Request(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class _Start(_Request):
    command: Literal["record_start"]
    participant: Name | None = None
    session: Name | None = None
    task: Name | None = None
    run: Annotated[int, Field(ge=0, le=999_999)] | None = None
    force: bool = False


class _Stop(_Request):
    command: Literal["record_stop"]


class _Mark(_Request):
    command: Literal["mark"]
    text: Annotated[str, Field(min_length=1, max_length=LONGEST_MARK)]
    person: Name | None = None
    t: float | None = None


class _Participant(_Request):
    command: Literal["participant"]
    participant: Name | None
    person: Name | None = None


_REQUESTS = TypeAdapter[_Start | _Stop | _Mark | _Participant](
    Annotated[_Start | _Stop | _Mark | _Participant, Field(discriminator="command")]
)


class Commands:
    """Any thread may use it. ``submit`` has a job run on the engine's thread."""

    def __init__(self, session: Session, submit: Callable[[Callable[[], None]], None]) -> None:
        self._session, self._submit = session, submit

    def obey(self, message: object, arrived: float) -> Reply:
        """Check a request from the control socket, and carry it out."""
        try:
            request = _REQUESTS.validate_python(message)
        except ValidationError as error:
            problem = error.errors()[0]
            place, reason = explain(problem | {"loc": problem["loc"][1:] or ("request",)})
            raise CommandError(f"{place}: {reason}"[:500]) from None
        match request:
            case _Start():
                naming = Naming(request.participant, request.session, request.task, request.run)
                return self.start_recording(naming, force=request.force)
            case _Stop():
                return self.stop_recording()
            case _Mark():
                return self._mark(request, arrived)
            case _Participant():
                return self._seat(request)

    def start_recording(
        self,
        naming: Naming,
        *,
        force: bool,
        names: Iterable[PurePath] | None = None,
        take_over: bool = False,
    ) -> Reply:
        """Answer once the file is on disk, with all that it will lack.

        With ``take_over``, a recording under way is ended instead of standing in the way.
        """
        session = self._session
        take = self._call(
            lambda: session.start_recording(naming, force=force, names=names, take_over=take_over)
        )
        path = _await_opening(take)
        warnings = self._call(session.absences) + self._unrecorded()
        name = naming.participant or ""
        if name and not self._call(lambda: session.is_seated(name)):
            warnings.append(
                f"there are several seats, so {name} only names the file and nothing learned is "
                "forgotten; seat each new participant with `hsdaemon participant`"
            )
        for warning in warnings:
            log.warning("%s", warning)
        return {"path": path, "warnings": warnings + self._alarms()}

    def stop_recording(self) -> Reply:
        """Answer once the file is whole and synced."""
        sleep(IN_FLIGHT_S)
        if not (take := self._call(self._session.recorder.stop)):
            raise CommandError("\n".join(["nothing is being recorded", *self._alarms()]))
        duration_s = local_clock() - take.began_at
        return {"path": _await_end(take), "duration_s": duration_s, "warnings": self._alarms()}

    def participants(self) -> list[str]:
        """List those in the seats who are named."""
        return self._call(lambda: self._session.participants)

    def raise_alarm(self, text: str) -> None:
        """Show in ``status/`` why a recording did not start, until one does."""
        self._session.recorder.refusal = text

    def _mark(self, request: _Mark, arrived: float) -> Reply:
        t = arrived if request.t is None else request.t
        if not -EARLIEST_S < arrived - t < OLDEST_MARK_S:
            raise CommandError(f"t is {t}, not in the last hour of LSL's clock, now at {arrived}")
        self._call(lambda: self._session.mark(request.text, request.person or ROOM, t))
        warnings = [] if self._session.recorder.take else ["nothing is being recorded"]
        return {"t": t, "warnings": warnings}

    def _seat(self, request: _Participant) -> Reply:
        sleep(IN_FLIGHT_S)
        person, closed = self._call(lambda: self._session.seat(request.person, request.participant))
        reply: Reply = {"person": person, "closed": None, "path": None}
        warnings = []
        try:
            reply["closed"] = closed and _await_end(closed)
            reply["path"] = (take := self._session.recorder.take) and _await_opening(take)
        except HsdaemonError as error:  # The seat has changed all the same.
            warnings.append(str(error))
        return reply | {"warnings": list(dict.fromkeys(warnings + self._alarms()))}

    def _alarms(self) -> list[str]:
        return self._call(lambda: self._session.recorder.alarms(local_clock()))

    def _unrecorded(self) -> list[str]:
        from hsdrivers.lsl_inlet import survey  # A daemon without LSL sources need not load LSL.

        keeps_media = self._session.config.recording.raw_media
        opened = self._call(self._session.recorder.streams.present)
        recorded = [stream for stream, _ in opened if keeps_media or not stream.holds_media]
        return sorted(
            f"the LSL stream {s.name!r} (type {s.type!r}, on {s.host}) is visible but not recorded"
            for s in survey()
            if not any(_is_same(s, stream) for stream in recorded)
        )

    def _call(self, function: Callable[[], Result]) -> Result:
        future = Future[Result]()

        def job() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function())
                except Exception as error:  # noqa: BLE001 (it is raised again on the sender's thread)
                    future.set_exception(error)

        self._submit(job)
        try:
            return future.result(PATIENCE_S)
        except TimeoutError:
            if future.cancel():
                raise CommandError("the daemon is too busy, or is stopping") from None
            return future.result()


def _is_same(visible: Stream, opened: Stream) -> bool:
    """A stream that is declared as sound has lost its own type."""
    one, other = ((stream.name, stream.source_id, stream.host) for stream in (visible, opened))
    return one == other and (visible.type == opened.type or opened.holds_media)


def _await_opening(take: Take) -> str:
    try:
        return str(take.spool.opened.result(PATIENCE_S))
    except TimeoutError:
        stall = f"the disk of {take.spool.path} has stalled; the recording waits in memory"
        raise CommandError(stall) from None


def _await_end(take: Take) -> str:
    deadline = local_clock() + PATIENCE_S
    for spool in take.spools:
        if not spool.ended.wait(max(deadline - local_clock(), 0)):
            reason = spool.alarm(local_clock()) or f"the disk of {spool.path} is slow"
            raise CommandError(f"{reason}. Keep the daemon running until `status` shows no alarm")
    if fault := take.spool.alarm(local_clock()):
        raise CommandError(fault)
    return str(take.spool.path)
