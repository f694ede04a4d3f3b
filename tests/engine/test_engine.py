import numpy as np
import pytest

from hsdaemon.channels.ambient import Meter
from hsdaemon.channels.eda import Eda
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import ROOM, Route, Seat, Tick
from hsdaemon.signals import Signal
from hsdrivers.stream import Chunk
from tests.support import waves
from tests.support.engine import drive, inputs, run_engine, track
from tests.support.person import engine_with


def heart(span_s, bpm, kind="ecg", **options):
    t = waves.clock(span_s, 130)
    return track(
        kind, t, getattr(waves, kind)(t, waves.beat_times(span_s, bpm, 0.02)), 130, **options
    )


def skin(span_s, onsets=()):
    t = waves.clock(span_s, 4)
    return track("eda", t, waves.eda(t, onsets), 4)


@pytest.mark.parametrize("signal", [heart(20, 55), heart(20, 70, "ppg"), skin(20)])
def test_the_first_arousal_comes_within_10_s_and_until_then_it_is_warming(signal):
    states = [estimate.state for estimate in run_engine(signal).estimates]
    assert states[0] == "warming"
    assert set(states[9:]) == {"ok"}
    assert "no_signal" not in states


@pytest.mark.parametrize(
    "signal",
    [heart(1200, lambda t: 100 if 300 < t < 900 else 68), skin(1200, np.arange(300, 900, 5))],
)
def test_a_ten_minute_stressor_stays_high_to_its_end(signal):
    arousal = run_engine(signal).axis()
    assert arousal[200:300].max() < 0.1
    assert arousal[360:900].min() > 0.3
    assert arousal[-1] < 0.1


@pytest.mark.parametrize("signal", [heart(300, 108), skin(300, np.arange(0, 300, 4))])
def test_someone_who_arrives_stressed_is_not_read_as_calm(signal):
    assert run_engine(signal).axis()[30:].min() > 0.2


def test_one_rate_means_more_in_a_slow_heart_than_in_a_fast_one():
    slow, fast = (
        run_engine(heart(240, lambda t, r=rest: r if t < 180 else 80)) for rest in (58, 80)
    )
    assert slow.axis()[-1] > fast.axis()[-1] + 0.3


def test_a_source_that_falls_behind_ages_and_loses_weight():
    (ecg, stamps, values), (eda, *steady) = heart(100, 70), skin(100)
    engine = Engine()
    engine.feed(Route("ecg", "p1", (ecg,)))
    engine.feed(Route("eda", "p1", (eda,)))
    engine.feed(Chunk("eda", *steady))
    estimates = []
    for second in range(90):
        part = slice(117 * second, 117 * (second + 1))
        engine.feed(Chunk("ecg", stamps[part], values[part]))
        estimates.append(engine.feed(Tick(second + 1.0, "p1")).estimate)
    ages = [estimates[at].votes[0].age_s for at in (12, 30, 50, 80)]
    weights = [estimates[at].weights.get("ecg", 0) for at in (12, 30, 50, 80)]
    assert ages == pytest.approx([1.3, 3.1, 5.1, 8.1], abs=0.6)
    assert weights[0] > weights[1] > weights[2] > weights[3] == 0


def test_a_channel_that_raises_does_not_stop_the_others(monkeypatch):
    monkeypatch.setattr(Eda, "measure", lambda *_: 1 / 0)
    engine = Engine()
    results = [result for item in inputs(heart(30, 70), skin(30)) if (result := engine.feed(item))]
    assert {name for result in results for name, _ in result.failures} == {"eda"}
    assert results[-1].estimate.state == "ok"


def test_a_rooms_meter_that_has_failed_reaches_everyone_again(monkeypatch):
    engine = Engine()
    engine.feed(Seat("p1"))
    engine.feed(Route("lamp", ROOM, (Signal("light", "light"),)))
    with monkeypatch.context() as broken:
        broken.setattr(Meter, "advance", None)
        assert engine.feed(Tick(1.0, ROOM)).failures
    engine.feed(Chunk("lamp", np.array([1.5]), np.array([[300.0]])))
    engine.feed(Tick(2.0, ROOM))
    assert engine.feed(Tick(2.0, "p1")).estimate.extras["context"]["light_lux"] == 300


@pytest.mark.parametrize("learn", [False, True])
def test_a_marker_may_bring_a_tick_that_is_an_hour_behind_the_last(learn):
    engine = engine_with(learn=learn)
    engine.feed(Route("marks", ROOM, (Signal("markers", "markers"),)))
    for t in (5000.0, 1500.0):
        engine.feed(Chunk("marks", np.array([t]), np.array([["go"]], object)))
        assert [event.t for event in engine.feed(Tick(t, ROOM)).events] == [t]


def test_a_new_participant_is_not_coloured_by_the_last():
    engine, later = Engine(), list(inputs(heart(60, 90)))
    drive(inputs(heart(200, 55), skin(200)), engine)
    engine.feed(Seat("p1", "sub-02"))
    run = drive(later, engine)
    np.testing.assert_array_equal(run.axis(), drive(later).axis())
    assert run.estimates[-1].participant == "sub-02"


def test_a_trigger_line_gives_a_marker_at_each_change():
    line = np.repeat([0, 5, 5, 0, 5, 12], 10)
    run = run_engine(track("markers", np.arange(60) / 10, line, 10), cut=lambda: 7)
    assert [(event.t, event.value) for event in run.events] == [(1, "5"), (4, "5"), (5, "12")]


def test_a_stream_that_returns_with_another_shape_gets_new_channels():
    engine = Engine()
    engine.feed(Route("s", "p1", (Signal("ecg", "ecg", (0,)), Signal("eda", "eda", (1,)))))
    kept = engine.people["p1"].channels["ecg"]
    engine.feed(Route("s", "p1", (Signal("ecg", "ecg", (0,)), Signal("rsp", "rsp", (1,)))))
    assert list(engine.people["p1"].channels) == ["ecg", "rsp"]
    assert engine.people["p1"].channels["ecg"] is kept


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["ecg", "ppg", "rr", "eda", "rsp", "emg", "temp", "eeg", "acc"])
def test_garbage_never_raises_and_never_gives_nan(kind, seed):
    random = np.random.default_rng(seed)
    steps = random.choice([0.01, 0, -0.3, 0.5, 5], 8000, p=[0.975, 0.02, 0.002, 0.002, 0.001])
    wild = random.choice([0, np.nan, np.inf, 3e38, -1e300], 8000)
    values = np.where(random.random(8000) < 0.0005 * seed, wild, 1 + random.random(8000))
    run = run_engine(track(kind, 100 + np.cumsum(steps), values, 100))
    assert all(np.isfinite(list(estimate.axes.values())).all() for estimate in run.estimates)
