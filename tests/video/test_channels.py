"""The face and posture channels, on rows as a recording would hold them."""

import math

import msgpack
import numpy as np
import pytest

from hsdaemon.affect import State
from hsdaemon.channels.emotion_points import POINTS
from hsdaemon.channels.face import Face
from hsdaemon.channels.posture import Posture
from hsdaemon.channels.rules import RULE_SD
from hsdaemon.config.recipe import Recipe
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Tick
from hsdaemon.engine.router import Router
from hsdrivers.stream import Chunk

CALM = {"wanted_hz": 10, "brightness": 0.5, "quality": 1, "neutral_probability": 1}
NO_FACE = CALM | {"quality": math.nan}
SITTING = {"quality": 1, "face_size_px": 100, "openness_ratio": 1.35, "movement_share": 0.03}


class Bench:
    def __init__(self, channel=Face):
        self.channel, self.kind = channel, channel.__name__.lower()
        self.engine, self.t, self.events = Engine(Recipe(fusion={"smoothing_s": 0})), 0.0, []
        self.engine.feed(Router([]).route("s", channel.stream(self.kind, "s", "p1"), None)[0])

    def play(self, rows, step_s=0.1):
        for row in rows:
            self.t += step_s
            values = np.array([[row.get(name, 0.0) for name in self.channel.columns]], float)
            self.engine.feed(Chunk("s", np.array([self.t]), values))
            estimate, events, failures, _ = self.engine.feed(Tick(self.t, "p1"))
            assert not failures
            self.events += events
        return estimate

    @property
    def features(self):
        return self.engine.people["p1"].features(self.t)[self.kind]

    @property
    def problems(self):
        return " ".join(self.engine.people["p1"].problems())


def eyes(closure):
    return CALM | {"eye_blink_left_score": closure, "eye_blink_right_score": closure}


def test_axes_are_the_emotions_points_and_doubt_widens_them():
    bench, shown = Bench(), CALM | {"neutral_probability": 0}
    sure = bench.play([shown | {"happiness_probability": 1}])
    torn = bench.play([shown | {"happiness_probability": 0.5, "sadness_probability": 0.5}])
    assert [mean for mean, _ in sure.axes.values()] == pytest.approx(POINTS["happiness"])
    assert torn.axes["pleasure"][1] > 2 * sure.axes["pleasure"][1]


@pytest.mark.parametrize("row", [NO_FACE, CALM | {"quality": 0.1}])
def test_no_face_or_a_poor_one_gives_no_decision_at_once(row):
    estimate = Bench().play([CALM] * 5 + [row])
    assert (estimate.state, estimate.axes, estimate.emotions) == (State.NO_SIGNAL, {}, None)


def test_blinks_are_counted_but_resting_eyes_are_not():
    bench = Bench()
    bench.play([eyes(0.1)] * 30)
    assert math.isnan(bench.features["blink_rate_per_min"])
    bench.play(([eyes(0.6)] + [eyes(0.1)] * 39) * 6 + [eyes(0.8)] * 25)
    assert bench.features["eyes_open_share"] == 0
    bench.play([eyes(0.1)] * 5)
    assert [event.kind for event in bench.events] == ["blink"] * 6
    assert bench.features["blink_rate_per_min"] == pytest.approx(12, abs=0.2)


@pytest.mark.parametrize(
    ("angle", "hz", "size", "kinds"),
    [("pitch", 2, 6, ["nod"]), ("yaw", 2, 9, ["shake"]), ("yaw", 0.3, 30, []), ("pitch", 2, 1, [])],
)
def test_nods_and_shakes_are_quick_swings_counted_once(angle, hz, size, kinds):
    bench = Bench()
    swing = size * np.sin(2 * np.pi * hz * np.arange(20) / 10)
    bench.play([CALM] * 5 + [CALM | {f"{angle}_deg": value} for value in swing])
    assert [event.kind for event in bench.events] == kinds


def test_a_return_after_a_long_absence_is_never_silent():
    bench = Bench()
    bench.play([CALM] * 5 + [NO_FACE] * 149 + [CALM])
    assert [(event.kind, round(event.value)) for event in bench.events] == [("gap", 15)]
    assert "was away for 15 s" in bench.problems


def test_a_slow_rate_and_a_dark_picture_are_reported():
    bench = Bench()
    bench.play([CALM] * 20)
    assert not bench.problems
    bench.play([CALM] * 20, step_s=0.2)
    assert bench.features["readings_hz"] == pytest.approx(5)
    assert "short of CPU" in bench.problems
    bench.play([NO_FACE | {"brightness": 0.02}])
    assert "too dark" in bench.problems


@pytest.mark.parametrize(
    ("change", "axis", "sign"),
    [
        ({"movement_share": 0.25}, "arousal", 1),
        ({"face_size_px": 125}, "arousal", 1),
        ({"openness_ratio": 2.2}, "stance", 1),
        ({"openness_ratio": 0.4}, "stance", -1),
        ({"head_pitch_deg": -20}, "stance", -1),
        ({"hand_at_face": 1}, "stance", -1),
        ({"hand_raised": 1}, "stance", 1),
    ],
)
def test_each_posture_rule_moves_its_axis(change, axis, sign):
    bench = Bench(Posture)
    assert bench.play([SITTING] * 30, 1).axes[axis][0] == pytest.approx(0)
    axes = bench.play([SITTING | change] * 3, 1).axes
    assert sign * axes[axis][0] > 0.15
    assert axes[axis][1] == pytest.approx(RULE_SD)
    assert "pleasure" not in axes


def test_posture_is_silent_on_stance_without_shoulders_and_on_all_without_a_body():
    bench = Bench(Posture)
    assert list(bench.play([SITTING | {"shoulder_tilt_deg": math.nan}]).axes) == ["arousal"]
    assert bench.engine.feed(Tick(bench.t + 3, "p1")).estimate.axes == {}


def test_a_saved_engine_goes_on_as_the_first_would():
    rows = [eyes(0.7 * (n % 17 == 0)) | {"pitch_deg": 8 * math.sin(n)} for n in range(150)]
    first, second = Bench(), Bench()
    first.play(rows[:69])
    second.engine = Engine.restore(msgpack.unpackb(msgpack.packb(first.engine.save())))
    second.t, first.events = first.t, []
    assert first.play(rows[69:]) == second.play(rows[69:])
    assert (first.events, first.features) == (second.events, second.features)
