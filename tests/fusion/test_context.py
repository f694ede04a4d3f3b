import numpy as np
import pytest

from hsdaemon.config.recipe import Recipe
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import ROOM, Route, Tick
from hsdaemon.engine.recognise import recognise
from hsdaemon.learning.corpus import play, read_sessions
from hsdaemon.signals import RAW, Signal
from hsdrivers.stream import Chunk, Column, Stream
from tests.support import waves
from tests.support.engine import drive, inputs, run_engine, track
from tests.support.fusion import METHODS, RACING_HEART, SWEATING_SKIN, Panel, feels, says


def discounts(fused):
    return fused.extras["context"]["discounts"]


def racing(**settings):
    return Panel("acc", "ecg", **settings).show("ecg", cues=RACING_HEART)


def test_a_heart_that_races_on_a_walk_is_explained_until_it_has_had_time_to_recover():
    panel = racing().show("acc", movement_g=0.01)
    seated = panel.after(10).axes["arousal"]
    mean, sd = panel.show("acc", movement_g=0.25).after(60).axes["arousal"]
    assert mean < 0.1 < 0.5 < seated[0]
    assert sd > 2 * seated[1]
    assert panel.show("acc", movement_g=0.01).after(30).axes["arousal"][0] < seated[0] / 2
    assert panel.after(600).axes["arousal"] == pytest.approx(seated)


def test_sweat_is_doubted_after_a_short_walk_and_explained_by_a_run():
    panel = Panel("acc", "eda").show("eda", cues=SWEATING_SKIN)
    seated = panel.show("acc", movement_g=0.01).after().axes["arousal"]
    mean, sd = panel.show("acc", movement_g=0.25).after(60).axes["arousal"]
    assert mean == pytest.approx(seated[0])
    assert sd > 1.5 * seated[1]
    assert panel.show("acc", movement_g=1.0).after(120).axes["arousal"][0] < 0.1


@pytest.mark.parametrize(("ecg_quality", "confounded"), [(1.0, []), (0.25, ["ecg", "ppg"])])
def test_of_two_hearts_the_better_tells_whether_the_rate_is_that_of_exercise(
    ecg_quality, confounded
):
    panel = Panel("ecg", "ppg")
    panel.show("ecg", says(arousal=0.1), quality=ecg_quality, heart_rate_mean_bpm=72.0)
    panel.show("ppg", says(arousal=0.8), quality=0.4, heart_rate_mean_bpm=144.0)
    assert list(panel.after().extras.get("context", {}).get("discounts", {})) == confounded


def test_gestures_are_not_exercise():
    panel = racing()
    for _ in range(10):
        assert not discounts(panel.show("acc", movement_g=0.4).after(5))
        panel.show("acc", movement_g=0.03).after(7)


def test_without_discounts_the_context_is_only_reported():
    fused = racing(discount=False).show("acc", movement_g=1.0).after(60)
    assert fused.axes["arousal"][0] > 0.5
    assert fused.extras["context"] == {
        "movement_g": 1.0,
        "exertion": pytest.approx(1, abs=0.01),
        "discounts": {},
    }


def test_a_very_fast_heart_is_doubted_but_not_explained_away():
    panel = Panel("ecg").show("ecg", cues=RACING_HEART, heart_rate_mean_bpm=150)
    mean, sd = panel.after().axes["arousal"]
    assert mean > 0.5
    assert sd > 0.5


@pytest.mark.parametrize(
    ("channel", "feature"), [("voice", "speech_share"), ("face", "speaking_share")]
)
def test_talking_discounts_breathing_and_the_mouth_but_not_the_brow(channel, feature):
    panel = Panel("rsp", "brow", "cheek", "voice", "face").show("rsp", says(arousal=0.6))
    talking = panel.show(channel, **{feature: 1.0}).after(10)
    assert discounts(talking) == {"rsp": 0.1, "cheek": 0.1, "face": 0.6}
    assert talking.axes["arousal"][0] == pytest.approx(0.06)
    assert list(discounts(panel.show(channel, **{feature: 0.0}).after(2))) == ["rsp"]
    assert not discounts(panel.after(120))


