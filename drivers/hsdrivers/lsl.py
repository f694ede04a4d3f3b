"""Lab Streaming Layer: any stream that another program publishes."""

import json
import logging
import math
import time
from collections.abc import Container, Generator, Iterator
from dataclasses import dataclass
from threading import Event
from weakref import WeakSet

import pylsl

from hsdrivers.clock import local_clock
from hsdrivers.driver import Delivery, Driver
from hsdrivers.lsl_inlet import SETTLING_S, Inlet, InletLostError, listing
from hsdrivers.stream import Condition, Link, Stream

log = logging.getLogger(__name__)

LOOK_EVERY_S = 0.25
UNSEEN_SILENCE_S = 3.0
LONGEST_SILENCE_S = 20.0
RETRY_S = 6.0
"""Discovery forgets an outlet in 5 s, so one that it still lists after this has not gone."""
FAST_HZ = 1000
GATHER_S = 0.02
"""A fast sender may push every millisecond, and waking for each costs more than all the rest."""
CROWD, CROWD_GATHER_S = 8, 0.1
"""From this many sources on, every stream gathers. LSL drops what waits when its sender quits."""
WAKING_S = 0.003

_readers = WeakSet["_Reader"]()


@dataclass(frozen=True)
class Lsl(Driver):
    """The streams of one device: those that match every setting given."""

    stream: str | None = None
    """The stream's name."""
    type: str | None = None
    source_id: str | None = None
    host: str | None = None
    tick_hz: float = 0.0
    """If samples are needed only at multiples of this rate, fast streams gather in between."""

    def __post_init__(self) -> None:
        if not (self.stream or self.type or self.source_id):
            raise ValueError('say which stream to read, such as stream = "OpenSignals"')

    @property
    def title(self) -> str:
        """Name the stream by what was asked for."""
        return " ".join(filter(None, (self.stream, self.type, self.source_id, self.host)))

    def delivers(self, stream: Stream) -> bool:
        """Tell whether a stream matches the settings."""
        if stream.is_output and not (self.stream or self.source_id):
            return False
        wanted = self.stream, self.type, self.source_id, self.host
        found = stream.name, stream.type, stream.source_id, stream.host
        return all(want in (None, have) for want, have in zip(wanted, found, strict=True))

    def read(self, stop: Event) -> Generator[Delivery]:
        """Follow the matching streams as they come, vanish and come back."""
        reader = _Reader(self)
        listing()
        next_look = local_clock() + SETTLING_S
        try:
            while not stop.is_set():
                if local_clock() >= next_look:
                    yield from reader.look()
                    next_look = local_clock() + LOOK_EVERY_S
                if reader.inlets:
                    yield from reader.pull()
                else:
                    stop.wait(max(next_look - local_clock(), 0.0))
        finally:
            for inlet in reader.inlets.values():
                inlet.close()


