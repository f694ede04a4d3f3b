"""The direction and the explanation, through the engine."""

import subprocess
import sys

import msgpack
import numpy as np
import pytest

from hsdaemon.channels.face import Face
from hsdaemon.channels.voice import Voice
from hsdaemon.config.lexicon import shipped_lexicon
from hsdaemon.config.recipe import Recipe
from hsdaemon.config.trend_model import SOURCES, uses_words
from hsdaemon.dynamics.salience import otsu_threshold
from hsdaemon.dynamics.wording import MOST_KEPT, NOTHING_SALIENT
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Route, Seat, Tick
from tests.support import waves
from tests.support.engine import drive, inputs, track
from tests.support.trends import CALM, MURMURING, SHOUTING, SITTING, SMILING, at, follow, shown

SLOW = waves.clock(60, 20)


@pytest.fixture(params=SOURCES)
def method(request):
    if uses_words(request.param):
        request.getfixturevalue("models")
    return request.param


def told(estimate):
    return estimate.trend, estimate.why


def heart(bpm=70.0):
    t = waves.clock(60, 250)
    return track("ecg", t, waves.ecg(t, waves.beat_times(60, bpm)), 250)


def skin(onsets=()):
    return track("eda", SLOW, waves.eda(SLOW, onsets), 20, unit="uS")


@pytest.mark.parametrize(
    ("kind", "low", "high", "axis"),
    [("face", CALM, SMILING, "pleasure"), ("voice", MURMURING, SHOUTING, "arousal")],
)
def test_swapping_the_windows_gives_the_complement(method, kind, low, high, axis):
    rise, fall, same = (
        follow(shown(kind, *spells), method=method)[-1].trend
        for spells in ((low, high), (high, low), (high, high))
    )
    assert rise[axis] > 0.7
    assert fall == pytest.approx({name: 1 - p for name, p in rise.items()}, abs=1e-9)
    assert same == pytest.approx(dict.fromkeys(rise, 0.5), abs=1e-9)


def test_steady_biosignals_give_a_half_and_no_cue():
    t = waves.clock(60, 250)
    others = track("rsp", SLOW, waves.rsp(SLOW), 20), track("emg", t, waves.emg(t), 250)
    for estimate in follow(heart(), skin(), *others)[100:]:
        assert estimate.trend == pytest.approx({"arousal": 0.5, "pleasure": 0.5}, abs=0.08)
        assert estimate.why == NOTHING_SALIENT


@pytest.mark.parametrize(
    ("rates", "sign", "cue"), [((65, 100), 1, "faster"), ((100, 65), -1, "slower")]
)
def test_a_heart_speaks_to_arousal_alone(rates, sign, cue):
    estimate = at(follow(heart(lambda t: np.interp(t, [30, 45], rates))), 45)
    assert list(estimate.trend) == ["arousal"]
    assert sign * (estimate.trend["arousal"] - 0.5) > 0.15
    assert estimate.why.startswith(f"Heart: {cue} heartbeat, perhaps")


def test_a_skin_response_is_a_rise_and_is_named_only_while_it_lasts():
    estimates = follow(heart(), skin([40]))
    assert at(estimates, 43).trend["arousal"] > 0.6
    assert at(estimates, 43).why == "Skin: rising conductance, perhaps alerted."
    assert all(40 < e.t < 46 for e in estimates if "rising" in (e.why or ""))


def test_each_modality_has_its_part_and_only_present_cues_are_named():
    moving = SITTING | {"movement_share": 0.5, "hand_raised": 1}
    estimates = follow(
        shown("face", CALM, SMILING, CALM),
        shown("voice", MURMURING, SHOUTING, MURMURING),
        shown("posture", SITTING, moving, SITTING),
    )
    assert at(estimates, 3).why == NOTHING_SALIENT
    assert at(estimates, 6).why == (
        "Voice: higher pitch, perhaps excited; louder, perhaps agitated or eager. "
        "Face: smile, perhaps pleased. "
        "Posture: moving more, perhaps restless; raised hand, maybe asserting."
    )
    assert not any(cue in at(estimates, 9).why for cue in ("smile", "louder", "raised hand"))


def test_posture_alone_has_a_trend():
    trend = follow(shown("posture", SITTING, SITTING | {"movement_share": 0.4}))[-1].trend
    assert trend["arousal"] > 0.65
    assert "pleasure" not in trend


def test_the_largest_of_some_faint_movements_is_no_cue():
    faint = CALM | {"mouth_smile_left_score": 0.15, "brow_down_left_score": 0.02}
    assert follow(shown("face", CALM, faint))[-1].why == NOTHING_SALIENT


def test_a_weak_cue_beside_a_strong_one_is_not_salient():
    touchy = shipped_lexicon()["face"]["jaw_open_score"].model_copy(update={"step": 0.02})
    frowning = CALM | {"brow_down_left_score": 0.5}
    lexicon = {"face": {"jaw_open_score": touchy}}
    assert "lowered brows" in follow(shown("face", frowning), lexicon=lexicon)[-1].why
    gaping = follow(shown("face", frowning | {"jaw_open_score": 1}), lexicon=lexicon)[-1]
    assert gaping.why == "Face: open mouth, speaking or surprised."


