"""Seats with their own sensors, through the engine."""

import msgpack
import numpy as np
import pytest

from hsdaemon.channels.face import Face
from hsdaemon.channels.face_columns import EMOTION_COLUMNS
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Route, Seat, Tick
from hsdaemon.engine.router import Router
from hsdaemon.signals import Signal
from hsdrivers.stream import Chunk
from tests.support import waves
from tests.support.engine import drive
from tests.support.fusion import feels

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


def cameras(*keys):
    router = Router([])
    return [router.route(key, Face.stream("face", key, "p1"), None)[0] for key in keys]


def looking(start, end, **faces):
    """Give ticks, and the readings of each camera's face."""
    for t in np.arange(start, end, 0.5).tolist():
        for key, (_, emotions, _) in faces.items():
            known = dict(zip(EMOTION_COLUMNS, emotions.values(), strict=True)) | {"quality": 1.0}
            yield Chunk(key, np.array([t]), np.array([[known.get(n, 0.0) for n in Face.columns]]))
        yield Tick(t, "p1")


@pytest.mark.parametrize(("participant", "changes"), [(None, []), ("sub-07", ["anger"])])
def test_how_a_newcomer_to_an_empty_seat_starts_out_is_no_change(participant, changes):
    visits = *looking(0, 20, a=feels(happiness=0.9)), *looking(300, 320, a=feels(anger=0.9))
    run = drive([Seat("p1", participant), *cameras("a"), *visits])
    assert [event.value for event in run.found("change")] == changes


@pytest.mark.parametrize(("ignored", "changes"), [([], ["anger"]), (["face_2"], [])])
def test_an_ignored_channel_makes_no_change(ignored, changes):
    calm, seat = feels(neutral=0.35), Seat("p1", None, {"preferences": {"ignore": ignored}})
    looks = *looking(0, 10, a=calm, b=calm), *looking(10, 20, a=calm, b=feels(anger=0.99))
    run = drive([seat, *cameras("a", "b"), *looks])
    assert [event.value for event in run.found("change")] == changes
