"""Seats with their own sensors, through the engine."""

import msgpack
import numpy as np

from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Route, Seat, Tick
from hsdaemon.signals import Signal
from hsdrivers.stream import Chunk
from tests.support import waves

PEOPLE = ("p1", "p2")
TIMES = waves.clock(80, 250)


def play(engine, signals, start, end):
    tones = []
    for t in (np.arange(start * 2, end * 2) / 2 + 0.5).tolist():
        part = slice(round((t - 0.5) * 250), round(t * 250))
        for person, values in zip(PEOPLE, signals, strict=True):
            engine.feed(Chunk(person, TIMES[part], values[part, None]))
            tones.append(engine.feed(Tick(t, person)).group)
    return [tone for tone in tones if tone]


def test_hearts_that_rise_together_are_in_step_until_a_seat_changes_hands():
    beats = [waves.beat_times(80, lambda t, b=bpm: b + 10 * np.sin(t / 6)) for bpm in (65, 80)]
    signals, engine = [waves.ecg(TIMES, own) for own in beats], Engine()
    for person in PEOPLE:
        engine.feed(Route(person, person, (Signal("ecg", "ecg", (0,), 250),)))
    play(engine, signals, 0, 50)
    copy = Engine.restore(msgpack.unpackb(msgpack.packb(engine.save())))
    tones = play(engine, signals, 50, 70)
    assert tones == play(copy, signals, 50, 70)
    assert (tones[-1]["people"], tones[-1]["tone"]) == (2, None)
    assert tones[-1]["heart_synchrony"] > 0.9
    assert tones[-1]["arousal_synchrony"] > 0.5
    engine.feed(Seat("p2", "sub-02"))
    assert play(engine, signals, 70, 75)[-1]["heart_synchrony"] is None
