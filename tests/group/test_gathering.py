import math
from types import SimpleNamespace

import msgpack
import numpy as np
import pytest

from hsdaemon.affect import EMOTIONS, Decision, Estimate, State, Vote
from hsdaemon.channels.emotion_points import axes_of
from hsdaemon.config.group import Group
from hsdaemon.group.gathering import Gathering
from hsdaemon.group.likeness import synchrony
from hsdaemon.group.tone import KEYS


def showing(**given):
    """What is not given is spread evenly over the other emotions."""
    rest = (1 - sum(given.values())) / (len(EMOTIONS) - len(given))
    emotions = {name: given.get(name, rest) for name in EMOTIONS}
    return Decision(axes_of(emotions), emotions)


HAPPY, ANGRY, CALM = showing(happiness=0.9), showing(anger=0.9), showing(neutral=0.9)


def estimate_of(t, person, decision, kind="face", **features):
    channel = SimpleNamespace(signal=SimpleNamespace(kind=kind), features=features, measured_at=t)
    state, decision = (State.OK, decision) if decision else (State.NO_SIGNAL, Decision({}))
    votes = [Vote(kind, "", 1.0, 0.0, decision)]
    estimate = Estimate(t, person, None, t, state, decision.axes, decision.emotions, votes, {})
    return estimate, {kind: channel}


def meet(*people, until=25, start=0, gathering=None, rate_hz=10):
    """Each person is a decision, None for an empty seat, or a function of time that gives one."""
    gathering, tones, events = gathering or Gathering(Group()), [], []
    for t in (np.arange(start * rate_hz, until * rate_hz) / rate_hz).tolist():
        for number, person in enumerate(people, 1):
            found, decision = [], person(t) if callable(person) else person
            if tone := gathering.add(*estimate_of(t, f"p{number}", decision), found):
                tones.append(tone)
            events += [(f"p{number}" if e.channel != "group" else "group", e) for e in found]
    return tones, events


@pytest.mark.parametrize(
    ("people", "expected"),
    [
        ([HAPPY, HAPPY, CALM], "positive"),
        ([ANGRY, showing(sadness=0.45, fear=0.45), CALM], "negative"),
        ([HAPPY, ANGRY], "mixed"),
        ([HAPPY, HAPPY, HAPPY, ANGRY, ANGRY], "mixed"),
        ([HAPPY] * 8 + [ANGRY], "positive"),
        ([CALM] * 8 + [ANGRY], "neutral"),
        ([showing()] * 3, "neutral"),
        ([showing(neutral=0.45, sadness=0.25, anger=0.15, happiness=0.01)] * 3, "neutral"),
        ([showing(surprise=0.9)] * 3, "neutral"),
        ([Decision({"pleasure": (-0.6, 0.4)})] * 2, "negative"),
        ([Decision({"arousal": (0.6, 0.4)})] * 2, None),
    ],
)
def test_the_tone_of_a_room(people, expected):
    last = meet(*people, until=3)[0][-1]
    assert set(last) == set(KEYS)
    assert (last["tone"], last["people"]) == (expected, len(people))


def test_a_split_room_diverges_though_its_mean_is_bland():
    split, alike = meet(HAPPY, ANGRY, until=2)[0][-1], meet(CALM, CALM, until=2)[0][-1]
    assert abs(split["pleasure"]) < 0.2
    assert (split["positive"], split["negative"], split["strength"]) == (0.5, 0.5, 1)
    assert split["divergence"] > 0.3 > 0.01 > alike["divergence"]


def test_one_message_a_tick_and_none_for_one_person():
    times = [tone["t"] for tone in meet(HAPPY, CALM, CALM, until=5)[0]]
    assert times[0] <= 0.5
    assert np.diff(times) == pytest.approx(0.1)
    assert not meet(HAPPY)[0]
    assert not meet(HAPPY, None)[0]


