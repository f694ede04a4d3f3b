"""What the engine gave at a tick, as rows of ordinary streams."""

from collections.abc import Iterator
from functools import cache
from math import nan
from typing import Literal, NamedTuple

from hsdaemon.affect import AXES, EMOTIONS, Decision, Estimate, State
from hsdaemon.channels.base import Features
from hsdaemon.group.tone import GROUP, KEYS, TONES, Tone
from hsdrivers.stream import Column, Stream

_STATES = {State.NO_SIGNAL: 0, State.WARMING: 1, State.OK: 2}
_AFFECT = tuple(name for axis in AXES for name in (axis, f"{axis}_sd"))
_UNKNOWN_AXIS = (nan, nan)
ESTIMATES = "hsdaemon.estimates"


class Output(NamedTuple):
    """Which stream a row belongs to."""

    person: str
    channel: str | None
    kind: Literal["estimates", "decisions", "features", "tone"]
    labels: tuple[str, ...]

    def stream(self, rate_hz: float) -> Stream:
        """Describe the stream. Features have a row only when they are measured anew."""
        return Stream(
            ".".join(filter(None, (self.person, self.channel, self.kind))),
            f"hsdaemon.{self.kind}",
            0 if self.kind == "features" else rate_hz,
            tuple(map(Column, self.labels)),
        )


_TONE = Output(GROUP, None, "tone", tuple(key for key in KEYS if key not in ("t", "basis")))


class OutputRows:
    """Turns ticks into rows."""

    def __init__(self) -> None:
        self._features: dict[tuple[str, str], Features] = {}

    def of(
        self, estimate: Estimate, features: dict[str, Features], group: Tone | None = None
    ) -> Iterator[tuple[Output, list[float]]]:
        """Give the estimate, each channel's decision, the features that are new, and the tone."""
        if group:
            yield _TONE, _tone_row(group)
        person = estimate.person
        yield _output(person, None, ("state",)), estimate_row(estimate)
        for channel, _, quality, age_s, decision in estimate.votes:
            row = [quality, nan if age_s is None else age_s, estimate.weights.get(channel, 0.0)]
            yield _output(person, channel, ("quality", "age_s", "weight")), row + _affect(decision)
        for channel, values in features.items():
            if values and self._features.get((person, channel)) is not values:
                self._features[person, channel] = values
                yield Output(person, channel, "features", tuple(values)), list(values.values())


def estimate_row(estimate: Estimate) -> list[float]:
    """Give the state's number, each axis with its spread, and each emotion's probability."""
    return [_STATES[estimate.state], *_affect(Decision(estimate.axes, estimate.emotions))]


def _tone_row(group: Tone) -> list[float]:
    """Give the tone and the emotion as their places in ``TONES`` and ``EMOTIONS``."""
    named = {"tone": TONES, "emotion": EMOTIONS}
    return [
        nan if value is None else named[key].index(value) if key in named else float(value)
        for key, value in ((key, group[key]) for key in _TONE.labels)
    ]


@cache
def _output(person: str, channel: str | None, first: tuple[str, ...]) -> Output:
    labels = (*first, *_AFFECT, *EMOTIONS)
    return Output(person, channel, "decisions" if channel else "estimates", labels)


def _affect(decision: Decision) -> list[float]:
    emotions = decision.emotions or {}
    row = [value for axis in AXES for value in decision.axes.get(axis, _UNKNOWN_AXIS)]
    return row + [emotions.get(emotion, nan) for emotion in EMOTIONS]
