"""The vocabulary of affect: axes, decisions, events and estimates."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

AXES = ("arousal", "pleasure", "stance")
EMOTIONS = ("anger", "disgust", "fear", "happiness", "sadness", "surprise", "neutral")

type Axes = Mapping[str, tuple[float, float]]
"""The mean, from -1 to 1, and the standard deviation of each axis that is known."""


class State(StrEnum):
    """Whether a person's estimate says anything, and if not, why."""

    OK = "ok"
    WARMING = "warming"
    NO_SIGNAL = "no_signal"


class Decision(NamedTuple):
    """What one channel makes of its signal. It leaves out what it knows nothing about."""

    axes: Axes
    emotions: Mapping[str, float] | None = None
    """The probability of each of ``EMOTIONS``."""
    since: float | None = None
    """Set where it supersedes the channel's decisions from then on, as when more is heard."""


UNKNOWN = Decision({})


class Event(NamedTuple):
    """Something that happened at ``t``, which is earlier than when it was found."""

    t: float
    channel: str
    kind: str
    value: float | str | None


class Vote(NamedTuple):
    """A channel as fusion sees it at one tick."""

    channel: str
    organ: str
    """Channels that watch one organ share one vote."""
    quality: float
    age_s: float | None
    """Since the last sample behind the decision; None before the first."""
    decision: Decision


class Fused(NamedTuple):
    """What the channels say together, and the share that each had in it."""

    axes: Axes
    weights: Mapping[str, float]
    emotions: Mapping[str, float] | None = None
    extras: Mapping[str, Any] = {}


class Estimate(NamedTuple):
    """One person at one tick."""

    t: float
    person: str
    participant: str | None
    newest: float | None
    """The time of the newest sample received."""
    state: State
    axes: Axes
    emotions: Mapping[str, float] | None
    votes: list[Vote]
    weights: Mapping[str, float]
    """The share in the estimate of each channel that has one."""
    trend: Mapping[str, float] | None = None
    """Per axis, the probability that the last window is higher than the one before."""
    why: str | None = None
    extras: Mapping[str, Any] = {}
    """Further keys of the message, which only some configurations give."""


def likeliest(emotions: Mapping[str, float] | None) -> str | None:
    """Name the most probable emotion, if any is known."""
    return max(emotions, key=emotions.__getitem__) if emotions else None
