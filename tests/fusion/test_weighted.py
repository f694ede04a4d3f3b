import math

import pytest

from hsdaemon.affect import UNKNOWN, Decision, Vote
from hsdaemon.fusion.weighted import WeightedFusion


def vote(channel, mean, *, sd=0.3, quality=1.0, age_s=0.0, organ="", axis="arousal"):
    return Vote(channel, organ, quality, age_s, Decision({axis: (mean, sd)}))


def fuse(*votes):
    return WeightedFusion(2.0).fuse(0.0, list(votes))


@pytest.mark.parametrize("doubt", [{"sd": 0.6}, {"quality": 0.25}, {"age_s": 5.0}])
def test_spread_quality_and_age_each_cost_weight(doubt):
    fused = fuse(vote("a", 0.0), vote("b", 1.0, **doubt))
    assert fused.axes["arousal"][0] == pytest.approx(0.2)
    assert fused.weights == pytest.approx({"a": 0.8, "b": 0.2})


def test_one_heart_gets_one_vote():
    hearts = [vote(name, 0.8, organ="heart") for name in ("ecg", "ppg", "rr")]
    assert fuse(vote("eda", 0.0), *hearts).axes["arousal"] == pytest.approx((0.4, 0.5))


def test_an_axis_that_nothing_speaks_to_is_left_out():
    fused = fuse(vote("emg", -0.5, axis="pleasure"), Vote("ecg", "heart", 0.0, None, UNKNOWN))
    assert list(fused.axes) == ["pleasure"]
    assert fuse().axes == {}


@pytest.mark.parametrize("rate_hz", [1, 50])
def test_smoothing_goes_by_time_and_not_by_ticks(rate_hz):
    fusion = WeightedFusion(2.0)
    fusion.fuse(0.0, [vote("a", 0.0)])
    means = [
        fusion.fuse(n / rate_hz, [vote("a", 1.0)]).axes["arousal"][0]
        for n in range(1, 2 * rate_hz + 1)
    ]
    assert means[-1] == pytest.approx(1 - 1 / math.e)
