"""What all serial and Bluetooth sensors share: stamps, time-outs, vitals and reconnection."""

from abc import abstractmethod
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from threading import Event
from typing import ClassVar, NamedTuple

import numpy as np

from hsdrivers.driver import Delivery, Driver
from hsdrivers.errors import DriverError
from hsdrivers.stamper import Counter, Counts, Floats, Stamper
from hsdrivers.stream import Chunk, Column, Condition, Link, Stream, Vitals

SILENCE_S = 2.0
SLOW_START_S = 3.0
GATHER_S = 0.04
"""Transports let data gather this long, since the cost is per batch and not per sample."""
PATIENCE_S = 0.2
"""The longest that a transport waits without looking at ``stop``."""


@dataclass(frozen=True, eq=False)
class Feed:
    """One stream of a device, and how it is timed."""

    type: str
    columns: tuple[Column, ...]
    rate_hz: float = 0.0
    counter: Counter | None = None
    """Without one, samples are stamped as they arrive."""
    silence_s: float = SILENCE_S
    """A longer pause means that the link is dead."""


class Samples(NamedTuple):
    """An unbroken run in physical units, shape (samples, columns). If empty, a sign of life."""

    feed: Feed
    values: Floats
    counts: Counts = np.empty(0, np.int64)


type Reading = Samples | Vitals | Condition
"""What a parser makes of bytes. A field of ``Vitals`` that is None keeps its last value."""


class Arrival(NamedTuple):
    """What came at one moment. A transport gives an empty one when nothing has for a while."""

    time: float
    readings: Iterable[Reading] = ()


class LinkLostError(DriverError):
    """The device was unplugged, switched off or carried out of range."""


class StoppedError(Exception):
    """Ends a handshake when the driver is told to stop."""


@dataclass(frozen=True, kw_only=True)
class Sensor(Driver):
    """A parser on a transport.

    A link that was working is reopened at once. One that cannot be opened raises, and so is left
    to the caller's back-off.
    """

    model: ClassVar[str]
    first_data_s: ClassVar[float] = 5.0

    @property
    @abstractmethod
    def identity(self) -> str:
        """Tell this unit from others of its model."""

    @abstractmethod
    def connect(self, stop: Event) -> Generator[Arrival | Condition]:
        """Wait for the device, start it and pass on what it sends. Stop it when closed."""

    @property
    def title(self) -> str:
        """Name the model and the unit."""
        return f"{self.model} {self.identity}"

    def delivers(self, stream: Stream) -> bool:
        """Tell whether a recorded stream is this unit's."""
        return (stream.name, stream.source_id) == (self.model, self.identity)

    def read(self, stop: Event) -> Generator[Delivery]:
        """Deliver from one connection after another."""
        while not stop.is_set():
            session = _Session(self)
            try:
                with closing(self.connect(stop)) as connection:
                    yield from session.follow(connection, stop)
            except StoppedError:
                return
            except LinkLostError as error:
                if not session.heard_at:
                    raise
                yield Condition(Link.WAITING, f"{error}; reconnecting")
            if session.vitals != Vitals():
                yield Vitals()


class _Session:
    """One connection. Counters and device clocks mean nothing beyond it."""

    def __init__(self, sensor: Sensor) -> None:
        self.sensor = sensor
        self.heard_at: dict[Feed, float] = {}
        self.stampers: dict[Feed, Stamper] = {}
        self.keys: dict[Feed, str] = {}
        """Of the streams that have been announced."""
        self.vitals = Vitals()
        self.complaint: Condition | None = None

    def follow(self, connection: Iterator[Arrival | Condition], stop: Event) -> Iterator[Delivery]:
        """Deliver until the device falls silent."""
        began = None
        for news in connection:
            if stop.is_set():
                return
            if isinstance(news, Condition):
                yield news
                continue
            now, began = news.time, began or news.time
            for reading in news.readings:
                yield from self._take(reading, now)
            if any(now - heard > feed.silence_s for feed, heard in self.heard_at.items()):
                yield self.complaint or Condition(Link.SILENT, "it has stopped; reconnecting")
                return
            if not self.heard_at and now - began > SLOW_START_S:
                if not self.complaint:
                    self.complaint = Condition(Link.SILENT, "it is connected but sends no samples")
                    yield self.complaint
                if now - began > self.sensor.first_data_s:
                    return

    def _take(self, reading: Reading, now: float) -> Iterator[Delivery]:
        if isinstance(reading, Samples):
            self.heard_at[reading.feed] = now
            if len(reading.values):
                yield from self._stamp(reading, now)
        elif isinstance(reading, Vitals):
            known = {key: value for key, value in reading._asdict().items() if value is not None}
            if (vitals := self.vitals._replace(**known)) != self.vitals:
                self.vitals = vitals
                yield vitals
        else:
            self.complaint = reading
            self.keys.clear()  # Announcing a stream again withdraws the complaint.
            yield reading

    def _stamp(self, samples: Samples, now: float) -> Iterator[Delivery]:
        feed, values, counts = samples
        if feed not in self.keys:
            name, unit = self.sensor.model, self.sensor.identity
            stream = Stream(name, feed.type, feed.rate_hz, feed.columns, source_id=unit)
            self.keys[feed], self.complaint = stream.key, None
            yield stream
        if feed.counter is None:
            yield Chunk(self.keys[feed], np.full(len(values), now), values)
            return
        if feed not in self.stampers:
            self.stampers[feed] = Stamper(feed.counter)
        for stamps, ready in self.stampers[feed].stamp(counts, values, now):
            yield Chunk(self.keys[feed], stamps, ready)
