"""What the live daemon does with each delivery and each command, on the engine's thread."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from hsdaemon.engine.inputs import ROOM, Seat, Tick
from hsdaemon.engine.router import Router
from hsdaemon.errors import CommandError
from hsdaemon.recording.journal import Opened
from hsdaemon.recording.names import Naming
from hsdaemon.service.daemon import Daemon
from hsdaemon.service.health import SourceHealth
from hsdaemon.service.pacer import Pacer
from hsdaemon.service.recorder import Recorder
from hsdaemon.service.take import Take
from hsdrivers.clock import local_clock
from hsdrivers.driver import Delivery
from hsdrivers.stream import Chunk, Column, Stream, Vitals

log = logging.getLogger(__name__)

MARKS = Stream("hsdaemon.marks", "Markers", 0, (Column("mark"),), "string")


class Session:
    """Everything that the engine is fed, the recorder is given in the same order."""

    def __init__(self, daemon: Daemon, recorder: Recorder) -> None:
        self.daemon, self.recorder, self.config = daemon, recorder, daemon.config
        sources = self.config.source
        people = dict.fromkeys(p for source in sources for p in source.people or [source.person])
        daemon.sources = [SourceHealth(s.driver, s.device.title, s.person) for s in sources]
        for person in people:
            daemon.feed(Seat(person))
        self._router = Router(sources)
        self._pacer = Pacer(people, self.config.rate_hz, local_clock())
        self._media: set[str] = set()
        self._naming = Naming()

    @property
    def seats(self) -> list[str]:
        """List the people. A camera may bring more."""
        return [person for person in self.daemon.engine.people if person != ROOM]

    def keep_time(self, now: float) -> float:
        """Fire the ticks and do the chores that are due, and tell when more will be."""
        for tick in self._pacer.on_timer(now):
            self._tick(tick, local_clock())
        if now >= self.daemon.chores_at:
            self.daemon.skipped_ticks = self._pacer.skipped
            self.daemon.do_chores(now)
        return min(self._pacer.deadline(), self.daemon.chores_at)

    def deliver(self, number: int, delivery: Delivery) -> None:
        """Take what a source has delivered."""
        source, now = self.daemon.sources[number], local_clock()
        match delivery:
            case Chunk(stream, stamps, values, offset_s):
                key = f"{number}/{stream}"
                chunk = Chunk(key, stamps, values, offset_s)
                if key not in self._media:
                    self._append(chunk)
                    person = self.daemon.engine.routes[key].person
                    if tick := self._pacer.on_data(person, stamps.item(-1) + offset_s, now):
                        self._tick(tick, now)
                elif self.recorder.take:
                    self.recorder.take.add_media(chunk)
                source.streams[key].hear(len(stamps), now)
            case Stream():
                key = f"{number}/{delivery.key}"
                route, problems = self._router.route(key, delivery, number)
                self._pacer.add(route.person, now)
                self._open(Opened(delivery, route))
                source.open(key, delivery, problems, now)
            case Vitals():
                source.vitals = delivery
            case _:
                source.condition = delivery

    def absences(self) -> list[str]:
        """Name each source that is not delivering, and why."""
        return [
            f"source {source.title!r} of {source.person} is absent: {reason}"
            for source in self.daemon.sources
            if (reason := source.absence(local_clock()))
        ]

    def start_recording(
        self, naming: Naming, *, force: bool, names: Iterable[PurePath] | None = None
    ) -> Take:
        """Begin a file. Where there is one seat, a participant named here takes it."""
        self.recorder.check_idle()
        if not force and (absences := self.absences()):
            raise CommandError("\n".join([*absences, "nothing is recorded, unless you force it"]))
        people = self.daemon.engine.people
        if naming.participant and len(self.seats) == 1:
            seated = people[self.seats[0]].participant or ""
            if seated.removeprefix("sub-") != naming.participant.removeprefix("sub-"):
                self._seat(Seat(self.seats[0], naming.participant))
        self._naming = naming
        seated_now = [people[seat].participant for seat in self.seats]
        return self.recorder.start(names or naming.paths(seated_now))

    def seat(self, person: str | None, participant: str | None) -> tuple[str, Take | None]:
        """Give a seat to a participant. Also give the recording that this ends.

        Those in other seats must not lose their data, so for them a new file begins at once.
        """
        if person is None and len(self.seats) == 1:
            person = self.seats[0]
        if person not in self.seats:
            raise CommandError(f"say which person's seat it is: {', '.join(self.seats) or 'none'}")
        closed = self.recorder.stop()
        self._seat(Seat(person, participant))
        if self.config.recording.autostart or (closed and len(self.seats) > 1):
            self.start_recording(self._naming._replace(participant=None, run=None), force=True)
        return person, closed

    def mark(self, text: str, person: str, t: float) -> None:
        """Add a marker, as if from a stream of that person's or the room's."""
        if person not in (ROOM, *self.seats):
            raise CommandError(f"there is no {person!r} among {', '.join([*self.seats, ROOM])}")
        key = f"marks/{person}"
        if key not in self.recorder.streams:
            stream = MARKS if person == ROOM else replace(MARKS, name=f"{person}.marks")
            self._open(Opened(stream, self._router.route(key, stream, None, person=person)[0]))
        self._append(Chunk(key, np.array([t]), np.array([[text]], object)))
        if person not in self._pacer.next:
            self._tick(Tick(t, person), t)

    def _seat(self, seat: Seat) -> None:
        self.daemon.feed(seat)
        log.info("%s is now %s", seat.person, seat.participant or "unnamed")

    def _open(self, opened: Opened) -> None:
        if opened.stream.holds_media:
            self._media.add(opened.route.stream)
        self.daemon.feed(opened.route)
        self.recorder.open(opened)

    def _append(self, chunk: Chunk) -> None:
        if take := self.recorder.take:
            take.add_chunk(chunk)
        self.daemon.feed(chunk)

    def _tick(self, tick: Tick, now: float) -> None:
        result = self.daemon.feed(tick, lag_s=now - tick.t)
        if result and (take := self.recorder.take):
            take.add_tick(result)
