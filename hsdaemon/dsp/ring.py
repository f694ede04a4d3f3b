"""The ring buffer in which a channel's samples wait for the next tick."""

import numpy as np

from hsdaemon.dsp.kernel import Floats
from hsdaemon.dsp.state import Stateful

MAX_VALUES = 1 << 22


class RingBuffer(Stateful):
    """Stamped samples, first in, first out. It grows to a limit and then drops the oldest.

    Sample number ``n`` lies at ``n & (capacity - 1)``; those from ``start`` to ``end`` wait.
    """

    def __init__(self, columns: int, *, max_values: int = MAX_VALUES) -> None:
        self.max_capacity = 1 << (max(max_values // columns, 1).bit_length() - 1)
        self.stamps = np.zeros(min(64, self.max_capacity))
        self.values = np.zeros((len(self.stamps), columns))
        self.start = 0
        self.end = 0

    def append(self, stamps: Floats, values: Floats) -> None:
        """Add stamps of shape (n,) and values of shape (n, columns)."""
        count = len(stamps)
        if self.end - self.start + count > len(self.stamps):
            self._rebuild(stamps, values)
            return
        at = self.end & (len(self.stamps) - 1)
        room = len(self.stamps) - at
        if count <= room:
            self.stamps[at : at + count] = stamps
            self.values[at : at + count] = values
        else:
            self.stamps[at:], self.stamps[: count - room] = stamps[:room], stamps[room:]
            self.values[at:], self.values[: count - room] = values[:room], values[room:]
        self.end += count

    def waiting(self) -> tuple[Floats, Floats]:
        """Copy the waiting stamps and values, oldest first."""
        places = np.arange(self.start, self.end) & (len(self.stamps) - 1)
        return self.stamps[places], self.values[places]

    def _rebuild(self, stamps: Floats, values: Floats) -> None:
        old_stamps, old_values = self.waiting()
        needed = len(old_stamps) + len(stamps)
        capacity = min(1 << needed.bit_length(), self.max_capacity)
        self.stamps = np.zeros(capacity)
        self.values = np.zeros((capacity, self.values.shape[1]))
        self.start = self.end = self.end + len(stamps) - min(needed, capacity)
        self.append(
            np.concatenate((old_stamps, stamps))[-capacity:],
            np.concatenate((old_values, values))[-capacity:],
        )
