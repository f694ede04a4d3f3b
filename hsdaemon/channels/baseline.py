"""What is usual for this person."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from statistics import median

from hsdaemon.channels.base import STEP_HZ
from hsdaemon.dsp.state import Stateful


class Learned(Stateful, ABC):
    """A part of a channel that knows the person, and not only the last minute of their signal."""

    @abstractmethod
    def forget(self) -> None:
        """Know nothing again."""

    @abstractmethod
    def remember(self) -> list[float]:
        """Give what is known, for a profile."""

    @abstractmethod
    def recall(self, known: list[float]) -> None:
        """Take up what ``remember`` gave. Other numbers raise ``ValueError``."""


def learned_parts(owner: Stateful) -> Iterator[tuple[str, Learned]]:
    """Find all that a channel has learned, each under the path of its attribute."""
    for name, part in vars(owner).items():
        if isinstance(part, Stateful) and name not in owner.unsaved:
            if isinstance(part, Learned):
                yield name, part
            else:
                yield from ((f"{name}.{path}", inner) for path, inner in learned_parts(part))


class Baseline(Learned):
    """The resting level of a cue that arousal raises.

    It begins as the mean of the first readings. Then it follows a fall within minutes but a
    rise only over an hour, so a long stressor stays high, and someone who arrived tense is
    soon judged against their calmer self. A level that a calibration has set does not move.
    """

    def __init__(self, *, first_s: float = 60, fall_s: float = 300, rise_s: float = 3600) -> None:
        self.first_steps = first_s * STEP_HZ
        self.fall = 1 / (fall_s * STEP_HZ)
        self.climb = 1 / (rise_s * STEP_HZ)
        self.forget()

    def rise(self, value: float) -> float:
        """Take one step's reading, and return how far it lies above the level."""
        if not math.isfinite(value):
            return math.nan
        self.steps += 1
        if self.at_rest is not None:
            self.at_rest.append(value)
        change = value - self.level
        if self.is_held:
            return change
        if self.steps <= self.first_steps:
            self.level += change / self.steps
        else:
            self.level += change * (self.climb if change > 0 else self.fall)
        return value - self.level

    def begin_rest(self) -> None:
        """Gather the readings from now on."""
        self.at_rest: list[float] | None = []

    def end_rest(self, duration_s: float) -> bool:
        """Hold the level of the rest, if at least half of it could be read.

        The first quarter is left out: the person is settling, and windows still reach back.
        """
        readings, self.at_rest = self.at_rest or [], None
        if is_enough := len(readings) >= duration_s * STEP_HZ / 2:
            self.level, self.is_held = median(readings[len(readings) // 4 :]), True
        return is_enough

    def let_go(self) -> None:
        """Follow the readings again."""
        self.at_rest, self.is_held = None, False

    def forget(self) -> None:
        """Begin again with the next reading."""
        self.level, self.steps = 0.0, 0
        self.let_go()

    def remember(self) -> list[float]:
        """Give the level, the steps behind it, and whether it is held."""
        return [self.level, self.steps, float(self.is_held)]

    def recall(self, known: list[float]) -> None:
        """Go on from a level."""
        self.level, steps, is_held = known
        self.steps, self.is_held = max(int(steps), 0), bool(is_held)


class RunningMean(Learned):
    """The mean of all steps so far, and then of about the last ``span_s``."""

    def __init__(self, span_s: float) -> None:
        self.most_steps = span_s * STEP_HZ
        self.forget()

    def add(self, value: float) -> float:
        """Take one step's reading, and return the mean."""
        self.steps += 1
        self.mean += (value - self.mean) / min(self.steps, self.most_steps)
        return self.mean

    def forget(self) -> None:
        """Begin again with the next reading."""
        self.mean: float = 0.0
        self.steps: int = 0

    def remember(self) -> list[float]:
        """Give the mean, and the steps behind it."""
        return [self.mean, self.steps]

    def recall(self, known: list[float]) -> None:
        """Go on from a mean."""
        self.mean, steps = known
        self.steps = max(int(steps), 0)
