"""Learning from self-reports, and from a participant's past."""

import json
import math

import msgpack
import numpy as np
import pytest

from hsdaemon.affect import EMOTIONS, likeliest
from hsdaemon.channels.face import Face
from hsdaemon.channels.face_columns import EMOTION_COLUMNS
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Seat, Tick
from hsdaemon.engine.router import Router
from hsdaemon.fusion.personal.memory import BINS, MOST_LABELS, Preferences
from hsdaemon.learning.corpus import RATED_AXES, play, read_sessions, read_traces
from hsdrivers.stream import Chunk
from tests.support import waves
from tests.support.engine import drive, inputs, track
from tests.support.person import engine_with, heart, label, telling
from tests.support.speaking import ROUTE, TYPICAL, speaking

STEADY = list(inputs(heart(1000)))
PLAIN = drive(STEADY).axis()


def shift(*labels, engine=None):
    return drive(telling(STEADY, *labels), engine or engine_with(learn=True)).axis() - PLAIN


def test_by_default_a_label_is_an_event_and_changes_nothing():
    run = drive(telling(STEADY, label(100.5, "anger", arousal=0.8)))
    assert [(event.t, event.value) for event in run.found("label")] == [
        (100.5, "anger arousal=0.8")
    ]
    np.testing.assert_array_equal(run.axis(), PLAIN)
    assert "mood" not in run.estimates[-1].extras


def test_one_report_counts_at_the_next_tick_and_mostly_passes():
    moved = shift(label(100.5, arousal=0.5))
    assert moved[98] == 0
    assert moved[99] > 0.3 > 0.15 > moved[-1] > 0


def test_reports_that_agree_teach_a_lasting_offset():
    moved = shift(*(label(t, arousal=0.6) for t in range(60, 500, 60)))
    assert (PLAIN + moved)[-1] == pytest.approx(0.6, abs=0.1)


def test_reports_teach_which_channel_to_believe():
    def is_racing(t):
        return t % 240 > 120

    t = waves.clock(2400, 8)
    sweat = waves.eda(t, [s for s in range(5, 2400, 5) if s % 340 > 200])
    items = list(
        inputs(heart(2400, lambda t: 95 if is_racing(t) else 65), track("eda", t, sweat, 8))
    )
    labels = [label(t, arousal=0.7 * is_racing(t) - 0.1) for t in range(110, 1800, 60)]
    truth = 0.7 * is_racing(drive(items).t) - 0.1
    before, after = (
        (drive(telling(items, *labels), engine := engine_with(learn=learn)).axis() - truth)[-480:]
        for learn in (False, True)
    )
    weights = engine.people["p1"].tuning.learner.axes["arousal"].weights
    assert weights["rr"] > 0 > weights["eda"]
    assert after.std() < 0.9 * before.std()


def test_a_label_invents_no_axis_and_one_without_a_signal_teaches_nothing():
    run = drive(
        telling(STEADY, label(0.5, arousal=1), label(99, stance=1)), engine_with(learn=True)
    )
    np.testing.assert_array_equal(run.axis(), PLAIN)
    assert np.isnan(run.axis("stance")).all()


def test_a_report_of_minutes_ago_teaches_nothing_however_few_the_ticks_since():
    late = label(300.0, arousal=1.0)
    late.values[0, 0] = 150
    assert not shift(late)[30:].any()


def test_an_emotion_teaches_the_axes_where_no_channel_tells_emotions():
    assert shift(label(100, "anger"))[100] > 0.2


def test_the_oldest_reports_make_way():
    shift(
        *(label(t, arousal=0.2) for t in range(50, 300)), engine=(engine := engine_with(learn=True))
    )
    assert len(engine.people["p1"].remember()["ratings"]["arousal"]) == MOST_LABELS


QUIET_ANGER = 0.45 * TYPICAL["anger"] + 0.55 * TYPICAL["neutral"]
LESSON = speaking([QUIET_ANGER, TYPICAL["neutral"], TYPICAL["sadness"]] * 2)
NAMED = [label(3 * at + 0.5, e) for at, e in enumerate(["anger", "neutral", "sadness"] * 2)]


def emotions_of(items, engine):
    return [likeliest(estimate.emotions) for estimate in drive(items, engine).estimates]


def test_labelled_speech_corrects_later_speech_and_not_the_next_participants():
    later = speaking([QUIET_ANGER, TYPICAL["neutral"], TYPICAL["happiness"]], start=60)
    engine = engine_with(learn=True, smoothing_s=0)
    said = emotions_of([ROUTE, *telling([*LESSON, *later], *NAMED)], engine)
    assert said[0] == "neutral"
    assert said[-3:] == ["anger", "neutral", "happiness"]
    assert emotions_of([Seat("p1", "next"), *later], engine)[0] == "neutral"


