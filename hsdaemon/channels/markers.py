"""Markers from an experiment. They are passed on as events, and cast no vote."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsdaemon.affect import Event
from hsdaemon.channels.base import Channel
from hsdaemon.dsp.kernel import Floats
from hsdaemon.models.linear import Models
from hsdaemon.signals import Signal

MAX_WAITING = 100_000


class Markers(Channel):
    """On a regularly sampled trigger line, only a change to a value other than 0 is a marker."""

    decides = False

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        self.waiting: list[tuple[float, str]] = []
        self.level = 0.0

    def append(self, times: Floats, values: NDArray[Any]) -> None:
        """Keep markers, as text, until their time has come."""
        if self.signal.rate_hz and values.dtype != object:
            levels = np.nan_to_num(values[:, 0])
            is_marker = (np.diff(levels, prepend=self.level) != 0) & (levels != 0)
            self.level = float(levels[-1])
            times, values = times[is_marker], values[is_marker]
        texts = (", ".join(map(_text, row)) for row in values.tolist())
        self.waiting += zip(times.tolist(), texts, strict=True)
        self.lost += max(len(self.waiting) - MAX_WAITING, 0)
        del self.waiting[:-MAX_WAITING]

    def advance(self, t: float, events: list[Event]) -> None:
        """Give out the markers up to ``t``."""
        if due := [marker for marker in self.waiting if marker[0] <= t]:
            events += [Event(time, self.signal.name, "marker", text) for time, text in due]
            self.waiting = [marker for marker in self.waiting if marker[0] > t]


def _text(value: str | float) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)