def test_people_join_and_leave_and_the_tone_follows_within_its_window():
    def leaver(t):
        return ANGRY if t < 10 else None

    def joiner(t):
        return HAPPY if 5 < t < 40 else None

    tones, events = meet(leaver, leaver, joiner, lambda t: HAPPY if t > 8 else None, until=70)
    at = {round(tone["t"], 1): (tone["people"], tone["tone"]) for tone in tones}
    assert [at[t] for t in (4, 15, 31, 45)] == [
        *((2, "negative"), (2, "mixed"), (2, "positive"), (1, "positive"))
    ]
    assert at[9][0] == 4
    assert 60 < max(at) < 64
    assert [e.value for _, e in events if e.kind == "tone"] == ["mixed", "positive"]


def test_a_seat_that_stops_ticking_does_not_stall_the_group():
    gathering = Gathering(Group())
    meet(HAPPY, HAPPY, HAPPY, until=2, gathering=gathering)
    last = meet(HAPPY, HAPPY, start=2, until=8, gathering=gathering)[0][-1]
    assert (last["t"], last["people"]) == (7.9, 2)


def test_a_tone_from_faces_alone_is_marked_and_unclear_speech_counts_but_is_no_head():
    gathering = Gathering(Group())
    assert meet(CALM, CALM, until=2, gathering=gathering)[0][-1]["faces_only"] is True
    for t in range(2, 12):
        gathering.overhear(*estimate_of(t, "room", ANGRY, "voice"))
        last = meet(CALM, CALM, start=t, until=t + 1, gathering=gathering)[0][-1]
    assert (last["faces_only"], last["basis"]) == (False, "face+voice")
    assert (last["tone"], last["people"]) == ("negative", 2)


@pytest.mark.parametrize("rate_hz", [2, 10, 30])
def test_a_change_is_found_once_for_the_person_and_for_the_group(rate_hz):
    def cheered(t):
        return CALM if t < 10 else HAPPY

    events = meet(cheered, cheered, CALM, rate_hz=rate_hz)[1]
    changes = [(who, e.t, e.value) for who, e in events if e.kind == "change"]
    assert changes == [
        (who, pytest.approx(10.5, abs=0.5), "happiness") for who in ("p1", "p2", "group")
    ]


def test_a_flash_or_a_weak_emotion_is_no_change():
    def flash(t):
        return ANGRY if 5 <= t < 5.8 else CALM

    def weak(t):
        return CALM if t < 5 else showing(sadness=0.35, neutral=0.3)

    assert not [event for _, event in meet(flash, weak)[1] if event.kind == "change"]


@pytest.mark.parametrize("sign", [1, -1])
def test_arousal_and_heart_rate_that_move_together(sign):
    gathering = Gathering(Group())
    for t in (np.arange(100) / 2).tolist():
        for person, way in (("p1", 1), ("p2", sign)):
            decision = Decision({"arousal": (0.3 * math.sin(t / 3), 0.3)})
            bpm = 70 + 5 * way * math.sin(t / 2)
            tone = gathering.add(*estimate_of(t, person, decision, heart_rate_bpm=bpm), [])
        if t == 5:
            assert tone["arousal_synchrony"] is None
    assert (tone["arousal_synchrony"], tone["heart_synchrony"]) == pytest.approx((1, sign))


def test_synchrony_is_the_mean_of_pandas_s_pairwise_correlations():
    import pandas as pd

    random = np.random.default_rng(0)
    courses = 70 + random.normal(size=(4, 120)) + random.normal(size=120)
    courses[random.random(courses.shape) < 0.2] = np.nan
    expected = pd.DataFrame(courses.T).corr().to_numpy()[np.triu_indices(4, 1)].mean()
    assert synchrony(np.vstack((courses, np.full(120, 71.3)))) == pytest.approx(expected)
    assert synchrony(np.full((2, 120), 71.3)) is None


def test_a_restored_gathering_goes_on_exactly():
    people = (
        lambda t: showing(happiness=0.5 + 0.4 * math.sin(t)),
        lambda t: CALM if t < 21 else ANGRY,
    )
    first, second = Gathering(Group()), Gathering(Group())
    meet(*people, until=21.7, gathering=first)
    second.restore(msgpack.unpackb(msgpack.packb(first.save())))
    results = [meet(*people, start=21.7, until=40, gathering=g) for g in (first, second)]
    assert results[0] == results[1]
    assert results[0][1]
