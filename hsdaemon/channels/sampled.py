"""What all regularly sampled signals share: timing, gaps, the grid and the steps."""

import math
from abc import abstractmethod
from typing import Any, ClassVar

from numpy.typing import NDArray

from hsdaemon.affect import Event
from hsdaemon.channels.base import STALE_S, STEP_HZ, Channel, Measurement
from hsdaemon.dsp.filters import Filter
from hsdaemon.dsp.grid import Grid
from hsdaemon.dsp.history import History
from hsdaemon.dsp.kernel import Floats
from hsdaemon.dsp.timeline import Run, Timeline
from hsdaemon.models.linear import Models
from hsdaemon.signals import SCALES, Signal


class SampledChannel(Channel):
    """A channel that sees its signal on a fixed grid, one unbroken stretch at a time.

    Every ``Filter`` and ``History`` among its attributes is told of a gap.

    Attributes:
        cell: The number of the next cell that ``extract`` will get.
        scale: The factor to the kind's usual unit.
    """

    grid_hz: ClassVar[int]
    is_prompt: ClassVar[bool] = False
    """Extract at every tick. Other channels wait until a step can be completed."""

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        self.scale = SCALES.get(signal.kind, {}).get(signal.unit, 1.0)
        self.timeline = Timeline(signal.rate_hz, len(signal.columns))
        self.grid = Grid(self.grid_hz, len(signal.columns))
        self.cell = 0
        self.last_time = self.next_step = -math.inf

    def append(self, times: Floats, values: NDArray[Any]) -> None:
        """Keep samples until the next tick."""
        self.timeline.ring.append(times, values)

    def advance(self, t: float, events: list[Event]) -> None:
        """Extract from the samples up to ``t``, measuring at each step that they complete."""
        if t < self.next_step and not self.is_prompt:
            return
        per_step = self.grid_hz // STEP_HZ
        while run := self.timeline.release(t):
            times, _, is_first, is_last = run
            if len(times):
                if is_first:
                    self._begin(times.item(0), events)
                self.last_time = times.item(-1)
                cells = self.grid.resample(times, self.prepare(run))
                while len(cells) >= (room := per_step - self.cell % per_step):
                    self.extract(cells[:room], events)
                    self.cell += room
                    self.conclude(self.cell / self.grid_hz, *self.measure(events))
                    cells = cells[room:]
                if len(cells):
                    self.extract(cells, events)
                    self.cell += len(cells)
            if not is_last:
                break
        if self.timeline.is_in_stretch:
            self.next_step = (self.cell // per_step + 1) / STEP_HZ

    def is_warming(self, t: float) -> bool:
        """Tell whether the signal has only just begun, or its stamps are being surveyed."""
        is_awaited = t - self.last_time > STALE_S and 0 <= t - self.timeline.held_since() < STALE_S
        return is_awaited or super().is_warming(t)

    def prepare(self, run: Run) -> Floats:
        """Work on samples at the device's own rate, before they meet the grid."""
        return run.values

    def restart(self, gap_s: float) -> None:
        """Forget whatever must not span a gap."""

    @abstractmethod
    def extract(self, cells: Floats, events: list[Event]) -> None:
        """Take in cells of shape (cells, columns), all within one step."""

    @abstractmethod
    def measure(self, events: list[Event]) -> Measurement:
        """Measure the windows that end with the step just completed."""

    def _begin(self, time: float, events: list[Event]) -> None:
        period_s = self.timeline.period_s
        gap_s = max(time - self.last_time - period_s, 0.0)
        if gap_s < math.inf:
            self.lost += round(gap_s / period_s)
            events.append(Event(self.last_time, self.signal.name, "gap", gap_s))
        if gap_s > STALE_S:
            self.began_at = time
        before, self.cell = self.cell, self.grid.begin(time)
        per_step = self.grid_hz // STEP_HZ
        missed_steps = abs(self.cell // per_step - before // per_step)
        for part in vars(self).values():
            if isinstance(part, History) and part.rate_hz != self.grid_hz:
                part.interrupt(missed_steps / STEP_HZ)
            elif isinstance(part, History | Filter):
                part.interrupt(abs(self.cell - before) / self.grid_hz)
        self.restart(gap_s)
