"""Going on with a recording that a crash has cut.

While one is under way, a note beside the recordings says whose it is and what is known of them.
"""

import logging
import os
import time
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from threading import Event, Thread
from typing import Any, Literal, Self

from pydantic import BaseModel, OnErrorOmit, ValidationError

from hsdaemon.engine.inputs import Seat
from hsdaemon.errors import RecordingError
from hsdaemon.fusion.personal.memory import Memory
from hsdaemon.recording.names import FILE_MODE, Naming, numbered
from hsdaemon.service.session import Session
from hsdaemon.service.take import Take

log = logging.getLogger(__name__)

NOTE_EVERY_S = 5.0
LONGEST_BREAK_S = 600.0
"""After longer than this, someone else may be wearing the sensors."""
LAST_WRITE_S = 0.5


class _Note(BaseModel):
    format: Literal[1]
    unix: float
    path: Path
    naming: Naming
    is_name_fixed: bool
    participants: dict[str, str | None]
    memories: dict[str, OnErrorOmit[Memory]]


class Resumption:
    """Used on the engine's thread. The note outlasts the daemon only if that fails."""

    def __init__(self, session: Session, config_path: Path) -> None:
        self._session = session
        owner = sha256(bytes(config_path.resolve())).hexdigest()[:12]  # Rooms may share a folder.
        self._path = session.config.recording.directory / f".unfinished-{owner}.json"
        self._draft = self._path.with_suffix(".new")
        self._noted: tuple[Take, dict[str, Any]] | None = None
        self._noted_at = 0.0
        self._noted_seats: list[object] = []
        self._alarms: list[str] = []
        self._is_due, self._is_over = Event(), False
        self._writer = Thread(target=self._keep_writing, name="note", daemon=True)

    def __enter__(self) -> Self:
        self._writer.start()
        self._session.daemon.on_chores.append(self._keep_up)
        self._session.daemon.alarm_sources.append(lambda _: self._alarms)
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if not failure:
            self._noted, self._is_over = None, True
            self._is_due.set()
            self._writer.join(LAST_WRITE_S)

    def resume(self) -> None:
        """Seat those whose recording was cut just now, and begin its next file."""
        try:
            note = _Note.model_validate_json(self._path.read_bytes())
        except OSError:
            return
        except ValidationError:
            self._give_up("a recording", "its note cannot be read")
            return
        if not abs(break_s := time.time() - note.unix) < LONGEST_BREAK_S:
            self._give_up(str(note.path), f"that was {break_s / 60:.0f} minutes ago")
            return
        session = self._session
        for person, participant in note.participants.items():
            if participant or person in session.seats:
                memory = note.memories.get(person, Memory())
                session.restore(Seat(person, participant, memory.model_dump(mode="json")))
        names = numbered(note.path) if note.is_name_fixed else None
        session.start_recording(note.naming, force=True, names=names)
        session.recorder.resumes = note.path
        log.warning("a crash has cut a recording, which goes on in a new file")

    def _keep_up(self, now: float) -> None:
        """Have the note written if it is old, or the recording or a seat has changed."""
        take, noted = self._session.recorder.take, self._noted and self._noted[0]
        is_stale = now > self._noted_at + NOTE_EVERY_S
        if take is not noted and (noted or not self._session.config.recording.autostart):
            self._alarms = []  # Someone has been there to see it.
        if take is not noted or (take and (is_stale or self._seats() != self._noted_seats)):
            self._noted = (take, self._describe()) if take else None
            self._noted_at, self._noted_seats = now, self._seats()
            self._is_due.set()

    def _seats(self) -> list[object]:
        """A seat that starts afresh gets another ``Person``."""
        people = self._session.daemon.engine.people.values()
        return [(person, person.calibration.state) for person in people]

    def _give_up(self, what: str, reason: str) -> None:
        self._alarms = [f"{what} was cut by a crash and does not go on: {reason}"]
        log.warning("a recording was cut by a crash and does not go on: %s", reason)
        self._is_due.set()

    def _describe(self) -> dict[str, Any]:
        session, people = self._session, self._session.daemon.engine.people
        return {
            "format": 1,
            "unix": time.time(),
            "naming": session.naming,
            "is_name_fixed": session.is_name_fixed,
            "participants": {seat: people[seat].participant for seat in session.seats},
            "memories": {seat: people[seat].remember() for seat in session.seats},
        }

    def _keep_writing(self) -> None:
        is_last = False
        while not is_last:
            self._is_due.wait()
            self._is_due.clear()
            is_last, noted = self._is_over, self._noted
            with suppress(OSError, RecordingError):  # The recorder raises the alarm for this disk.
                if noted:
                    self._write(_Note(path=noted[0].spool.opened.result(), **noted[1]))
                else:
                    self._draft.unlink(missing_ok=True)
                    self._path.unlink(missing_ok=True)

    def _write(self, note: _Note) -> None:
        with open(self._draft, "wb", opener=partial(os.open, mode=FILE_MODE)) as file:
            file.write(note.model_dump_json().encode())
            file.flush()
            os.fsync(file.fileno())
        self._draft.replace(self._path)
