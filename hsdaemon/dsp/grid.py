"""Resampling onto a fixed grid of the clock, so that extractors never see a device's rate."""

import math

import numpy as np

from hsdaemon.dsp.kernel import Floats, kernel
from hsdaemon.dsp.state import Stateful


class Grid(Stateful):
    """Averages a signal, joined by straight lines, over each cell of the grid.

    Cell ``n`` spans ``n / rate_hz`` to ``(n + 1) / rate_hz``. Averaging needs no design
    for a rate, and cells of 0.1 s cancel both 50 and 60 Hz hum.
    """

    def __init__(self, rate_hz: int, columns: int) -> None:
        self.rate_hz = float(rate_hz)
        self.carry = np.zeros(2 + 2 * columns)
        """The open cell, the last sample's time and values, and the open cell's areas."""

    def begin(self, time: float) -> int:
        """Start afresh from a sample at ``time``, and return the first whole cell."""
        cell = math.ceil(time * self.rate_hz - 1e-4)
        self.carry[:] = 0
        self.carry[:2] = cell, math.nan
        return cell

    def resample(self, times: Floats, values: Floats) -> Floats:
        """Return the cells that these samples complete, shape (cells, columns)."""
        return _resample(self.carry, self.rate_hz, times, values)


@kernel
def _resample(carry: Floats, rate_hz: float, times: Floats, values: Floats) -> Floats:
    columns = values.shape[1]
    cells = np.empty((max(int(math.floor(times[-1] * rate_hz) - carry[0]), 0), columns))
    for column in range(columns):
        cell, before = carry[0], carry[1] * rate_hz
        last, area = carry[2 + column], carry[2 + columns + column]
        for number in range(len(times)):
            now, value = times[number] * rate_hz, values[number, column]
            if math.isnan(before):
                before, last = min(now, cell), value
            if now > cell and now > before:
                slope = (value - last) / (now - before)
                edge = max(before, cell)
                while cell + 1 <= now:
                    width = cell + 1 - edge
                    area += width * (last + slope * (edge - before + width / 2))
                    cells[int(cell - carry[0]), column] = area
                    cell += 1
                    edge, area = cell, 0.0
                area += (now - edge) * (last + slope * (edge - before + (now - edge) / 2))
            before, last = now, value
        carry[2 + column], carry[2 + columns + column] = last, area
    carry[0], carry[1] = carry[0] + len(cells), times[-1]
    return cells