def test_talk_in_the_room_is_not_the_persons_but_its_noise_is():
    panel = Panel("rsp", "voice", room=["voice"]).show("voice", energy_db=-30.0)
    fused = panel.show("voice", of_room=True, speech_share=1.0, noise_db=-30.0).after(10)
    assert discounts(fused) == {"voice": 0.3}


@pytest.mark.parametrize(
    ("meter", "feature", "harmless", "harmful", "confounded"),
    [
        ("light", "level_lux", 300, 2, "face"),
        ("noise", "level_dba", 45, 90, "voice"),
        ("room_temp", "level_c", 22, 35, "eda"),
        ("room_temp", "level_c", 22, 8, "eda"),
    ],
)
def test_the_room_shifts_weight_from_what_it_confounds(
    meter, feature, harmless, harmful, confounded
):
    panel = Panel("eda", "voice", "face", room=[meter]).show("eda", cues=SWEATING_SKIN)
    panel.show("voice", feels(anger=0.7)).show("face", feels(anger=0.7))
    before = panel.show(meter, of_room=True, **{feature: harmless}).after()
    after = panel.show(meter, of_room=True, **{feature: harmful}).after()
    assert not discounts(before)
    assert list(discounts(after)) == [confounded]
    assert after.weights[confounded] < 0.7 * before.weights[confounded]


def test_a_rooms_thermometer_reaches_everyone_and_is_held_between_rare_readings():
    engine, t = Engine(), waves.clock(400, 4)
    engine.feed(Route("air", ROOM, (Signal("room_temp", "room_temp", unit="F"),)))
    engine.feed(Chunk("air", np.array([1.0]), np.array([[95.0]])))
    contexts = {}
    for item in inputs(track("eda", t, waves.eda(t), 4)):
        if isinstance(item, Tick):
            engine.feed(Tick(item.t, ROOM))
        if result := engine.feed(item):
            contexts[item.t] = result.estimate.extras.get("context")
    assert contexts[200] == {"room_temp_c": pytest.approx(35), "discounts": {"eda": 0.3}}
    assert contexts[390] is None


@pytest.mark.parametrize(("size", "rate_hz"), [(1, 10), (73, 1), (5000, 0.5)])
def test_a_meter_averages_flicker_however_it_is_cut(size, rate_hz):
    t = waves.clock(5, 500)
    lamp = track("light", t, 200 + 100 * np.sin(2 * np.pi * 100 * t), 500)
    run = run_engine(lamp, cut=lambda: size, rate_hz=rate_hz)
    assert run.feature("light.level_lux")[run.t == 4] == pytest.approx([200])


@pytest.mark.parametrize(("kind", "value", "unit"), [("light", 2.0, RAW), ("room_temp", 72.0, "")])
def test_a_meter_in_another_unit_is_reported_and_discounts_nothing(kind, value, unit):
    engine = Engine()
    run = drive(inputs(track(kind, [1.0, 2.0], [value] * 2, 0, unit=unit)), engine)
    assert "context" not in run.estimates[-1].extras
    assert "check its unit" in engine.people["p1"].problems()[0]


def test_meters_are_recognised_but_not_the_ambient_column_of_a_pulse_sensor():
    columns = [("RoomTemp", "C"), ("LUX", "lx"), ("Level", "dB(A)"), ("ambient", ""), ("LUX", "%")]
    stream = Stream("box", "", 1.0, tuple(Column(label, unit=unit) for label, unit in columns))
    assert [signal.kind for signal in recognise(stream)] == ["room_temp", "light", "noise"]


@pytest.mark.parametrize("method", METHODS)
def test_running_on_a_treadmill_is_not_confident_high_arousal(data, method):
    session = read_sessions(data / "physio" / "troika")[0]
    run = drive(play(session), Engine(Recipe(fusion={"method": method})))
    mean, sd = np.array([estimate.axes["arousal"] for estimate in run.estimates[60:]]).T
    assert np.nanmax(run.feature("ecg.heart_rate_bpm")) > 150
    assert mean.max() < 0.2
    assert sd.min() > 0.45
