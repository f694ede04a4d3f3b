import pytest
from pydantic import ValidationError

from hsdaemon.affect import likeliest
from hsdaemon.config.fusion import Fusion
from tests.support.fusion import Panel, feels, says

STRESSOR = {"marker": "stroop", "arousal": 0.6, "stance": -0.5, "sd": 0.3, "until": "rest"}


def calm(**settings):
    return Panel("ecg", **settings).show("ecg", says(arousal=0.0))


def test_markers_colour_nothing_by_default():
    panel = calm()
    before = panel.after()
    panel.mark("stroop")
    assert panel.after() == before


def test_a_prior_pulls_only_measured_axes_and_is_named_in_the_estimate():
    panel = calm(prior=[STRESSOR])
    panel.mark("stroop")
    fused = panel.after()
    assert fused.axes == {"arousal": pytest.approx((0.3, 0.3))}
    assert fused.extras == {"prior": "stroop"}
    assert panel.show("ecg", quality=0.0).after().axes == {}


@pytest.mark.parametrize(
    ("marker", "later_s", "holds"),
    [("trial 2", 50, True), ("trial 2", 61, False), ("rest", 1, False)],
)
def test_a_prior_ends_by_time_or_by_its_marker(marker, later_s, holds):
    panel = calm(prior=[STRESSOR])
    panel.mark("stroop")
    panel.mark(marker)
    assert (panel.after(later_s).axes["arousal"][0] > 0) == holds


def test_a_trigger_code_is_a_marker_and_emotions_follow_the_pull():
    panel = Panel("face", prior=[{"marker": 12, "arousal": 0.9}])
    assert (
        likeliest(panel.show("face", feels(fear=0.4, sadness=0.45)).after().emotions) == "sadness"
    )
    panel.mark("12")
    assert likeliest(panel.after().emotions) == "fear"


@pytest.mark.parametrize(
    ("priors", "message"),
    [([{"marker": "go"}], "say what to expect"), ([STRESSOR] * 2, "two priors")],
)
def test_mistakes_in_priors_are_named(priors, message):
    with pytest.raises(ValidationError, match=message):
        Fusion(prior=priors)