class _Reader:
    def __init__(self, settings: Lsl) -> None:
        _readers.add(self)
        self.settings = settings
        self.inlets: dict[str, Inlet] = {}
        """By the outlet's unique id, the fastest first."""
        self.dead: dict[str, float] = {}
        """Outlets that are lost or replaced but still listed, and when to try each again."""
        self.missing: dict[str, float] = {}
        """Inlets that are silent and no longer listed, and since when."""
        self.rivals: set[tuple[str, str, str]] = set()
        """Other devices that matched while ours was there. They never take its place."""

    def look(self) -> Iterator[Delivery]:
        """Open what has appeared and close what has gone."""
        everything = listing()
        now = local_clock()
        self.dead = {uid: due for uid, due in self.dead.items() if uid in everything and due > now}
        streams = {uid: stream for uid, (_, stream) in everything.items() if uid not in self.dead}
        found = {uid: stream for uid, stream in streams.items() if self.settings.delivers(stream)}
        yield from self._review(
            everything.keys(), has_others=not found.keys() <= self.inlets.keys()
        )
        new = self._without_rivals({uid: s for uid, s in found.items() if uid not in self.inlets})
        for uid in new:
            yield from self._open(uid, everything[uid][0])
        if self.inlets.keys() <= self.missing.keys():
            yield _why_not(
                self.settings, found=list(found.values()), visible=list(streams.values())
            )

    def pull(self) -> Iterator[Delivery]:
        """Wait on the fastest stream, and take what the others have by then."""
        timeout_s = LOOK_EVERY_S if len(self.inlets) == 1 else 0.02
        least, timeout_s = self._gather() or (1, timeout_s)
        for uid, inlet in list(self.inlets.items()):
            try:
                yield from inlet.pull(timeout_s, least)
            except InletLostError:
                self.inlets.pop(uid).close()
                self.dead[uid] = local_clock() + RETRY_S
            least, timeout_s = 1, 0.0

    def _gather(self) -> tuple[int, float] | None:
        """Sleep while no sample is needed. Then tell how many to wait for, and for how long."""
        fastest, tick_hz = next(iter(self.inlets.values())), self.settings.tick_hz
        rate_hz = fastest.stream.rate_hz
        most_s = CROWD_GATHER_S if len(_readers) >= CROWD else GATHER_S * (rate_hz >= FAST_HZ)
        if not (tick_hz and most_s and fastest.stream.is_regular):
            return None
        tick = (math.floor(fastest.newest * tick_hz) + 1) / tick_hz
        if (left_s := tick - WAKING_S - local_clock()) <= 0:
            return None
        time.sleep(min(left_s, most_s))
        if left_s > most_s:
            return None
        # Slightly too few, since one too many would hold the tick back for a whole chunk.
        return max(int(0.98 * (tick - fastest.newest) * rate_hz), 1), min(GATHER_S, 0.25 / tick_hz)

    def _review(self, listed: Container[str], *, has_others: bool) -> Iterator[Stream]:
        """Sit out a fault of the network, since the sender keeps samples only for an open inlet."""
        now, before, self.missing = local_clock(), self.missing, {}
        for uid, inlet in list(self.inlets.items()):
            if uid not in listed and inlet.silence_s() > UNSEEN_SILENCE_S:
                self.missing[uid] = before.get(uid, now)
                if has_others or now - self.missing[uid] > LONGEST_SILENCE_S:
                    self.inlets.pop(uid).close()
            elif uid in before:
                yield inlet.stream
            elif inlet.stream.is_regular and inlet.silence_s() > LONGEST_SILENCE_S:
                self.inlets.pop(uid).close()

    def _without_rivals(self, new: dict[str, Stream]) -> list[str]:
        live = [inlet.stream for inlet in self.inlets.values() if inlet.silence_s() < 0.5]
        self.rivals |= {_identity(s) for s in new.values() if any(_clash(s, o) for o in live)}
        self.rivals -= {_identity(inlet.stream) for inlet in self.inlets.values()}
        new = {uid: stream for uid, stream in new.items() if _identity(stream) not in self.rivals}
        return [
            uid
            for uid, stream in new.items()
            if not any(_clash(stream, other) for other in new.values() if other is not stream)
            and all(self._yields(inlet, stream) for inlet in self.inlets.values())
        ]

    @staticmethod
    def _yields(inlet: Inlet, stream: Stream) -> bool:
        """Let a restarted sender replace its own hung outlet."""
        is_restart = _identity(stream) == _identity(inlet.stream) and inlet.silence_s() > 1
        return is_restart or not _clash(stream, inlet.stream)

    def _open(self, uid: str, info: pylsl.StreamInfo) -> Iterator[Delivery]:
        try:
            inlet = Inlet(info)
        except InletLostError:
            self.dead[uid] = local_clock() + RETRY_S
            return
        for old, other in list(self.inlets.items()):
            if _clash(other.stream, inlet.stream):
                self.inlets.pop(old).close()
            elif other.stream.key == inlet.stream.key and _form(other) != _form(inlet):
                log.warning(
                    "a %r stream gives way to a namesake of another form", other.stream.type
                )
                self.inlets.pop(old).close()
                self.dead[old] = math.inf
        self.inlets[uid] = inlet
        self.inlets = dict(sorted(self.inlets.items(), key=lambda item: -item[1].stream.rate_hz))
        yield inlet.stream


def _identity(stream: Stream) -> tuple[str, str, str]:
    return stream.host, stream.source_id, stream.type


def _form(inlet: Inlet) -> tuple[int, str]:
    """Streams with one key are delivered as one, so their samples must look alike."""
    return len(inlet.stream.columns), inlet.stream.format


def _clash(one: Stream, other: Stream) -> bool:
    """Tell whether two streams come from different devices.

    An experiment often opens a new marker stream and leaves the old one standing.
    """
    return one.host != other.host or (one.key == other.key and not one.holds_markers)


def _why_not(settings: Lsl, *, found: list[Stream], visible: list[Stream]) -> Condition:
    for field in ("type", "source_id", "host"):
        values = sorted({getattr(stream, field) for stream in found})
        if len(values) > 1 and len(values) >= len({_identity(stream) for stream in found}):
            lines = " or ".join(f"{field} = {json.dumps(value)}" for value in values)
            return Condition(Link.FAILED, f"several streams match; add {lines} to this [[source]]")
    if len(found) > 1:
        return Condition(Link.FAILED, "several streams match; give them different names")
    if found:
        line = f"source_id = {json.dumps(found[0].source_id)}"
        return Condition(
            Link.WAITING, f"only a stream that is another device's or will not open matches: {line}"
        )
    names = ", ".join(sorted({repr(stream.name) for stream in visible})[:10]) or "none"
    return Condition(Link.WAITING, f"no LSL stream matches {settings.title!r}; visible: {names}")
