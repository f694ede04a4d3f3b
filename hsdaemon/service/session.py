"""What the live daemon does with each delivery and each command, on the engine's thread."""

import logging
import math
from collections.abc import Container, Iterable
from itertools import count
from pathlib import PurePath

import numpy as np

from hsdaemon.channels.perceived import person_of
from hsdaemon.config.file import Config
from hsdaemon.engine.inputs import ROOM, Seat, Tick
from hsdaemon.engine.router import Router
from hsdaemon.errors import CommandError
from hsdaemon.recording.journal import Opened
from hsdaemon.recording.names import Naming
from hsdaemon.service.daemon import Daemon
from hsdaemon.service.health import SourceHealth
from hsdaemon.service.interpreting import Interpreting
from hsdaemon.service.keeper import ProfileKeeper
from hsdaemon.service.own_streams import own_stream
from hsdaemon.service.pacer import Pacer
from hsdaemon.service.recorder import Recorder
from hsdaemon.service.take import Take
from hsdrivers.clock import local_clock
from hsdrivers.driver import Delivery
from hsdrivers.stream import Chunk, Stream, Vitals

log = logging.getLogger(__name__)


class Session:
    """Everything that the engine is fed, the recorder is given in the same order."""

    def __init__(self, daemon: Daemon, recorder: Recorder) -> None:
        self.daemon, self.recorder, self.config = daemon, recorder, daemon.config
        self.keeper = ProfileKeeper(daemon.engine)
        self.interpreting: Interpreting | None = None
        self.numbers: list[int] = []
        """Of the configuration's sources, in its order."""
        self.naming, self.is_name_fixed = Naming(), False
        """Of the last recording. Its name is fixed if its run was not left to the daemon."""
        self._health: dict[int, SourceHealth] = {}
        self._router = Router([])
        self._pacer = Pacer([], self.config.rate_hz, local_clock())
        self._configured: list[str] = []
        self._streams = recorder.streams
        self._media: set[str] = set()
        self._perceived: set[str] = set()
        self._changed_at: dict[str, float] = {}
        """When each seat last changed hands."""
        self.change_sources(self.config, [None] * len(self.config.source))

    @property
    def seats(self) -> list[str]:
        """List the people. A camera may bring more."""
        return [person for person in self.daemon.engine.people if person != ROOM]

    @property
    def participants(self) -> list[str]:
        """List those in the seats who are named."""
        people = self.daemon.engine.people
        return [name for seat in self.seats if (name := people[seat].participant)]

    def change_sources(self, config: Config, kept: list[int | None]) -> None:
        """Go on with another list of sources. Of each that runs already, give the number."""
        self.config = self.daemon.config = self.recorder.config = config
        people = dict.fromkeys(p for s in config.source for p in s.people or [s.person])
        self._remove([number for number in self.numbers if number not in kept], staying=people)
        self._configured = [person for person in people if person != ROOM]
        numbers = count(len(self._router.sources))
        self._router.add([s for s, n in zip(config.source, kept, strict=True) if n is None])
        self.numbers = [next(numbers) if number is None else number for number in kept]
        self._health = {
            number: self._health.get(number) or SourceHealth(s.driver, s.device.title, s.person)
            for number, s in zip(self.numbers, config.source, strict=True)
        }
        self.daemon.sources = list(self._health.values())
        for person in people:
            if person not in self.daemon.engine.people:
                self.daemon.feed(Seat(person))
            self._pacer.add(person, local_clock())
        if take := self.recorder.take:
            take.restate()

    def restore(self, seat: Seat) -> None:
        """Give a seat back to whoever had it before a crash."""
        self.reseat(seat)
        self._pacer.add(seat.person, local_clock())

    def keep_time(self, now: float) -> float:
        """Fire the ticks and do the chores that are due, and tell when more will be."""
        for tick in self._pacer.on_timer(now):
            self._tick(tick, local_clock())
        if now >= self.daemon.chores_at:
            self.daemon.skipped_ticks = self._pacer.skipped
            self.daemon.do_chores(now)
            self.keeper.do_chores(now)
        return min(self._pacer.deadline(), self.daemon.chores_at)

    def deliver(self, number: int, delivery: Delivery) -> None:
        """Take what a source has delivered."""
        source, now = self._health.get(number), local_clock()
        if source is None:  # It was removed, and is slow to stop.
            return
        match delivery:
            case Chunk(stream, stamps, values, offset_s):
                key = self._streams.keys[number, stream]
                if key in self._streams.gone:
                    self.recorder.open(self._streams.opened[key])
                chunk = Chunk(key, stamps, values, offset_s)
                if key not in self._media:
                    person = self.daemon.engine.routes[key].person
                    self._append(self._since_seated(chunk) if key in self._perceived else chunk)
                    if tick := self._pacer.on_data(person, stamps.item(-1) + offset_s, now):
                        self._tick(tick, now)
                elif self.recorder.take:
                    self.recorder.take.add_media(chunk)
                source.streams[key].hear(len(stamps), now)
            case Stream():
                if source.driver == "lsl":  # Only there can one source meet several devices.
                    self._vacate(self._streams.inherit(number, delivery))
                key = self._streams.key_for(number, delivery)
                route, problems = self._router.route(key, delivery, number)
                self._pacer.add(route.person, now)
                self._open(Opened(delivery, route))
                source.open(key, delivery, problems, now)
            case Vitals():
                source.vitals = delivery
            case _:
                source.condition = delivery
                self._streams.lose(number)

    def absences(self) -> list[str]:
        """Name each source that is not delivering, and why."""
        return [
            f"source {source.title!r} of {source.person} is absent: {reason}"
            for source in self.daemon.sources
            if (reason := source.absence(local_clock()))
        ]

    def start_recording(
        self,
        naming: Naming,
        *,
        force: bool,
        names: Iterable[PurePath] | None = None,
        take_over: bool = False,
    ) -> Take:
        """Begin a file. Where there is one seat, a participant named here takes it."""
        if take_over:
            self.recorder.stop()
        self.recorder.check_idle()
        if not force and (absences := self.absences()):
            raise CommandError("\n".join([*absences, "nothing is recorded, unless you force it"]))
        only = self._only_seat()
        if only and naming.participant and not self.is_seated(naming.participant):
            self._seat_alone(only, naming.participant)
        self.naming, self.is_name_fixed = naming, names is not None or naming.run is not None
        return self.recorder.start(names or naming.paths(self.participants))

    def is_seated(self, participant: str) -> bool:
        """Tell whether a participant has a seat."""
        return bool(self.seats_of(participant))

    def seats_of(self, participant: str) -> list[str]:
        """List a participant's seats, with or without ``sub-`` before the name."""
        people, wanted = self.daemon.engine.people, participant.removeprefix("sub-")
        named = {seat: name for seat in self.seats if (name := people[seat].participant)}
        return [seat for seat, name in named.items() if name.removeprefix("sub-") == wanted]

    def seat_of(self, person: str | None) -> str:
        """Give the seat that a command names, or else the only one."""
        if (seat := person or self._only_seat()) not in self.seats:
            raise CommandError(f"say which person's seat it is: {', '.join(self.seats) or 'none'}")
        return seat

    def seat(self, person: str | None, participant: str | None) -> tuple[str, Take | None]:
        """Give a seat to a participant. Also give the recording that this ends.

        Those in other seats must not lose their data, so for them a new file begins at once.
        """
        is_alone = person is None or self.seats == [person]
        person = self.seat_of(person)
        closed = self.recorder.stop()
        if is_alone:
            self._seat_alone(person, participant)
        else:
            self._seat(Seat(person, participant))
        if self.config.recording.autostart or (closed and not is_alone):
            self.start_recording(self.naming._replace(participant=None, run=None), force=True)
        return person, closed

    def mark(self, text: str, person: str, t: float) -> None:
        """Add a marker, as if from a stream of that person's or the room's."""
        if person not in (ROOM, *self.seats):
            raise CommandError(f"there is no {person!r} among {', '.join([*self.seats, ROOM])}")
        key = f"marks/{person}"
        if key not in self._streams.opened:
            stream = own_stream("marks", person)
            self._open(Opened(stream, self._router.route(key, stream, None, person=person)[0]))
        self._append(Chunk(key, np.array([t]), np.array([[text]], object)))
        if person not in self._pacer.next:
            self._tick(Tick(t, person), t)

    def tell(self, person: str, kind: str, t: float, row: list[float]) -> None:
        """Add a self-report, a calibration or a trend, as a row of a stream of that person's."""
        key = f"{kind}/{person}"
        if key not in self._streams.opened:
            stream = own_stream(kind, person)
            self._open(Opened(stream, self._router.route(key, stream, None)[0]))
        self._append(Chunk(key, np.array([t]), np.array([row])))

    def reseat(self, seat: Seat) -> None:
        """Start a seat afresh, with no more than the memory given."""
        self._changed_at[seat.person] = local_clock()
        self.daemon.feed(seat)

    def _only_seat(self) -> str | None:
        """A passer-by whom a camera has seen does not make a second seat, unless named."""
        people = self.daemon.engine.people
        seats = [s for s in self.seats if s in self._configured or people[s].participant]
        return seats[0] if len(seats) == 1 else None

    def _seat_alone(self, only: str, participant: str | None) -> None:
        for seat in self.seats:
            self._seat(Seat(seat, participant if seat == only else None))

    def _seat(self, seat: Seat) -> None:
        self.reseat(self.keeper.with_profile(seat))
        log.info("%s now has %s participant", seat.person, "a named" if seat.participant else "no")

    def _since_seated(self, chunk: Chunk) -> Chunk:
        """Leave out the last participant's rows: a perceiver may be many seconds behind."""
        stream, route = self._streams.opened[chunk.stream]
        began, labels = chunk.stamps + chunk.offset_s, [column.label for column in stream.columns]
        if "since_s" in labels:  # A row of speech tells of a whole utterance.
            began -= np.nan_to_num(chunk.values[:, labels.index("since_s")])
        is_own = began >= self._changed_at.get(route.person, -math.inf)
        return chunk._replace(stamps=chunk.stamps[is_own], values=chunk.values[is_own])

    def _remove(self, numbers: list[int], *, staying: Container[str]) -> None:
        """A seat goes with its last source, unless a named participant has it."""
        engine = self.daemon.engine
        keys = {key for number in numbers for key in self._streams.of_source(number)}
        fed = (key for number in self.numbers for key in self._streams.of_source(number))
        served = {engine.routes[key].person for key in fed if key not in keys}
        empty = [
            seat
            for seat in self.seats
            if not (seat in staying or seat in served or engine.people[seat].participant)
        ]
        keys |= {key for key, route in engine.routes.items() if route.person in empty}
        for key in keys:
            engine.unroute(key)
        for seat in empty:
            engine.unseat(seat)
            self._pacer.next.pop(seat, None)
        self._streams.forget(keys)
        self._router.release({*numbers, *keys})

    def _vacate(self, key: str | None) -> None:
        """Another device gets the last one's channel names, and nothing that they learned."""
        if key:
            self.daemon.feed(self.daemon.engine.routes[key]._replace(signals=()))
            if take := self.recorder.take:
                take.restate()

    def _open(self, opened: Opened) -> None:
        if person_of(opened.stream):
            self._perceived.add(opened.route.stream)
        if opened.stream.holds_media:
            self._media.add(opened.route.stream)
        self.daemon.feed(opened.route)
        self.recorder.open(opened)

    def _append(self, chunk: Chunk) -> None:
        if not len(chunk.stamps):
            return
        if take := self.recorder.take:
            take.add_chunk(chunk)
        self.daemon.feed(chunk)

    def _tick(self, tick: Tick, now: float) -> None:
        interpreting, people = self.interpreting, self.daemon.engine.people
        if interpreting and (answer := interpreting.collect(people[tick.person])):
            self.tell(tick.person, "trend", *answer)
        result = self.daemon.feed(tick, lag_s=now - tick.t)
        if result and (take := self.recorder.take):
            take.add_tick(result)
        if interpreting:
            interpreting.ask(people[tick.person], tick.t)
