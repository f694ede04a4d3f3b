"""The Bluetooth Low Energy transport."""

import asyncio
import re
from abc import abstractmethod
from collections import deque
from collections.abc import Coroutine, Generator, Iterator, Mapping
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import dataclass, replace
from threading import Event
from time import sleep
from typing import Any, ClassVar, NamedTuple, Protocol, Self

from bleak import BleakClient
from bleak.uuids import normalize_uuid_16

from hsdrivers.clock import local_clock
from hsdrivers.errors import DriverError
from hsdrivers.radio import CALL_S, FAULTS, Radio, Wanted
from hsdrivers.sensor import (
    GATHER_S,
    PATIENCE_S,
    Arrival,
    LinkLostError,
    Reading,
    Sensor,
    StoppedError,
)
from hsdrivers.stream import Condition, Link, Vitals

BATTERY_LEVEL = normalize_uuid_16(0x2A19)
TEND_EVERY_S = 20.0
MOST_WAITING = 4096
"""Older packets are dropped, which shows as a gap."""
PARTING_S = 0.4
"""For each of stopping the device and leaving it, so that the daemon still exits promptly."""

# macOS hides a device's address behind a UUID.
_ADDRESS = re.compile(r"([0-9A-F]{2}:){5}[0-9A-F]{2}|[0-9A-F-]{36}", re.IGNORECASE)


class Packet(NamedTuple):
    """One notification."""

    time: float
    characteristic: str
    data: bytes


class PacketParser(Protocol):
    """Notifications to samples, with no clock and no I/O. It never raises."""

    def parse(self, characteristic: str, data: bytes) -> Iterator[Reading]:
        """Take the next notification."""


class Connection:
    """A connected device, for use from the sensor's own thread. Every call has a time limit."""

    def __init__(self, radio: Radio, client: BleakClient, lost: Event, stop: Event) -> None:
        self._radio, self._client, self._lost, self._stop = radio, client, lost, stop
        self._packets = deque[Packet](maxlen=MOST_WAITING)
        self._has_news = Event()
        self._offered = {entry.uuid for entry in client.services.characteristics.values()}
        self.farewells: list[tuple[str, bytes, bool]] = []
        """Writes that stop the device, made on leaving it."""

    def has(self, characteristic: str) -> bool:
        """Tell whether the device offers a characteristic."""
        return characteristic in self._offered

    def read(self, characteristic: str) -> bytes:
        """Read a value."""
        return bytes(self._call(self._client.read_gatt_char(characteristic)))

    def write(self, characteristic: str, data: bytes, *, response: bool) -> None:
        """Write a value."""
        self._call(self._client.write_gatt_char(characteristic, data, response))

    def subscribe(self, characteristic: str) -> None:
        """Have a characteristic's notifications kept for ``take``."""

        def keep(_: object, data: bytearray) -> None:
            self._packets.append(Packet(local_clock(), characteristic, bytes(data)))
            if not self._has_news.is_set():
                self._has_news.set()

        self._call(self._client.start_notify(characteristic, keep))

    def take(self) -> list[Packet]:
        """Give the notifications that have come, waiting a moment for the first."""
        if not self._packets:
            self._check()
            self._has_news.clear()
            if not self._packets:
                self._has_news.wait(PATIENCE_S)
        return [self._packets.popleft() for _ in range(len(self._packets))]

    def expect(self, characteristic: str) -> bytes:
        """Take the next notification of one characteristic, and leave the others."""
        deadline = local_clock() + CALL_S
        while local_clock() < deadline:
            for packet in self._packets.copy():
                if packet.characteristic == characteristic:
                    self._packets.remove(packet)
                    return packet.data
            self._check()
            sleep(GATHER_S)
        raise LinkLostError("the device does not answer")

    def close(self) -> None:
        """Stop the device and disconnect, as far as it is still there."""

        async def part() -> None:
            with suppress(*FAULTS):
                async with asyncio.timeout(PARTING_S if self._stop.is_set() else CALL_S / 2):
                    for farewell in [] if self._lost.is_set() else self.farewells:
                        await self._client.write_gatt_char(*farewell)
            with suppress(*FAULTS):
                async with asyncio.timeout(PARTING_S if self._stop.is_set() else CALL_S):
                    await self._client.disconnect()

        self._radio.submit(part()).result()

    def _check(self) -> None:
        if self._stop.is_set():
            raise StoppedError
        if self._lost.is_set():
            raise LinkLostError("the device is switched off or out of range")

    def _call[T](self, work: Coroutine[Any, Any, T]) -> T:
        future = self._radio.submit(asyncio.wait_for(work, CALL_S))
        try:
            while not wait([future], PATIENCE_S).done:
                self._check()
            return future.result()
        except FAULTS as error:
            if re.search("authenticat|encrypt|not ?paired", str(error), re.IGNORECASE):
                command = f"bluetoothctl pair {self._client.address}"
                raise DriverError(f"the device wants to be paired; run `{command}`") from None
            raise LinkLostError(f"the link fails ({str(error) or 'no answer'})") from None
        finally:
            future.cancel()


