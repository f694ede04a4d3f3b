"""The standard Bluetooth heart-rate service, as nearly every chest strap has it."""

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from bleak.uuids import normalize_uuid_16

from hsdrivers.ble_sensor import BleSensor, Connection
from hsdrivers.errors import DriverError
from hsdrivers.sensor import Feed, Reading, Samples
from hsdrivers.stream import Column, Condition, Link, Vitals

SERVICE = normalize_uuid_16(0x180D)
MEASUREMENT = normalize_uuid_16(0x2A37)
INTERVALS = (Column("RR", "ms"),)
MOST_BARE_PACKETS = 10
"""A heart that beats gives an interval in fewer packets than this."""


class Measurement(NamedTuple):
    """One notification. None is what the device does not tell."""

    bpm: int
    has_contact: bool | None
    energy_kj: int | None
    intervals_ms: list[float]

    @classmethod
    def decode(cls, data: bytes) -> Measurement | None:
        """Read a notification, unless it is cut short."""
        flags = data[0] if data else 0
        layout = struct.Struct("<x" + "BH"[flags & 1] + "H" * bool(flags & 8))
        if len(data) < layout.size:
            return None
        bpm, *energy = layout.unpack_from(data)
        count = (len(data) - layout.size) // 2 if flags & 16 else 0
        return cls(
            bpm,
            bool(flags & 2) if flags & 4 else None,
            energy[0] if energy else None,
            [raw * 1000 / 1024 for raw in struct.unpack_from(f"<{count}H", data, layout.size)],
        )


class HeartRateParser:
    """Gives the intervals. Only a device that has sent none gives its smoothed rate instead."""

    def __init__(self) -> None:
        self.feed = Feed("RR", INTERVALS, silence_s=5.0)
        self.rate_feed = Feed("HR", (Column("HR", "bpm"),), silence_s=math.inf)
        self.has_intervals = False
        self.bare_packets = self.blank_packets = 0

    def parse(self, characteristic: str, data: bytes) -> Iterator[Reading]:
        """Take the next notification."""
        if (measured := Measurement.decode(data)) is None:
            return
        yield Vitals(has_contact=measured.has_contact)
        is_worn = measured.has_contact is not False
        intervals_ms = [ms for ms in measured.intervals_ms if ms and is_worn]
        yield Samples(self.feed, np.array(intervals_ms).reshape(-1, 1))
        self.has_intervals |= bool(intervals_ms)
        has_rate = bool(measured.bpm and is_worn)
        self.bare_packets += has_rate
        if has_rate and not self.has_intervals and self.bare_packets >= MOST_BARE_PACKETS:
            yield Samples(self.rate_feed, np.array([[float(measured.bpm)]]))
        is_blank = not (intervals_ms or (has_rate and not self.has_intervals))
        self.blank_packets = self.blank_packets + 1 if is_blank else 0
        if self.blank_packets == MOST_BARE_PACKETS:
            yield Condition(Link.FAILED, "it finds no heartbeat; moisten the strap and tighten it")


def start_heart_rate(connection: Connection) -> HeartRateParser:
    """Subscribe, which is all that it takes."""
    if not connection.has(MEASUREMENT):
        raise DriverError("the device has no heart-rate service; check its address")
    connection.subscribe(MEASUREMENT)
    return HeartRateParser()


@dataclass(frozen=True, kw_only=True)
class HeartRate(BleSensor):
    """Beat-to-beat intervals, stamped as they arrive. The engine chains them into beats."""

    model: ClassVar[str] = "Strap"
    services: ClassVar[tuple[str, ...]] = (SERVICE,)
    first_data_s: ClassVar[float] = 10.0

    def start(self, connection: Connection) -> HeartRateParser:
        """Subscribe."""
        return start_heart_rate(connection)