def test_a_face_that_rests_sadly_is_taught_to_read_as_neutral():
    shares = dict.fromkeys(EMOTIONS, 0.03) | {"sadness": 0.5, "neutral": 0.35}
    known = dict(zip(EMOTION_COLUMNS, shares.values(), strict=True)) | {"quality": 1.0}
    row = np.array([[known.get(name, 0.0) for name in Face.columns]])
    items = [Router([]).route("face", Face.stream("face", "camera", "p1"), None)[0]]
    for t in np.arange(0, 20, 0.2).tolist():
        items += Chunk("face", np.array([t]), row), Tick(t, "p1")
    run = drive(telling(items, label(10, "neutral")), engine_with(learn=True))
    assert [likeliest(run.estimates[at].emotions) for at in (49, -1)] == ["sadness", "neutral"]
    assert run.axis("pleasure")[-1] > run.axis("pleasure")[49]


def test_an_engine_saved_while_it_learns_goes_on_alike():
    engine = engine_with(learn=True, profiles="unused")
    rated = [label(t, arousal=0.5) for t in (4.0, 13.0)]
    items = list(telling([ROUTE, *LESSON, *speaking([QUIET_ANGER] * 9, start=18)], *NAMED, *rated))
    drive([Seat("p1", "sub-07", {"is_profile": True}), *items[:14]], engine)
    restored = Engine.restore(msgpack.unpackb(msgpack.packb(engine.save())))
    ours, theirs = (drive(items[14:], each).estimates for each in (engine, restored))
    assert [(e.axes, e.emotions, e.extras) for e in ours] == [
        (e.axes, e.emotions, e.extras) for e in theirs
    ]


def seated(memory, **person):
    engine = engine_with(profiles="unused", **person)
    engine.feed(Seat("p1", "sub-07", json.loads(json.dumps(memory | {"is_profile": True}))))
    return engine


def test_what_was_learned_lasts_in_a_profile_but_counts_only_with_learning_on():
    shift(
        *(label(t, arousal=0.6) for t in range(60, 500, 60)),
        engine=(first := seated({}, learn=True)),
    )
    memory = {"ratings": first.people["p1"].remember()["ratings"]}
    assert shift(engine=seated(memory, learn=True, prior_weight=0))[30] > 0.4
    assert shift(engine=(off := seated(memory, prior_weight=0)))[30] == 0
    assert off.people["p1"].remember()["ratings"] == memory["ratings"]
    declined = memory | {"preferences": {"learn": False}}
    assert shift(engine=seated(declined, learn=True, prior_weight=0))[30] == 0


def usually_at(arousal):
    return {
        "axis_histograms": {
            "arousal": [3600.0 * (at == round(10 + 10 * arousal)) for at in range(BINS)]
        }
    }


def test_past_states_pull_a_doubtful_estimate_but_not_a_far_one():
    near, far = (shift(engine=seated(usually_at(PLAIN[30] + gap)))[30] for gap in (0.3, 0.95))
    assert 0.02 < near < 0.25 * 0.3
    assert 0 <= far < near
    assert shift(engine=seated(usually_at(0.3) | {"preferences": {"prior": False}}))[30] == 0


def test_past_emotions_tip_a_tie():
    tie = [ROUTE, *speaking([TYPICAL["sadness"] * 0.49 + TYPICAL["neutral"] * 0.51])]
    often = [seated({"emotion_histogram": {name: 36000.0}}) for name in ("sadness", "neutral")]
    assert [emotions_of(tie, engine) for engine in often] == [["sadness"], ["neutral"]]


def test_mood_is_the_slow_level():
    items = list(inputs(heart(700, lambda t: 65 if t < 640 else 110)))
    run = drive(items, seated({}, prior_weight=0))
    assert run.estimates[-1].extras["mood"]["arousal"] == pytest.approx(
        np.nanmean(run.axis()), abs=0.01
    )
    assert run.axis()[-1] > np.nanmean(run.axis()) + 0.3


def test_an_ignored_channel_is_reported_but_has_no_part():
    t = waves.clock(60, 8)
    sweat = track("eda", t, waves.eda(t, range(5, 60, 6)), 8)
    (engine := Engine()).feed(Seat("p1"))
    engine.people["p1"].prefer(Preferences(ignore=["rr"]))
    last = drive(inputs(heart(59, 100), sweat), engine).estimates[-1]
    assert last.axes == drive(inputs(sweat)).estimates[-1].axes
    assert {vote.channel for vote in last.votes} == {"rr", "eda"} > set(last.weights)


def test_ten_reports_lower_the_later_error_on_case(data):
    squares = {False: [], True: []}
    for session in read_sessions(data / "physio" / "case_eda")[:4]:
        items, end = list(play(session)), math.floor(session.segments[-1].end)
        truth = read_traces(session.parts[0][0], np.arange(end + 1.0))
        times = np.linspace(0, end / 2, 11)[1:].astype(int).tolist()
        said = [{axis: truth[axis][t - 10 : t].mean() for axis in RATED_AXES} for t in times]
        labels = [label(float(t), **own) for t, own in zip(times, said, strict=True)]
        for learn, own in squares.items():
            run = drive(telling(items, *labels), engine_with(learn=learn))
            errors = [
                run.axis(axis) - rated
                for axis, rated in read_traces(session.parts[0][0], run.t).items()
            ]
            own.append(np.nanmean(np.square(errors)[:, run.t > times[-1]]))
    assert np.mean(squares[True]) < np.mean(squares[False])
