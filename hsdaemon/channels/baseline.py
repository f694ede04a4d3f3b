"""What is usual for this person."""

import math

from hsdaemon.channels.base import STEP_HZ
from hsdaemon.dsp.state import Stateful


class Baseline(Stateful):
    """The resting level of a cue that arousal raises.

    It begins as the mean of the first readings. Then it follows a fall within minutes but a
    rise only over an hour, so a long stressor stays high, and someone who arrived tense is
    soon judged against their calmer self.
    """

    def __init__(self, *, first_s: float = 60, fall_s: float = 300, rise_s: float = 3600) -> None:
        self.first_steps = first_s * STEP_HZ
        self.fall = 1 / (fall_s * STEP_HZ)
        self.climb = 1 / (rise_s * STEP_HZ)
        self.level = 0.0
        self.steps = 0

    def rise(self, value: float) -> float:
        """Take one step's reading, and return how far it lies above the level."""
        if not math.isfinite(value):
            return math.nan
        self.steps += 1
        change = value - self.level
        if self.steps <= self.first_steps:
            self.level += change / self.steps
        else:
            self.level += change * (self.climb if change > 0 else self.fall)
        return value - self.level


class RunningMean(Stateful):
    """The mean of all steps so far, and then of about the last ``span_s``."""

    def __init__(self, span_s: float) -> None:
        self.most_steps = span_s * STEP_HZ
        self.mean = 0.0
        self.steps = 0

    def add(self, value: float) -> float:
        """Take one step's reading, and return the mean."""
        self.steps += 1
        self.mean += (value - self.mean) / min(self.steps, self.most_steps)
        return self.mean