@pytest.mark.parametrize("seed", range(5))
def test_otsu_leaves_the_least_variance_within_the_classes(seed):
    sizes = np.random.default_rng(seed).exponential(size=30)

    def within(threshold):
        return sum(part.var() * len(part) for part in np.split(np.sort(sizes), [threshold]))

    assert otsu_threshold(sizes) == np.sort(sizes)[min(range(1, 30), key=within)]


def test_there_is_no_trend_until_both_windows_are_known_nor_without_signal():
    gone = CALM | {"quality": np.nan}
    estimates = follow(shown("face", CALM, SMILING, gone, gone, SMILING))
    assert at(estimates, 3).trend is None
    assert at(estimates, 5).trend
    assert told(at(estimates, 7)) == (None, None)
    assert at(estimates, 15).trend is None
    assert "smile" in at(estimates, 15).why


def test_a_channel_that_arrives_or_leaves_is_no_change():
    signal, stamps, rows = shown("voice", SHOUTING, SHOUTING, SHOUTING)
    estimates = follow(shown("face", *[CALM] * 8), (signal, stamps + 6, rows))
    assert np.ptp([e.axes["arousal"][0] for e in estimates if e.axes]) > 0.2
    assert max(abs(e.trend["arousal"] - 0.5) for e in estimates if e.trend) < 0.05


def test_a_later_decision_on_the_same_speech_replaces_the_first_guess():
    signal, stamps, rows = shown("voice", MURMURING, MURMURING)
    labels = Voice.columns
    rows[6:, labels.index("since_s")] = stamps[6:] - 3
    rows[6:9, labels.index("arousal_score")] = 1.0
    assert follow((signal, stamps, rows))[-1].trend["arousal"] == pytest.approx(0.5)


def test_a_second_sensor_on_one_heart_does_not_count_twice():
    one = heart(lambda t: np.interp(t, [30, 45], [65, 100]))
    again = track("ecg", *one[1:], 250, name="ecg_2")
    assert told(at(follow(one, again), 45)) == told(at(follow(one), 45))


@pytest.mark.parametrize("window_s", [1.5, 5.0])
def test_the_window_sets_how_long_a_change_shows(window_s):
    estimates = follow(shown("face", *[CALM] * 4, *[SMILING] * 5), window_s=window_s)
    rising = [e.t for e in estimates if e.trend and e.trend["pleasure"] > 0.501]
    assert (rising[0], rising[-1]) == pytest.approx((12.5, 12 + 2 * window_s - 0.1))


def test_a_faster_rate_changes_nothing_and_a_slow_one_still_works():
    face = shown("face", CALM, SMILING)
    usual, fast, slow = (at(follow(face, rate_hz=hz), 6) for hz in (2, 100, 0.5))
    assert told(usual) == told(fast)
    assert slow.trend == pytest.approx(usual.trend)


def test_a_saved_engine_goes_on_with_the_same_trend():
    items = list(inputs(heart(), skin([20, 31]), shown("face", *[CALM, SMILING] * 10), rate_hz=10))
    engine, cut = Engine(Recipe(trend={"method": "measures", "window_s": 5})), len(items) // 2
    drive(items[:cut], engine)
    restored = Engine.restore(msgpack.unpackb(msgpack.packb(engine.save()), strict_map_key=False))
    ahead, again = (
        [told(e) for e in drive(items[cut:], own).estimates] for own in (engine, restored)
    )
    assert ahead == again
    assert len({why for _, why in ahead}) > 2


def test_a_new_channel_keeps_the_others_past_and_a_new_participant_does_not():
    items = list(inputs(shown("face", CALM, SMILING), rate_hz=2))
    drive(items[:-2], engine := Engine())
    engine.feed(Route("skin", "p1", (skin()[0],)))
    assert drive(items[-2:], engine).estimates[-1].trend["pleasure"] > 0.9
    engine.feed(Seat("p1", "next"))
    engine.feed(items[-2]._replace(stamps=np.array([6.5])))
    assert engine.feed(Tick(6.5, "p1")).estimate.trend is None


def test_the_kept_explanations_are_bounded():
    names = [name for name in Face.columns if name.endswith("_score")]
    random = np.random.default_rng(0)
    spells = [CALM | dict.fromkeys(random.choice(names, 4), 1.0) for _ in range(300)]
    run = drive(inputs(shown("face", *spells), rate_hz=2), engine := Engine())
    assert len({estimate.why for estimate in run.estimates}) > MOST_KEPT
    assert len(engine.people["p1"].follower.wording.explanations) <= MOST_KEPT


def test_the_default_explains_a_face_without_any_library_of_the_encoder():
    script = (
        "import sys; sys.modules.update(onnxruntime=None, tokenizers=None, sklearn=None)\n"
        "from tests.support.trends import *\n"
        "print(follow(shown('face', CALM, SMILING))[-1].why)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "Face: smile, perhaps pleased.\n", done.stderr


def test_a_heart_that_quickens_in_a_run_is_hardly_a_rise():
    quickening, t = heart(lambda t: np.interp(t, [30, 45], [70, 130])), waves.clock(60, 50)
    stride = np.column_stack((0 * t, 0 * t, 1 + 1.5 * np.sin(2 * np.pi * 2.7 * t)))
    sitting = at(follow(quickening), 45)
    running = at(follow(quickening, track("acc", t, stride, 50, unit="g")), 45)
    assert sitting.trend["arousal"] > 0.75
    assert running.trend["arousal"] < 0.62
    assert "faster heartbeat" in running.why
