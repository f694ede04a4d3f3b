import msgpack
import pytest

from hsdaemon.affect import likeliest
from hsdaemon.analysis.digest import Digest
from hsdaemon.config.recipe import Recipe
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Seat, Tick
from hsdaemon.engine.router import Router
from hsdrivers.stream import Column, Stream
from tests.support.engine import drive
from tests.support.speaking import ROUTE, STREAM, TYPICAL, row, speaking


def last_vote(items):
    return drive([ROUTE, *items]).estimates[-1].votes[0].decision


def test_a_speakers_bias_is_learned_and_forgotten_with_them():
    bias = 0.7 * (TYPICAL["sadness"] - TYPICAL["neutral"])
    session = speaking([scores + bias for scores in TYPICAL.values()] * 8)
    neutral = speaking([TYPICAL["neutral"] + bias], start=200)
    assert likeliest(last_vote(neutral).emotions) == "sadness"
    assert likeliest(last_vote([*session, *neutral]).emotions) == "neutral"
    assert last_vote([*session, Seat("p1", "next"), *neutral]) == last_vote(neutral)


def test_lasting_anger_stays_anger():
    angry = [TYPICAL["anger"]]
    assert last_vote(speaking(angry * 100))[:2] == last_vote(speaking(angry))[:2]


def test_a_restored_engine_goes_on_alike():
    items = speaking([scores + 1 for scores in TYPICAL.values()] * 4)
    drive([ROUTE, *items[:31]], engine := Engine())
    restored = Engine.restore(msgpack.unpackb(msgpack.packb(engine.save())))
    ours, theirs = (drive(items[31:], each).estimates for each in (engine, restored))
    assert [(e.axes, e.emotions) for e in ours] == [(e.axes, e.emotions) for e in theirs]


def test_the_summary_counts_the_last_word_on_an_utterance():
    guesses = [*row(1, TYPICAL["sadness"], 1), Tick(1.3, "p1"), Tick(1.6, "p1")]
    digest = Digest(Recipe())
    for estimate in drive([ROUTE, *guesses, *row(2, TYPICAL["anger"], 2)]).estimates:
        digest.add(estimate)
    assert digest.summary()["emotion"] == "anger"
    assert digest.summary()["arousal"] == pytest.approx(TYPICAL["anger"][7], abs=1e-3)


def test_raw_sound_is_passed_over_and_foreign_features_are_refused():
    router = Router([])
    route, problems = router.route("a", Stream("mic", "Audio", 48_000, (Column(),)), None)
    assert (route.signals, problems) == ((), [])
    other = Stream("mic", "Voice", 0, (Column("x"),), source_id=STREAM.source_id)
    assert "another version's" in router.route("b", other, None)[1][0]
