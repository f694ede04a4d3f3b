"""What cameras tell microphones: how far each person's lips were apart, and when."""

from collections import deque
from threading import Lock

KEPT_S = 30.0
"""Longer than any perceiver of sound may fall behind."""

type Reading = tuple[float, float]
"""A time, and the gap between the lips as a share of the face's height."""


class Floor:
    """Everyone who might have the floor. Any thread may use it."""

    def __init__(self) -> None:
        self._lips: dict[str, deque[Reading]] = {}
        self._lock = Lock()

    def __len__(self) -> int:
        return len(self._lips)

    def note(self, person: str, t: float, gap: float) -> None:
        """Take a reading of someone's lips."""
        with self._lock:
            readings = self._lips.setdefault(person, deque())
            readings.append((t, gap))
            while not 0 <= t - readings[0][0] <= KEPT_S:
                readings.popleft()

    def between(self, start: float, end: float) -> dict[str, list[Reading]]:
        """Give the readings of each person ever seen, oldest first."""
        with self._lock:
            return {
                person: [reading for reading in readings if start <= reading[0] <= end]
                for person, readings in self._lips.items()
            }
