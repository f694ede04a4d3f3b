"""Telling an engine of self-reports and calibrations, as the daemon does."""

import numpy as np

from hsdaemon.channels.told import TOLD, Label
from hsdaemon.config.recipe import Recipe
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Tick
from hsdaemon.engine.router import Router
from hsdrivers.stream import Chunk
from tests.support import waves
from tests.support.engine import track


def engine_with(*, smoothing_s=None, models=None, **person):
    fusion = {} if smoothing_s is None else {"smoothing_s": smoothing_s}
    return Engine(Recipe(person=person, fusion=fusion), models=models)


def label(t, emotion=None, span_s=10.0, **ratings):
    return Chunk("labels", np.array([t]), np.array([Label(t, span_s, emotion, ratings).row(t)]))


def calibration(t, duration_s):
    return Chunk("calibrations", np.array([t], float), np.array([[duration_s]], float))


def telling(items, *rows):
    """Put each row before the first tick that is not earlier."""
    for kind, channel in TOLD.items():
        yield Router([]).route(kind, channel.stream(kind, kind, "p1"), None)[0]
    waiting = sorted(rows, key=lambda row: -row.stamps[0])
    for item in items:
        while waiting and isinstance(item, Tick) and waiting[-1].stamps[0] <= item.t:
            yield waiting.pop()
        yield item


def heart(span_s, bpm=70.0, start=0.0):
    """Give a track of RR intervals."""
    beats = waves.beat_times(span_s, bpm)
    return track("rr", start + beats[1:], 1000 * np.diff(beats), 0, unit="ms")