@dataclass(frozen=True, kw_only=True)
class BleSensor(Sensor):
    """One particular device. There is no way to ask for whichever is nearest."""

    services: ClassVar[tuple[str, ...]]
    """It has at least one of these."""
    gather_s: ClassVar[float] = GATHER_S

    address: str | None = None
    name: str | None = None
    """Its whole advertised name, for a device whose address changes."""

    def __post_init__(self) -> None:
        if bool(self.address) == bool(self.name):
            raise ValueError(
                "give the device's address, or else its name; `hsdaemon scan` has both"
            )
        if self.address and not _ADDRESS.fullmatch(self.address):
            raise ValueError(f"address should look like A0:9E:1A:12:34:56, not {self.address!r}")

    @property
    def identity(self) -> str:
        """Give the address, or else the name."""
        return self.name or str(self.address).upper()

    @abstractmethod
    def start(self, connection: Connection) -> PacketParser:
        """Subscribe, start the device and leave the farewells that will stop it."""

    def tend(self, connection: Connection) -> Vitals:
        """Do what is due a few times a minute. By default, read the battery."""
        level = b""
        with suppress(DriverError):  # Some devices tell it only when paired, and work all the same.
            level = connection.read(BATTERY_LEVEL) if connection.has(BATTERY_LEVEL) else b""
        return Vitals(battery_pct=float(level[0]) if level else None)

    def connect(self, stop: Event) -> Generator[Arrival | Condition]:
        """Wait for the device to advertise, and listen to it."""
        with Radio.shared() as radio:
            if (connection := (yield from self._reach(radio, stop))) is None:
                return
            try:
                parser, tend_at = self.start(connection), 0.0
                while True:
                    if local_clock() > tend_at:
                        tend_at = local_clock() + TEND_EVERY_S
                        vitals = self.tend(connection)
                        yield Arrival(tend_at - TEND_EVERY_S, [vitals])
                    packets = connection.take()
                    for time, characteristic, data in packets:
                        if readings := list(parser.parse(characteristic, data)):
                            yield Arrival(time, readings)
                    yield Arrival(packets[-1].time if packets else local_clock())
                    sleep(self.gather_s)
            finally:
                connection.close()

    def _reach(self, radio: Radio, stop: Event) -> Generator[Condition, None, Connection | None]:
        lost = Event()
        attempt = radio.submit(radio.connect(Wanted(self.identity, self.services), lost.set))
        tell_at = local_clock() + 1
        try:
            while not wait([attempt], PATIENCE_S).done:
                if stop.is_set() and attempt.cancel():
                    return None
                if local_clock() > tell_at:
                    tell_at = float("inf")
                    hint = "is it worn or switched on, and not connected to a phone?"
                    yield Condition(Link.WAITING, f"looking for {self.identity}; {hint}")
            return Connection(radio, attempt.result(), lost, stop)
        except FAULTS as error:
            raise DriverError(f"cannot connect ({str(error) or 'no answer'})") from None
        finally:
            attempt.cancel()


@dataclass(frozen=True, kw_only=True)
class MultiSensor(BleSensor):
    """A device with a stream for each of several kinds of signal."""

    offers: ClassVar[tuple[str, ...]]

    streams: tuple[str, ...] = ()
    """The kinds to read, in place of the usual ones."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for kind in self.streams:
            if kind not in self.offers:
                raise ValueError(f"{self.model} has no {kind!r}; it has {', '.join(self.offers)}")

    def wired(self, kinds: Mapping[int | str, str]) -> Self:
        """Read only the stream that the declared signals are in."""
        declared = tuple(set(kinds.values()))
        if len(declared) > 1:
            raise ValueError(f"to choose several kinds, write streams = {sorted(declared)} instead")
        return replace(self, streams=declared) if declared else self
