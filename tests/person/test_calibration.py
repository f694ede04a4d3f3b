"""Resting baselines, and what an empty seat does to them."""

import json

import msgpack
import numpy as np
import pandas as pd
import pytest

from hsdaemon.analysis.analyze import analyze
from hsdaemon.channels.heart import Heart
from hsdaemon.config.file import Config
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Seat
from tests.support import waves
from tests.support.engine import drive, inputs, track
from tests.support.person import calibration, engine_with, heart, telling


def level(engine):
    return np.exp(engine.people["p1"].channels["rr"].heart.baseline.level)


def reports(run):
    return {estimate.t: estimate.extras.get("calibration") for estimate in run.estimates}


def test_a_baseline_is_taken_with_progress_and_then_held():
    def tense_rested_tense(t):
        return 85 if t < 100 else 62 if t < 260 else 90

    items = list(inputs(heart(1500, tense_rested_tense)))
    held = drive(telling(items, calibration(130, 120)), engine := Engine())
    moving = drive(items)
    said = reports(held)
    assert said[129] is None
    assert [said[t]["progress"] for t in (130, 160, 220, 250)] == [0, 0.25, 0.75, 1]
    assert said[1400] == {
        "state": "held",
        "progress": 1,
        "began": 130,
        "held": ["rr"],
        "missing": [],
    }
    assert [(e.t, e.value) for e in held.found("calibration")] == [(130, "running"), (250, "held")]
    assert level(engine) == pytest.approx(62, abs=0.5)
    assert held.axis()[-10] == pytest.approx(held.axis()[400], abs=0.02)
    assert held.axis()[-10] > moving.axis()[-10] + 0.1


def test_every_kind_with_a_baseline_is_calibrated_and_a_dead_sensor_is_named():
    t = waves.clock(70, 250)
    tracks = [
        track("ecg", t, waves.ecg(t, waves.beat_times(70)), 250),
        track("eda", t, waves.eda(t), 250),
        track("eda", t, 0 * t, 250, name="eda_2"),
        track("rsp", t, waves.rsp(t), 250),
        track("emg", t, waves.emg(t), 250),
        track("eeg", t, waves.eeg(t), 250),
    ]
    said = reports(drive(telling(inputs(*tracks), calibration(30, 30))))[65]
    assert (said["state"], said["missing"]) == ("held", ["eda_2"])
    assert sorted(said["held"]) == ["ecg", "eda", "eeg", "emg", "rsp"]


def test_a_failed_calibration_keeps_the_one_before_until_it_is_cleared():
    rows = calibration(30, 30), calibration(110, 30), calibration(150, 0)
    said = reports(drive(telling(inputs(heart(100), extra_s=60), *rows)))
    assert [said[145][key] for key in ("state", "held", "missing")] == ["failed", ["rr"], ["rr"]]
    assert said[150] is None


def test_the_rate_of_ticks_changes_no_calibrated_feature():
    t = waves.clock(100, 20)
    rising = track("eda", t, waves.eda(t) + t / 20, 20)
    slow, fast = (
        drive(telling(inputs(rising, rate_hz=rate_hz), calibration(21.3, 33.3)))
        for rate_hz in (0.1, 10)
    )
    assert slow.events == sorted(fast.events, key=slow.events.index)
    assert slow.features[-1]["eda"] == fast.features[-1]["eda"]


def test_an_engine_saved_during_a_rest_goes_on_alike():
    items = list(telling(inputs(heart(120, lambda t: 60 + t / 4)), calibration(30, 60)))
    drive(items[: len(items) // 2], engine := Engine())
    restored = Engine.restore(msgpack.unpackb(msgpack.packb(engine.save())))
    ours, theirs = (drive(items[len(items) // 2 :], each) for each in (engine, restored))
    assert (ours.axis().tolist(), reports(ours)) == (theirs.axis().tolist(), reports(theirs))
    assert reports(theirs)[119]["state"] == "held"


def test_a_remembered_calibration_waits_for_its_channel():
    drive(telling(inputs(heart(100, 60)), calibration(30, 60)), first := Engine())
    memory = json.loads(json.dumps(first.people["p1"].remember()))
    (second := Engine()).feed(Seat("p1", "sub-07", memory))
    assert second.people["p1"].remember() == memory
    run = drive(inputs(heart(200, 95)), second)
    assert level(second) == level(first)
    assert reports(run)[5]["held"] == ["rr"]


def test_a_channel_that_fails_keeps_its_calibration(monkeypatch):
    items = list(telling(inputs(heart(150, lambda t: 60 if t < 95 else 90)), calibration(30, 60)))
    drive(items[:-100], engine := Engine())
    with monkeypatch.context() as broken:
        broken.setattr(Heart, "cues", None)
        assert any(result.failures for result in map(engine.feed, items[-100:-90]) if result)
    drive(items[-90:], engine)
    assert level(engine) == pytest.approx(60, abs=0.5)


def sitting_twice(participant, away_s):
    """A slow heart is calibrated and leaves, and a fast one comes."""
    (signal, *first), (_, *second) = heart(200, 55), heart(200, 80, start=200 + away_s)
    both = signal, *map(np.concatenate, zip(first, second, strict=True))
    rows = calibration(30, 60)
    engine = engine_with(learn=True)
    return drive([Seat("p1", participant), *telling(inputs(both), rows)], engine), engine


def test_an_unnamed_seat_left_empty_starts_afresh():
    run, _ = sitting_twice(None, 300)
    newcomer = drive(inputs(heart(200, 80, start=500)))
    assert run.times("afresh") == pytest.approx([385], abs=6)
    assert run.estimates[-1].extras.get("calibration") is None
    assert run.axis()[-60:] == pytest.approx(newcomer.axis()[-60:], abs=0.005)


def test_analyze_starts_afresh_after_a_hole_that_its_ticks_skip(tmp_path):
    t = np.concatenate([start + waves.clock(60, 10) for start in (0, 2000)])
    table = pd.DataFrame({"time": t, "EDA (uS)": waves.eda(t) * np.where(t > 100, 4, 1)})
    table.to_csv(path := tmp_path / "two.csv", index=False)
    assert analyze(path, tmp_path, Config(rate_hz=0.5), with_report=True).error is None
    assert "afresh" in set(pd.read_csv(tmp_path / "events.csv").kind)
    assert abs(pd.read_csv(tmp_path / "estimates.csv").arousal.iloc[-2]) < 0.15


@pytest.mark.parametrize(("participant", "away_s"), [("sub-07", 900), (None, 60)])
def test_a_named_participants_break_or_a_short_one_resets_nothing(participant, away_s):
    run, engine = sitting_twice(participant, away_s)
    assert not run.found("afresh")
    assert run.estimates[-1].extras["calibration"]["state"] == "held"
    assert level(engine) == pytest.approx(55, abs=0.5)
