"""The serial transport, and boards whose inputs can carry any signal."""

from abc import abstractmethod
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from threading import Event
from time import sleep
from typing import ClassVar, Protocol, Self

from hsdrivers.clock import local_clock
from hsdrivers.sensor import GATHER_S, PATIENCE_S, Arrival, LinkLostError, Reading, Sensor
from hsdrivers.serial_port import Port, locate, why_absent
from hsdrivers.stream import Column, Condition, Link

FASTEST_BAUD = 12_000_000
BACKLOG_BYTES = 2048
"""Linux hands over 4095 bytes at most, so pausing after every read would cap a port at 100 kB/s."""


class Parser(Protocol):
    """Bytes to samples, with no clock and no I/O. It never raises."""

    def parse(self, data: bytes) -> Iterator[Reading]:
        """Take the next bytes, cut anywhere."""


@dataclass(frozen=True, kw_only=True)
class SerialSensor(Sensor):
    """A device on USB or classic Bluetooth."""

    stop_command: ClassVar[bytes] = b""

    port: str
    """A path, best one in /dev/serial/by-id, or the Bluetooth address that a port is bound to."""
    baud: int = 115_200

    def __post_init__(self) -> None:
        if not self.port or "\0" in self.port:
            raise ValueError("port should be a path or a Bluetooth address")
        if not 300 <= self.baud <= FASTEST_BAUD:
            raise ValueError(f"baud should be from 300 to {FASTEST_BAUD}, not {self.baud}")

    @property
    def identity(self) -> str:
        """Give the port as it was configured."""
        return self.port

    @abstractmethod
    def start(self, port: Port) -> Parser:
        """Bring the device from any state to streaming."""

    def connect(self, stop: Event) -> Generator[Arrival | Condition]:
        """Wait for the port to appear, and read it."""
        if not (path := locate(self.port)):
            yield Condition(Link.WAITING, why_absent(self.port))
        while not (path := locate(self.port)):
            if stop.wait(PATIENCE_S):
                return
        with Port(path, self.baud, stop) as port:
            try:
                parser = self.start(port)
                while True:
                    data = port.read()
                    yield Arrival(local_clock(), parser.parse(data) if data else ())
                    if len(data) < BACKLOG_BYTES:
                        sleep(GATHER_S)
            finally:
                with suppress(LinkLostError):
                    port.write(self.stop_command)


@dataclass(frozen=True, kw_only=True)
class Board(SerialSensor):
    """A device that cannot tell what is wired to it."""

    kinds: Mapping[int, str] = field(default_factory=dict, init=False, compare=False)
    """By column, as declared."""

    @property
    @abstractmethod
    def inputs(self) -> Sequence[str]:
        """Give the labels of all columns that the board may have."""

    def wired(self, kinds: Mapping[int | str, str]) -> Self:
        """Remember the kinds, so that the stream and its recordings name them."""
        inputs, board = self.inputs, copy(self)
        for column in kinds:
            if column not in (inputs if isinstance(column, str) else range(len(inputs))):
                raise ValueError(
                    f"{self.model} has no column {column!r}; its columns are 0 to "
                    f"{len(inputs) - 1}, or {inputs[0]!r} to {inputs[-1]!r}"
                )
        places = {inputs.index(c) if isinstance(c, str) else c: kind for c, kind in kinds.items()}
        object.__setattr__(board, "kinds", places)
        return board

    def columns(self, units: Sequence[str]) -> tuple[Column, ...]:
        """Describe the first columns, one for each unit."""
        return tuple(
            Column(label, unit, self.kinds.get(place, "").upper())
            for place, (label, unit) in enumerate(zip(self.inputs, units, strict=False))
        )


def numbered(prefix: str, first: int, count: int, labels: Sequence[str] = ()) -> list[str]:
    """Label inputs as they are printed on a board, where the user has given no label."""
    return [*labels, *[f"{prefix}{first + place}" for place in range(len(labels), count)]][:count]
