"""Polar H10 (ECG, acceleration) and Verity Sense (pulse, acceleration, pulse intervals)."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hsdrivers import heart_rate, pmd
from hsdrivers.ble_sensor import Connection, MultiSensor, PacketParser
from hsdrivers.errors import DriverError
from hsdrivers.pmd import Frame, Reply, Setting
from hsdrivers.sensor import Feed, Reading, Samples
from hsdrivers.stamper import Counter
from hsdrivers.stream import Column, Vitals

log = logging.getLogger(__name__)

COLUMNS = {
    "ecg": (Column("ECG", "uV"),),
    "ppg": (*[Column(f"PPG_{number}") for number in (1, 2, 3)], Column("ambient")),
    "acc": tuple(Column(f"ACC_{axis}", "mg") for axis in "XYZ"),
}
ECG_HZ, PPG_HZ = 130, 55
_WRAP_NS = 1 << 62
_REFUSALS = {
    10: "the Bluetooth adapter's packets are too small for it; use one for Bluetooth 4.2 or later",
    12: "it is busy; is it recording, or in SDK mode?",
    13: "it is on its charger",
}


class Waveform:
    """One regularly sampled measurement. A frame tells only the time of its last sample."""

    def __init__(self, kind: str, rate_hz: float, factor: float = 1.0) -> None:
        self.nominal_ns = self.period_ns = 1e9 / rate_hz
        counter = Counter(1e-9, _WRAP_NS, round(self.nominal_ns))
        self.feed = Feed(kind.upper(), COLUMNS[kind], rate_hz, counter, silence_s=5.0)
        self.factor = factor
        self.last_ns = -_WRAP_NS

    def read(self, frame: Frame) -> Iterator[Reading]:
        """Spread the samples since the last frame, unless one was lost in between."""
        count, time_ns = len(frame.samples), frame.time_ns % _WRAP_NS
        if abs((period_ns := (time_ns - self.last_ns) / count) / self.nominal_ns - 1) < 0.1:
            self.period_ns = period_ns
        self.last_ns = time_ns
        scale = self.factor if frame.frame_type & pmd.COMPRESSED else 1.0
        if (frame.type, frame.frame_type) == (pmd.TYPES["acc"], pmd.COMPRESSED):
            scale *= 1000  # This type alone is in g.
        before_ns = (np.arange(1 - count, 1) * self.period_ns).astype(np.int64)
        yield Samples(self.feed, frame.samples.astype(np.float64) * scale, time_ns + before_ns)


class PulseIntervals:
    """Verity Sense's intervals, which come about every five seconds."""

    feed = Feed("RR", heart_rate.INTERVALS, silence_s=15.0)

    def read(self, frame: Frame) -> Iterator[Reading]:
        """Leave out the intervals that movement has spoilt."""
        _, intervals_ms, _, flags = frame.samples.T
        if flags[-1] & 4:
            yield Vitals(has_contact=bool(flags[-1] & 2))
        yield Samples(self.feed, intervals_ms[flags & 1 == 0, None].astype(np.float64))


class PolarParser:
    """Sorts the frames of all started measurements, which share one characteristic."""

    def __init__(self, started: dict[str, Waveform | PulseIntervals]) -> None:
        self.started = {pmd.TYPES[kind]: measurement for kind, measurement in started.items()}
        self.unread = 0

    def parse(self, characteristic: str, data: bytes) -> Iterator[Reading]:
        """Take the next notification. A frame that cannot be read leaves a hole."""
        if characteristic != pmd.DATA:
            return
        if (frame := Frame.decode(data)) is None:
            self.unread += 1
            if self.unread == 1:
                log.warning(
                    "skipping a Polar frame that begins %s, and any like it", data[:10].hex()
                )
        elif frame.type in self.started:
            yield from self.started[frame.type].read(frame)


@dataclass(frozen=True, kw_only=True)
class Polar(MultiSensor):
    """By default all that the device offers but intervals, which the waveform gives better."""

    model: ClassVar[str] = "Polar"
    services: ClassVar[tuple[str, ...]] = (pmd.SERVICE, heart_rate.SERVICE)
    offers: ClassVar[tuple[str, ...]] = tuple(pmd.TYPES)
    first_data_s: ClassVar[float] = 35.0

    acc_rate_hz: int = 50
    """The nearest that the device offers is taken."""

    def start(self, connection: Connection) -> PacketParser:
        """Start each measurement. Old firmware has only the standard service."""
        has_pmd = connection.has(pmd.CONTROL) and connection.has(pmd.DATA)
        offered = pmd.offered_kinds(connection.read(pmd.CONTROL)) if has_pmd else []
        if not (offered or self.streams) or (self.streams == ("rr",) and "rr" not in offered):
            return heart_rate.start_heart_rate(connection)
        if missing := [kind for kind in self.streams if kind not in offered]:
            raise DriverError(
                f"this Polar has no {missing[0]}; it has {', '.join(offered) or 'rr'}"
            )
        connection.subscribe(pmd.CONTROL)
        connection.subscribe(pmd.DATA)
        kinds = self.streams or [kind for kind in offered if kind != "rr"] or offered
        return PolarParser({kind: self._begin(connection, kind) for kind in dict.fromkeys(kinds)})

    def _begin(self, connection: Connection, kind: str) -> Waveform | PulseIntervals:
        offers = {} if kind == "rr" else _command(connection, pmd.ASK, kind)[1]
        chosen = {setting: max(values) for setting, values in offers.items()}
        chosen.pop(Setting.FACTOR, None)
        rate_hz: float = {"ecg": ECG_HZ, "ppg": PPG_HZ}.get(kind, self.acc_rate_hz)
        if rates := offers.get(Setting.RATE):
            chosen[Setting.RATE] = min(rates, key=lambda offer: abs(offer - rate_hz))
            # Some firmware offers its pulse at 135 Hz, and sends it at 55 all the same.
            rate_hz = rate_hz if kind == "ppg" else chosen[Setting.RATE]
        connection.farewells.append((pmd.CONTROL, bytes([pmd.STOP, pmd.TYPES[kind]]), True))
        status, granted = _command(connection, pmd.START, kind, pmd.encode_settings(chosen))
        if status == pmd.ALREADY:  # Left running, with settings and a factor that we do not know.
            _command(connection, pmd.STOP, kind)
            _, granted = _command(connection, pmd.START, kind, pmd.encode_settings(chosen))
        factor = granted.get(Setting.FACTOR, (1.0,))[0]
        return PulseIntervals() if kind == "rr" else Waveform(kind, rate_hz, factor)


def _command(
    connection: Connection, operation: int, kind: str, parameters: bytes = b""
) -> tuple[int, dict[Setting, tuple[float, ...]]]:
    """Send a command, and give the status and the settings of its whole reply."""
    connection.write(pmd.CONTROL, bytes([operation, pmd.TYPES[kind]]) + parameters, response=True)
    answer = b""
    while True:
        reply = Reply.decode(connection.expect(pmd.CONTROL))
        if reply is None or (reply.operation, reply.type) != (operation, pmd.TYPES[kind]):
            continue
        if reply.status not in (pmd.OK, pmd.ALREADY):
            reason = _REFUSALS.get(reply.status, f"status {reply.status}")
            raise DriverError(f"the Polar will not measure {kind}: {reason}")
        answer += reply.parameters
        if not reply.has_more:
            return reply.status, pmd.decode_settings(answer)
