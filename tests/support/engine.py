"""Driving the engine over arrays."""

import math
from dataclasses import dataclass

import numpy as np

from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Route, Tick
from hsdaemon.signals import Signal
from hsdrivers.stream import Chunk


def track(kind, stamps, values, rate_hz, *, name=None, **options):
    values = np.asarray(values).reshape(len(stamps), -1)
    signal = Signal(name or kind, kind, tuple(range(values.shape[1])), rate_hz, **options)
    return signal, np.asarray(stamps, float), values


def inputs(*tracks, rate_hz=1.0, cut=None, extra_s=0.0):
    """Feed what each tick needs, in chunks whose lengths ``cut`` gives, and then tick."""
    for signal, _, _ in tracks:
        yield Route(signal.name, "p1", (signal,))
    latest = [np.maximum.accumulate(stamps) for _, stamps, _ in tracks]
    sent = [0] * len(tracks)
    first, last = min(s[0] for s in latest), max(s[-1] for s in latest) + extra_s
    for tick in range(math.floor(first * rate_hz) + 1, math.ceil(last * rate_hz) + 1):
        for at, (signal, stamps, values) in enumerate(tracks):
            needed = np.searchsorted(latest[at], tick / rate_hz, "right")
            while sent[at] < needed:
                part = slice(sent[at], sent[at] + cut() if cut else needed)
                yield Chunk(signal.name, stamps[part], values[part])
                sent[at] = part.stop
        yield Tick(tick / rate_hz, "p1")


@dataclass
class Run:
    estimates: list
    features: list
    events: list

    @property
    def t(self):
        return np.array([estimate.t for estimate in self.estimates])

    def feature(self, name):
        channel, feature = name.split(".")
        return np.array([row[channel][feature] for row in self.features])

    def axis(self, axis="arousal"):
        return np.array([estimate.axes.get(axis, [np.nan])[0] for estimate in self.estimates])

    def found(self, kind):
        return [event for event in self.events if event.kind == kind]

    def times(self, kind):
        return np.array([event.t for event in self.found(kind)])


def drive(items, engine=None):
    engine, run = engine or Engine(), Run([], [], [])
    for item in items:
        if result := engine.feed(item):
            for _, error in result.failures:
                raise error
            run.estimates.append(result.estimate)
            run.features.append(engine.people[item.person].features(item.t))
            run.events += result.events
    return run


def run_engine(*tracks, **options):
    return drive(inputs(*tracks, **options))


def count_matches(found, marked, tolerance_s):
    """Pair each found time with at most one marked time."""
    matches = at = 0
    for time in found:
        while at < len(marked) and marked[at] < time - tolerance_s:
            at += 1
        if at < len(marked) and marked[at] <= time + tolerance_s:
            matches, at = matches + 1, at + 1
    return matches


def trailing_rate(marked, times, window_s):
    """Give the rate a minute of the marks in the window before each time."""
    first, last = np.searchsorted(marked, [times - window_s, times], "right")
    first, last = np.minimum(first, len(marked) - 1), last - 1
    spans = np.where(last > first, marked[last] - marked[first], np.nan)
    return 60 * (last - first) / spans
