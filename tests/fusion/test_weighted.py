import math

import pytest

from hsdaemon.affect import UNKNOWN, Fused, Vote
from hsdaemon.fusion.smoothing import Smoother
from hsdaemon.fusion.weighted import mix
from tests.support.fusion import says


def vote(channel, mean, *, sd=0.3, quality=1.0, age_s=0.0, organ="", axis="arousal"):
    return Vote(channel, organ, quality, age_s, says(sd, **{axis: mean}))


@pytest.mark.parametrize("doubt", [{"sd": 0.6}, {"quality": 0.25}, {"age_s": 5.0}])
def test_spread_quality_and_age_each_cost_weight(doubt):
    fused = mix([vote("a", 0.0), vote("b", 1.0, **doubt)])
    assert fused.axes["arousal"][0] == pytest.approx(0.2)
    assert fused.weights == pytest.approx({"a": 0.8, "b": 0.2})


def test_one_heart_gets_one_vote():
    hearts = [vote(name, 0.8, organ="heart") for name in ("ecg", "ppg", "rr")]
    with_all, with_one = (mix([vote("eda", 0.0), *some]) for some in (hearts, hearts[:1]))
    assert with_all.axes["arousal"] == pytest.approx(with_one.axes["arousal"])
    assert with_all.axes["arousal"][0] == pytest.approx(0.4)


def test_an_axis_that_nothing_speaks_to_is_left_out():
    fused = mix([vote("emg", -0.5, axis="pleasure"), Vote("ecg", "heart", 0.0, None, UNKNOWN)])
    assert list(fused.axes) == ["pleasure"]
    assert mix([]).axes == {}


def test_one_sound_channel_keeps_its_spread_and_a_second_narrows_it_only_a_little():
    assert mix([vote("a", 0.2)]).axes["arousal"] == pytest.approx((0.2, 0.3))
    assert 0.26 < mix([vote(name, 0.2) for name in "abcdef"]).axes["arousal"][1] < 0.28


@pytest.mark.parametrize("doubt", [{"quality": 0.3}, {"age_s": 5.0}])
def test_a_poor_or_old_channel_alone_gives_a_wide_spread(doubt):
    assert mix([vote("a", 0.2, **doubt)]).axes["arousal"][1] > 0.44


@pytest.mark.parametrize("rate_hz", [1, 50])
def test_smoothing_goes_by_time_and_not_by_ticks(rate_hz):
    def mixture(level):
        return Fused(says(arousal=level).axes, {}, {"anger": level, "fear": 1 - level})

    smoother = Smoother(2.0)
    smoother.follow(0.0, mixture(0.0), math.inf)
    for tick in range(1, 2 * rate_hz + 1):
        axes, emotions = smoother.follow(tick / rate_hz, mixture(1.0), math.inf)
    assert axes["arousal"][0] == emotions["anger"] == pytest.approx(1 - 1 / math.e)
    assert smoother.follow(3.0, Fused({}, {}), math.inf) == ({}, None)
