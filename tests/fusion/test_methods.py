"""What holds under every method."""

import itertools

import msgpack
import numpy as np
import pytest

from hsdaemon.affect import likeliest
from hsdaemon.config.recipe import Recipe
from hsdaemon.engine.engine import Engine
from tests.support import waves
from tests.support.engine import drive, inputs, track
from tests.support.fusion import (
    CALM_HEART,
    CALM_SKIN,
    METHODS,
    RACING_HEART,
    SWEATING_SKIN,
    Panel,
    feels,
    says,
)

pytestmark = pytest.mark.parametrize("method", METHODS)


def arousal(method, heart=None, skin=None):
    panel = Panel("ecg", "eda", method=method)
    return panel.show("ecg", cues=heart).show("eda", cues=skin).after().axes.get("arousal")


def test_arousal_shows_in_either_channel_with_the_other_missing(method):
    assert arousal(method, RACING_HEART, SWEATING_SKIN)[0] > 0.5
    assert abs(arousal(method, CALM_HEART, CALM_SKIN)[0]) < 0.1
    assert arousal(method, RACING_HEART)[0] > arousal(method, CALM_HEART)[0] + 0.2
    assert arousal(method, None, SWEATING_SKIN)[0] > arousal(method, None, CALM_SKIN)[0] + 0.5
    assert arousal(method) is None


def test_a_heart_alone_says_nothing_of_pleasure(method):
    fused = Panel("ecg", "eda", method=method).show("ecg", cues=RACING_HEART).after()
    assert list(fused.axes) == ["arousal"]
    assert fused.weights == pytest.approx({"ecg": 1.0})


def test_disagreement_widens_the_spread(method):
    agreed = arousal(method, RACING_HEART, SWEATING_SKIN)
    assert arousal(method, CALM_HEART, SWEATING_SKIN)[1] > 1.4 * agreed[1]


def test_a_channel_that_drops_out_widens_the_spread_until_it_is_back(method):
    panel = Panel("ecg", "eda", method=method).show("eda", cues=CALM_SKIN)
    before = panel.show("ecg", cues={"rate": 4.4, "rate_rise": 0.1}).after().axes["arousal"][1]
    assert panel.show("ecg", quality=0.0).after().axes["arousal"][1] > 1.1 * before
    back = panel.show("ecg", cues={"rate": 4.4, "rate_rise": 0.1}).after()
    assert back.axes["arousal"][1] == pytest.approx(before)


def test_a_channel_that_is_taken_away_is_not_missed(method):
    panel = Panel("ecg", "eda", method=method)
    panel.show("eda", cues=CALM_SKIN).show("ecg", cues=CALM_HEART).after()
    del panel.channels["ecg"]
    panel.fuser.meet(panel.channels, {})
    assert panel.after().axes["arousal"] == pytest.approx(arousal(method, None, CALM_SKIN))


def test_the_body_settles_what_a_face_leaves_open(method):
    def emotions(heart, skin):
        panel = Panel("ecg", "eda", "face", method=method).show("ecg", cues=heart)
        torn = feels(fear=0.42, sadness=0.42)
        return panel.show("eda", cues=skin).show("face", torn).after().emotions

    assert likeliest(emotions(RACING_HEART, SWEATING_SKIN)) == "fear"
    assert likeliest(emotions(CALM_HEART, CALM_SKIN)) == "sadness"
    assert sum(emotions(CALM_HEART, CALM_SKIN).values()) == pytest.approx(1)


def test_a_face_alone_is_passed_on_as_it_is(method):
    face = feels(happiness=0.7)
    fused = Panel("face", method=method).show("face", face).after()
    assert fused.emotions == pytest.approx(face.emotions)
    assert fused.axes["pleasure"] == pytest.approx(face.axes["pleasure"])


def test_emotions_are_pooled_by_quality(method):
    angry, afraid = (
        says(arousal=0.5)._replace(emotions=feels(**{name: 1.0}).emotions)
        for name in ("anger", "fear")
    )
    panel = Panel("voice", "face", method=method).show("voice", angry, quality=0.9)
    pooled = panel.show("face", afraid, quality=0.3).after().emotions
    assert (pooled["anger"], pooled["fear"]) == pytest.approx((0.75, 0.25))


def test_words_break_a_near_tie_and_nothing_else(method):
    def with_glad_words(face):
        panel = Panel("words", "face", method=method).show("face", face)
        return panel.show("words", feels(happiness=0.8), quality=0.6).after().emotions

    assert likeliest(with_glad_words(feels(anger=0.42, happiness=0.38))) == "happiness"
    assert with_glad_words(feels(anger=0.8)) == pytest.approx(feels(anger=0.8).emotions)


@pytest.mark.parametrize("stop", [401, 1003, 1500])
def test_a_saved_engine_goes_on_exactly(method, stop):
    t, slow = waves.clock(50, 125), waves.clock(50, 4)
    tracks = [
        track("ecg", t, waves.ecg(t, waves.beat_times(50, lambda s: 70 + s)), 125),
        track("acc", t, np.sin(15 * t) * (t < 25), 125, unit="g"),
        track("eda", slow, waves.eda(slow, [10, 30]) * (slow < 35), 4),
        track("temp", slow, 33 - slow / 100, 4),
        track("room_temp", [1.0, 31.0], [24.0, 30.0], 0),
        track("markers", [8.0], np.array(["go"], object), 0),
    ]
    prior = [{"marker": "go", "arousal": 0.5, "for_s": 35}]
    items = inputs(*tracks, rate_hz=10)
    engine = Engine(Recipe(fusion={"method": method, "prior": prior}))
    drive(itertools.islice(items, stop), engine)
    copy = Engine.restore(msgpack.unpackb(msgpack.packb(engine.save())))
    rest = list(items)
    one, other = drive(rest, engine).estimates, drive(rest, copy).estimates
    assert {"prior", "context"} <= one[0].extras.keys()
    assert msgpack.packb(one) == msgpack.packb(other)
