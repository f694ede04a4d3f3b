"""When each person's tick fires."""

import math
from collections.abc import Iterable

from hsdaemon.engine.inputs import Tick


class Pacer:
    """A tick fires once: on the person's first chunk past it, or half a period later.

    Attributes:
        skipped: Ticks passed over because a later one was already due.
    """

    def __init__(self, people: Iterable[str], rate_hz: float, now: float) -> None:
        self.rate_hz = rate_hz
        self.next: dict[str, int] = {}
        self.skipped = 0
        for person in people:
            self.add(person, now)

    def add(self, person: str, now: float) -> None:
        """Pace a person from the next tick on, unless they are paced already."""
        self.next.setdefault(person, math.floor(now * self.rate_hz) + 1)

    def deadline(self) -> float:
        """Tell when the timer next has work."""
        return (min(self.next.values(), default=math.inf) + 0.5) / self.rate_hz

    def on_data(self, person: str, newest: float, now: float) -> Tick | None:
        """Fire the tick that a sample has passed, but none that is still far in the future."""
        due = math.floor(min(newest, now + 0.05) * self.rate_hz)
        return self._fire(person, due) if due >= self.next[person] else None

    def on_timer(self, now: float) -> list[Tick]:
        """Fire the ticks for which no data has come."""
        due = math.floor(now * self.rate_hz - 0.5)
        return [self._fire(person, due) for person, tick in self.next.items() if due >= tick]

    def _fire(self, person: str, due: int) -> Tick:
        self.skipped += due - self.next[person]
        self.next[person] = due + 1
        return Tick(due / self.rate_hz, person)
