"""Muse 2 and Muse S, before Athena. All is big-endian."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from bleak.uuids import normalize_uuid_16
from numpy.typing import NDArray

from hsdrivers.ble_sensor import Connection, MultiSensor
from hsdrivers.errors import DriverError
from hsdrivers.framer import whole_numbers
from hsdrivers.sensor import Feed, Reading, Samples
from hsdrivers.stamper import Counter, Floats
from hsdrivers.stream import Column, Vitals

SERVICE = normalize_uuid_16(0xFE8D)
PACKET_BYTES = 20
MOST_PENDING = 4
"""A set of packets still incomplete when this many newer ones have begun has lost a part."""

type Octets = NDArray[np.uint8]
"""The 18 bytes after the counter, for each characteristic of a set."""


def characteristic(number: int) -> str:
    """Give the UUID of one of the headband's characteristics."""
    return f"273e{number:04x}-4c4d-454d-96be-f03bac821358"


CONTROL, TELEMETRY, ATHENA = map(characteristic, (0x01, 0x0B, 0x13))


def command(text: str) -> bytes:
    """Frame a command."""
    return bytes([len(text) + 1]) + text.encode() + b"\n"


def eeg_uv(octets: Octets) -> Floats:
    """Give twelve samples, from 12 bits each."""
    pairs = whole_numbers(octets, 3, order=">", signed=False)
    counts = (pairs[:, :, None] >> _HALVES & 0xFFF).reshape(len(octets), 12)
    microvolts: Floats = (counts.T - 2048) * 0.48828125
    return microvolts


def ppg_counts(octets: Octets) -> Floats:
    """Give six samples."""
    return whole_numbers(octets, 3, order=">", signed=False).T.astype(np.float64)


def acc_g(octets: Octets) -> Floats:
    """Give three samples of x, y and z."""
    return octets.view(">i2").reshape(3, 3).astype(np.float64) * 0.0000610352


def battery_pct(telemetry: bytes) -> float:
    """Read the charge."""
    return int.from_bytes(telemetry[2:4]) / 512


class Layout(NamedTuple):
    """One kind of signal."""

    numbers: tuple[int, ...]
    """Of its characteristics."""
    columns: tuple[Column, ...]
    rate_hz: int
    per_packet: int
    decode: Callable[[Octets], Floats]


_HALVES = np.array([12, 0])
_EEG = tuple(Column(site, "uV") for site in ("TP9", "AF7", "AF8", "TP10"))
_PPG = tuple(Column(label) for label in ("ambient", "PPG_infrared", "PPG_red"))
_ACC = tuple(Column(f"ACC_{axis}", "g") for axis in "XYZ")
LAYOUTS = {
    "eeg": Layout((0x03, 0x04, 0x05, 0x06), _EEG, 256, 12, eeg_uv),
    "ppg": Layout((0x0F, 0x10, 0x11), _PPG, 64, 6, ppg_counts),
    "acc": Layout((0x0A,), _ACC, 52, 3, acc_g),
}


class _Joiner:
    """Joins the packets that bear one counter. A column whose packet is lost is NaN."""

    def __init__(self, kind: str) -> None:
        self.layout = layout = LAYOUTS[kind]
        # The accelerometer keeps its own time, less well than a crystal.
        drift = 0.05 if kind == "acc" else 0.01
        counter = Counter(1 / layout.rate_hz, layout.per_packet << 16, drift=drift)
        self.feed = Feed(kind.upper(), layout.columns, layout.rate_hz, counter)
        self.pending: dict[int, dict[int, bytes]] = {}
        self.within = np.arange(layout.per_packet)

    def add(self, place: int, data: bytes) -> Iterator[Samples]:
        pending, number = self.pending, int.from_bytes(data[:2])
        parts = pending.setdefault(number, {})
        parts[place] = data[2:]
        is_whole = len(parts) == len(self.layout.numbers)
        while (is_whole and number in pending) or len(pending) > MOST_PENDING:
            yield self._join(next(iter(pending)))

    def _join(self, number: int) -> Samples:
        parts, places = self.pending.pop(number), range(len(self.layout.numbers))
        joined = b"".join(parts.get(place, bytes(PACKET_BYTES - 2)) for place in places)
        values = self.layout.decode(np.frombuffer(joined, np.uint8).reshape(len(places), -1))
        if len(parts) < len(places):
            values[:, [place for place in places if place not in parts]] = np.nan
        return Samples(self.feed, values, number * self.layout.per_packet + self.within)


class MuseParser:
    """Gives a stream for each kind, and the battery."""

    def __init__(self, kinds: list[str]) -> None:
        self.places = {
            characteristic(number): (joiner, place)
            for joiner in map(_Joiner, kinds)
            for place, number in enumerate(joiner.layout.numbers)
        }

    def parse(self, characteristic: str, data: bytes) -> Iterator[Reading]:
        """Take the next notification."""
        if len(data) != PACKET_BYTES:
            return
        if characteristic in self.places:
            joiner, place = self.places[characteristic]
            yield from joiner.add(place, data)
        elif characteristic == TELEMETRY:
            yield Vitals(battery_pct=float(min(round(battery_pct(data)), 100)))


@dataclass(frozen=True, kw_only=True)
class Muse(MultiSensor):
    """By default EEG, pulse and acceleration."""

    model: ClassVar[str] = "Muse"
    services: ClassVar[tuple[str, ...]] = (SERVICE,)
    offers: ClassVar[tuple[str, ...]] = tuple(LAYOUTS)
    gather_s: ClassVar[float] = 0.08  # It sends 140 packets a second, and none of them is urgent.

    def start(self, connection: Connection) -> MuseParser:
        """Subscribe, choose a preset and start."""
        if connection.has(ATHENA):
            raise DriverError("a Muse S Athena is not supported; send it over LSL with OpenMuse")
        offered = [k for k, of in LAYOUTS.items() if connection.has(characteristic(of.numbers[0]))]
        if not (offered and connection.has(CONTROL)):
            raise DriverError("the device is no Muse; check its address")
        if missing := [kind for kind in self.streams if kind not in offered]:
            raise DriverError(f"this Muse has no {missing[0]}; it has {', '.join(offered)}")
        kinds = list(self.streams) or offered
        parser = MuseParser(kinds)
        for uuid in filter(connection.has, (CONTROL, TELEMETRY, *parser.places)):
            connection.subscribe(uuid)
        connection.farewells.append((CONTROL, command("h"), False))
        for text in ("h", "p50" if "ppg" in kinds else "p21", "s", "d"):
            connection.write(CONTROL, command(text), response=False)
        return parser

    def tend(self, connection: Connection) -> Vitals:
        """Keep the headband awake."""
        connection.write(CONTROL, command("k"), response=False)
        return Vitals()
