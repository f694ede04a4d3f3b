"""Keeping the profiles of those who are seated, without the engine ever waiting for a disk."""

import logging
import math
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any, NamedTuple, Self

from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Seat
from hsdaemon.engine.person import Person
from hsdaemon.service.calls import PATIENCE_S, settle
from hsdaemon.service.profiles import (
    ProfileError,
    erase_profile,
    profile_path,
    read_profile,
    still_true,
    write_profile,
)

log = logging.getLogger(__name__)

EVERY_S = 5.0


class _Visit(NamedTuple):
    memory: dict[str, Any]
    day: date
    """On which it began. A name often stays on its seat overnight, though the electrodes do not."""


class ProfileKeeper:
    """One thread does all the disk work, in the order in which it was asked for.

    ``fetch`` and ``erase`` wait for it. The other methods are for the engine's thread.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine, self.folder = engine, engine.recipe.person.profiles
        self._jobs = SimpleQueue[Callable[[], None]]()
        self._fetched: dict[Path, dict[str, Any]] = {}
        self._seated_on: dict[str, date] = {}
        self._unwritten: dict[Path, _Visit] = {}
        """Each stays here until it is on disk, so a profile outlasts a full disk."""
        self._fault = ""
        self._kept_at = -math.inf
        self._writing: Future[None] | None = None

    def __enter__(self) -> Self:
        if self.folder:
            Thread(target=self._work, name="profiles", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        if self.folder:
            self.keep()
            with suppress(ProfileError):
                self._wait(lambda: None)
            if self._unwritten:
                log.error("the latest changes to profiles could not be written, and are lost")

    def do_chores(self, now: float) -> None:
        """Keep the profiles every few seconds, unless the last are still being written."""
        if now - self._kept_at >= EVERY_S and not self._is_writing():
            self._kept_at = now
            self.keep()

    def alarms(self, now: float) -> list[str]:
        """List what is wrong with the disk."""
        if self._is_writing() and now - self._kept_at > EVERY_S:
            return [f"the disk of {self.folder} has stalled; profiles wait in memory"]
        return [self._fault] if self._fault else []

    def keep(self) -> None:
        """Have the profile of everyone who is seated written."""
        if self.folder:
            # Someone who has moved may still be named in their last seat.
            people = sorted(self._engine.people.values(), key=lambda person: person.present_at)
            visits = {path: self._visit_of(p) for p in people if (path := self._path_of(p))}
            self._writing = self._submit(lambda: self._write(visits))

    def with_profile(self, seat: Seat) -> Seat:
        """Keep the profile of whoever leaves a seat, and bring the one that was fetched."""
        self.keep()
        self._seated_on[seat.person] = date.today()
        if not (self.folder and seat.participant):
            return seat
        fetched = self._fetched.pop(profile_path(self.folder, seat.participant), None)
        return seat._replace(memory=fetched)

    def fetch(self, participant: str) -> list[str]:
        """Read a profile for ``with_profile``, or warn. One that is unread is never overwritten."""
        if not self.folder:
            return []
        path = profile_path(self.folder, participant)
        self._fetched.pop(path, None)
        try:
            self._fetched[path] = self._wait(lambda: self._read(path))
        except ProfileError as error:
            log.warning("a profile could not be read, so its participant goes without")
            return [f"{error}. {participant} is seated without a profile; `forget` erases it"]
        return []

    def erase(self, participant: str) -> bool:
        """Delete the profile of someone who is no longer kept. Tell whether there was one."""
        if not self.folder:
            return False
        path = profile_path(self.folder, participant)

        def erase() -> bool:
            self._fetched.pop(path, None)
            self._unwritten.pop(path, None)
            return erase_profile(path)

        return self._wait(erase)

    def _is_writing(self) -> bool:
        return self._writing is not None and not self._writing.done()

    def _path_of(self, person: Person) -> Path | None:
        if self.folder and person.participant and person.tuning.past:
            return profile_path(self.folder, person.participant)
        return None

    def _visit_of(self, person: Person) -> _Visit:
        return _Visit(person.remember(), self._seated_on.setdefault(person.name, date.today()))

    def _read(self, path: Path) -> dict[str, Any]:
        return still_true(*self._unwritten[path]) if path in self._unwritten else read_profile(path)

    def _write(self, visits: dict[Path, _Visit]) -> None:
        self._unwritten |= visits
        fault = ""
        for path, visit in list(self._unwritten.items()):
            try:
                write_profile(path, *visit)
                del self._unwritten[path]
            except OSError as error:
                fault = f"cannot write profiles in {self.folder}: {error.strerror}"
        if fault and fault != self._fault:
            log.error("%s", fault)
        self._fault = fault

    def _wait[Result](self, function: Callable[[], Result]) -> Result:
        try:
            return self._submit(function).result(PATIENCE_S)
        except TimeoutError:
            raise ProfileError(f"the disk of {self.folder} has stalled") from None

    def _submit[Result](self, function: Callable[[], Result]) -> Future[Result]:
        future = Future[Result]()
        self._jobs.put(partial(settle, future, function))
        return future

    def _work(self) -> None:
        """Not an executor's thread, for which a daemon would wait forever on a stalled disk."""
        while True:
            self._jobs.get()()
