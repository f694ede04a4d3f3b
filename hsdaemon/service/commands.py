"""The commands that a daemon takes. They wait on their sender's thread, never on the engine's."""

import logging
from collections.abc import Callable, Iterable
from pathlib import PurePath
from time import sleep

from hsdaemon.engine.inputs import ROOM
from hsdaemon.errors import CommandError, HsdaemonError
from hsdaemon.recording.names import Naming
from hsdaemon.service import person_commands
from hsdaemon.service.calls import PATIENCE_S, Submit, call
from hsdaemon.service.person_commands import Reply
from hsdaemon.service.requests import (
    Calibrate,
    Forget,
    Mark,
    Participant,
    Prefer,
    Report,
    Start,
    Stop,
    read_request,
)
from hsdaemon.service.session import Session
from hsdaemon.service.take import Take
from hsdrivers.clock import local_clock
from hsdrivers.stream import Stream

log = logging.getLogger(__name__)

IN_FLIGHT_S = 0.25
"""A file is closed this late, since a marker pushed just before the command may still be coming."""


class Commands:
    """Any thread may use it."""

    def __init__(self, session: Session, submit: Submit) -> None:
        self._session, self._submit, self._keeper = session, submit, session.keeper

    def obey(self, message: object, arrived: float) -> Reply:
        """Check a request from the control socket, and carry it out."""
        session = self._session
        match request := read_request(message):
            case Start():
                naming = Naming(request.participant, request.session, request.task, request.run)
                return self.start_recording(naming, force=request.force)
            case Stop():
                return self.stop_recording()
            case Mark():
                return self._mark(request, arrived)
            case Participant():
                return self._seat(request)
            case Calibrate():
                return self._call(lambda: person_commands.calibrate(session, request))
            case Report():
                return self._call(lambda: person_commands.label(session, request, arrived))
            case Prefer():
                return self._call(lambda: person_commands.prefer(session, request))
            case Forget():
                return self._forget(request)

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
        session, name = self._session, naming.participant or ""
        is_new = bool(name) and not self._call(lambda: session.is_seated(name))
        unread = self._fetch_profile(name) if is_new else []
        take = self._call(
            lambda: session.start_recording(naming, force=force, names=names, take_over=take_over)
        )
        path = _await_opening(take)
        warnings = self._call(session.absences) + self._unrecorded()
        if name and not self._call(lambda: session.is_seated(name)):
            warnings.append(
                f"there are several seats, so {name} only names the file and nothing learned is "
                "forgotten; seat each new participant with `hsdaemon participant`"
            )
        else:
            warnings += unread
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

    def _mark(self, request: Mark, arrived: float) -> Reply:
        t = request.time(arrived)
        self._call(lambda: self._session.mark(request.text, request.person or ROOM, t))
        warnings = [] if self._session.recorder.take else ["nothing is being recorded"]
        return {"t": t, "warnings": warnings}

    def _seat(self, request: Participant) -> Reply:
        sleep(IN_FLIGHT_S)
        session, name = self._session, request.participant
        warnings = self._fetch_profile(name) if name else []
        person, closed = self._call(lambda: session.seat(request.person, name))
        if name and len(seats := self._call(lambda: session.seats_of(name))) > 1:
            warnings.append(f"{name} is now in {' and '.join(seats)}; name or clear the other")
        reply: Reply = {"person": person, "closed": None, "path": None}
        try:
            reply["closed"] = closed and _await_end(closed)
            reply["path"] = (take := session.recorder.take) and _await_opening(take)
        except HsdaemonError as error:  # The seat has changed all the same.
            warnings.append(str(error))
        return reply | {"warnings": list(dict.fromkeys(warnings + self._alarms()))}

    def _fetch_profile(self, participant: str) -> list[str]:
        self._call(self._keeper.keep)  # They may be seated already, here or elsewhere.
        return self._keeper.fetch(participant)

    def _forget(self, request: Forget) -> Reply:
        reply = self._call(lambda: person_commands.forget(self._session, request))
        name = reply["participant"]
        is_erased = bool(name) and self._keeper.erase(name)
        if not (is_erased or reply["people"]):
            raise CommandError(f"{name} is in no seat, and has no profile")
        return reply | {"erased": is_erased, "warnings": []}

    def _alarms(self) -> list[str]:
        return self._call(lambda: self._session.recorder.alarms(local_clock()))

    def _unrecorded(self) -> list[str]:
        if not any(source.driver == "lsl" for source in self._session.config.source):
            return []
        from hsdrivers.lsl_inlet import survey  # A daemon without LSL sources need not load LSL.

        keeps_media = self._session.config.recording.raw_media
        opened = self._call(self._session.recorder.streams.present)
        recorded = [stream for stream, _ in opened if keeps_media or not stream.holds_media]
        others = [s for s in survey() if not any(_is_same(s, stream) for stream in recorded)]
        for stream in others:
            log.warning("a visible LSL stream of type %r is not recorded", stream.type)
        return sorted(
            f"the LSL stream {s.name!r} (type {s.type!r}, on {s.host}) is visible but not recorded"
            for s in others
        )

    def _call[Result](self, function: Callable[[], Result]) -> Result:
        return call(self._submit, function)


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
