"""The last two windows of a person's channels, and how they differ."""

import math
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsdaemon.affect import AXES, Vote
from hsdaemon.channels.base import LEAST_QUALITY, STEP_HZ, Channel, Features
from hsdaemon.config.lexicon import Entry, Lexicon
from hsdaemon.dsp.kernel import Floats, kernel
from hsdaemon.dsp.state import Stateful

USUAL_STEPS = 60 * STEP_HZ
"""The memory of what is usual for the person."""
SAME_SPEECH_S = 0.1

_WEIGHT, _SINCE, _MEASURES = range(3)
"""A channel's series: these two, its decision on each axis, and its features."""
_INPUT, _IS_LOG, _STEP, _FIXED = range(4)
_MEAN, _COUNT = range(2)
_UNKNOWN = (math.nan,)
_DECISION = Entry()


class _Watched(NamedTuple):
    name: str
    channel: Channel
    pick: Callable[[Features], Sequence[float]]
    blank: tuple[float, ...]


class Windows(Stateful):
    """Holds a sample of each channel for each step. Channels of one kind are averaged.

    Attributes:
        inputs: Named ``KIND.AXIS`` for a decision and ``KIND.FEATURE`` for a feature.
        changes: By input, the later window's mean less the earlier one's, shrunk where quality
            is poor. NaN unless both have it. A feature with a factor is taken by its logarithm.
        departures: (2, inputs): each window's mean against the usual, in the lexicon's steps.
    """

    unsaved = ("lexicon", "watched", "inputs", "bounds", "layout", "changes", "departures")

    def __init__(self, window_s: float, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.samples = np.zeros((0, 2 * round(window_s * STEP_HZ)))
        """(series, steps), oldest first."""
        self.usual = np.zeros((0, 2))
        self.taken_at: dict[str, float] = {}
        self.watched: list[_Watched] = []
        self.bounds = np.zeros(1, np.int64)
        self.meet({})

    def meet(self, channels: Mapping[str, Channel]) -> None:
        """Lay the series out anew. A channel that stays keeps its past."""
        places = zip(self.watched, self.bounds, self.bounds[1:], strict=False)
        kept = {w.channel: (self.samples[a:b], self.usual[a:b]) for w, a, b in places}
        watched, inputs, layout, bounds = [], dict[str, int](), list[tuple[float, ...]](), [0]
        for name, channel in channels.items():
            kind = kind_of(channel)
            entries = self.lexicon.get(kind, {})
            entries = {key: entries[key] for key in entries if key in channel.feature_names}
            if entries or (channel.decides and channel.feature_names):
                layout += [(0, 0, 1, 0)] * _MEASURES
                for key, entry in (dict.fromkeys(AXES, _DECISION) | entries).items():
                    layout.append((inputs.setdefault(f"{kind}.{key}", len(inputs)), *_scale(entry)))
                blank = (0.0,) * (len(layout) - bounds[-1])
                watched.append(_Watched(name, channel, _picker(list(entries)), blank))
                bounds.append(len(layout))
        self.watched, self.inputs = watched, list(inputs)
        self.bounds, self.layout = np.array(bounds), np.array(layout, float).reshape(-1, 4)
        self.samples = np.zeros((len(layout), self.samples.shape[1]))
        self.usual = np.zeros((len(layout), 2))
        for own, start, end in zip(watched, bounds, bounds[1:], strict=False):
            if own.channel in kept:
                self.samples[start:end], self.usual[start:end] = kept[own.channel]
        self.taken_at = {w.name: self.taken_at.get(w.name, -math.inf) for w in watched}
        self.changes = np.full(len(inputs), math.nan)
        self.departures = np.full((2, len(inputs)), math.nan)

    def advance(self, steps: int, votes: Sequence[Vote], discounts: Mapping[str, float]) -> None:
        """Move on by some steps, and sample the voting channels that have measured anew."""
        row: list[float] = []
        taken_at, heard = self.taken_at, {vote.channel: vote for vote in votes}
        for name, channel, pick, blank in self.watched:
            vote = heard.get(name)
            if not vote or vote.quality < LEAST_QUALITY or channel.measured_at == taken_at[name]:
                row += blank
                continue
            taken_at[name] = channel.measured_at
            axes, _, since = vote.decision
            row += (
                vote.quality * discounts.get(name, 1.0),
                math.nan if since is None else since,
                axes.get("arousal", _UNKNOWN)[0],
                axes.get("pleasure", _UNKNOWN)[0],
                axes.get("stance", _UNKNOWN)[0],
            )
            row += pick(channel.features)
        _advance(
            np.array(row),
            steps,
            self.samples,
            self.usual,
            self.bounds,
            self.layout,
            self.changes,
            self.departures,
        )


def kind_of(channel: Channel) -> str:
    """Name a channel's table in the lexicon."""
    site = channel.signal.site
    return f"{site}_emg" if site in ("brow", "cheek") else channel.model_name


def _scale(entry: Entry) -> tuple[bool, float, float]:
    """The usual value is NaN for the person's own, and infinite for the other window's."""
    usual = (
        math.inf if entry.usual == "before" else math.nan if entry.usual is None else entry.usual
    )
    if entry.factor:
        return True, math.log(entry.factor), math.log(usual)
    return False, entry.step or 1.0, usual


def _picker(names: list[str]) -> Callable[[Features], Sequence[float]]:
    return itemgetter(*names) if len(names) > 1 else lambda features: [features[n] for n in names]


@kernel
def _advance(
    row: Floats,
    steps: int,
    samples: Floats,
    usual: Floats,
    bounds: NDArray[np.int64],
    layout: Floats,
    changes: Floats,
    departures: Floats,
) -> None:
    length = samples.shape[1]
    for series in range(len(row)):
        for at in range(length):
            samples[series, at] = samples[series, at + steps] if at + steps < length else 0.0
        value = row[series]
        if layout[series, _IS_LOG]:
            value = math.log(value) if value > 0 else math.nan
        samples[series, length - 1] = value if abs(value) < 1e30 else math.nan
    totals = np.zeros((3, len(changes)))
    changes[:] = 0
    departures[:] = 0
    for channel in range(len(bounds) - 1):
        first = bounds[channel]
        for series in range(first + _MEASURES, bounds[channel + 1]):
            newest, own = samples[series, length - 1], usual[series]
            if row[first + _WEIGHT] > 0 and not math.isnan(newest):
                stride = min(steps, length // 2)
                own[_COUNT] = min(own[_COUNT] + stride, USUAL_STEPS)
                own[_MEAN] += (newest - own[_MEAN]) * stride / own[_COUNT]
            origin = own[_MEAN] if math.isnan(layout[series, _FIXED]) else layout[series, _FIXED]
            place = int(layout[series, _INPUT])
            before = _mean(samples, first, series, 0, length // 2)
            after = _mean(samples, first, series, length // 2, length)
            for side, (mean, trust) in enumerate((before, after)):
                if math.isinf(layout[series, _FIXED]):
                    origin, trust = before[0] + after[0] - mean, min(before[1], after[1])
                departures[side, place] += trust * (mean - origin) / layout[series, _STEP]
                totals[side, place] += trust
            trust = min(before[1], after[1])
            changes[place] += trust * trust * (after[0] - before[0])
            totals[2, place] += trust
    for place in range(len(changes)):  # Zero over zero leaves the unknown as NaN.
        departures[0, place] /= totals[0, place]
        departures[1, place] /= totals[1, place]
        changes[place] /= totals[2, place]


@kernel
def _mean(samples: Floats, first: int, series: int, start: int, end: int) -> tuple[float, float]:
    """Return a window's mean by weight, and its best weight.

    A later decision on the same speech stands in for the earlier ones.
    """
    total = weights = best = value = 0.0
    since = math.nan
    for at in range(end - 1, start - 1, -1):
        weight = samples[first + _WEIGHT, at]
        if weight > 0 and not math.isnan(samples[series, at]):
            if not abs(samples[first + _SINCE, at] - since) < SAME_SPEECH_S:
                value, since = samples[series, at], samples[first + _SINCE, at]
            total, weights, best = total + weight * value, weights + weight, max(best, weight)
    return (total / weights if weights else 0.0), best
