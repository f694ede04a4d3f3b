"""Loading every compiled loop before the first real sample needs it."""

import numpy as np

from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Route, Tick
from hsdaemon.signals import GROUPED_KINDS, Kind, Signal
from hsdrivers.stream import Chunk

RATE_HZ = 125
SPAN_S = 62
"""Long enough for the slowest feature."""


def warm_up() -> None:
    """Run a scratch engine over made-up signals of every kind."""
    t = np.arange(SPAN_S * RATE_HZ) / RATE_HZ
    beats = np.exp(40 * (np.cos(2 * np.pi * t) - 1))
    sway = np.sin(2 * np.pi * 1.3 * t)
    slow = 30 + np.sin(2 * np.pi * t / 4)
    columns = {Kind.ECG: 0, Kind.PPG: 0, Kind.EMG: 0, Kind.ACC: 1, Kind.EEG: 1}
    columns |= {Kind.EDA: 2, Kind.RSP: 2, Kind.TEMP: 2}
    signals = tuple(
        Signal(kind, kind, (column,) * (2 if kind in GROUPED_KINDS else 1), RATE_HZ)
        for kind, column in columns.items()
    )
    engine = Engine()
    engine.feed(Route("", "p1", signals))
    engine.feed(Chunk("", t, np.column_stack((beats, sway, slow))))
    engine.feed(Tick(SPAN_S, "p1"))
    engine.people["p1"].features(SPAN_S)
