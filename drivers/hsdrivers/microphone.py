"""A microphone, or some inputs of an audio interface."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field, replace
from queue import Empty
from threading import Event
from typing import Self

import numpy as np

from hsdrivers.clock import local_clock
from hsdrivers.driver import Delivery, Driver
from hsdrivers.errors import DriverError
from hsdrivers.sound_input import list_inputs, listen
from hsdrivers.stamper import Counter, Stamper
from hsdrivers.stream import MAX_RATE_HZ, Chunk, Column, Stream

SILENT_S = 2.0
LEAST_RATE_HZ = 8000

__all__ = ["Microphone", "list_inputs"]


@dataclass(frozen=True)
class Microphone(Driver):
    """Sound through PortAudio. Several sources may each take a column of one interface."""

    device: str | None = None
    """Its name or a part of it, because numbers differ in a service. By default, the system's."""
    rate_hz: float | None = None
    """By default, the device's own."""
    channels: int | None = None
    """How many inputs to open. A sound server mixes down any that are left out."""
    columns: tuple[int, ...] = field(default=(), repr=False)
    """Those that the source's signals name."""

    def __post_init__(self) -> None:
        if self.rate_hz is not None and not LEAST_RATE_HZ <= self.rate_hz <= MAX_RATE_HZ:
            raise ValueError(
                f"rate_hz should be from {LEAST_RATE_HZ} to {MAX_RATE_HZ}, not {self.rate_hz:g}"
            )
        if self.channels is not None and self.channels <= max(self.columns, default=0):
            raise ValueError(f"channels should be at least {max(self.columns, default=0) + 1}")

    @property
    def title(self) -> str:
        """Name the device, and the columns that tell this source from others of it."""
        columns = f" column {', '.join(map(str, self.columns))}" if self.columns else ""
        return (self.device or "Microphone") + columns

    def wired(self, kinds: Mapping[int | str, str]) -> Self:
        """Take note of which inputs are wanted."""
        if any(kind != "audio" or isinstance(column, str) for column, kind in kinds.items()):
            raise ValueError('a microphone has only signals like { kind = "audio", column = 0 }')
        return replace(self, columns=tuple(map(int, kinds)))

    def read(self, stop: Event) -> Generator[Delivery]:
        """Deliver sound. An overflow leaves a hole in the stamps."""
        least = self.channels or max(self.columns, default=0) + 1
        usual = self.channels or (2 if self.columns else 1)
        with listen(self.device, self.rate_hz, least, usual) as (capture, blocks):
            # Without columns of its own it is one voice, even if others opened more inputs.
            width = least if self.columns or self.channels else 1
            stream = Stream(self.title, "Audio", capture.rate_hz, (Column(),) * width, "float32")
            yield stream
            stamper, heard_at = Stamper(Counter(1 / capture.rate_hz, wrap=1)), local_clock()
            while not stop.is_set():
                try:
                    first, values, heard_at = blocks.get(timeout=0.25)
                except Empty:
                    if local_clock() - heard_at > SILENT_S:  # An unplug raises nothing.
                        raise DriverError("the sound has stopped; is it unplugged?") from None
                    continue
                counts = np.arange(first, first + len(values))
                for stamps, ready in stamper.stamp(counts, values[:, :width], heard_at):  # type: ignore[arg-type]
                    yield Chunk(stream.key, stamps, ready)
