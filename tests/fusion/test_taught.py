"""A lab's own model beside the rest of the engine."""

import math

import pytest

from hsdaemon.config.recipe import Recipe
from hsdaemon.config.trend_model import FORMAT
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Route, Seat, Tick
from hsdaemon.models.lab import JOINED
from hsdaemon.signals import Signal
from tests.support import waves
from tests.support.engine import drive, inputs, track
from tests.support.person import heart

ALWAYS_CALM = {
    **{"method": "logistic", "inputs": ["rr.heart_rate_bpm"], "low": [0], "high": [200]},
    **{"usual": [70], "projection": [[0, 0]], "offsets": [1, -1], "sd": 0.3},
}
MODEL = {
    **{"target": "axes", "classes": [], "kinds": {"rr": "rr"}},
    "classifiers": {reader: {"arousal": ALWAYS_CALM} for reader in ("rr", JOINED)},
}
T = waves.clock(60, 8)
SKIN = track("eda", T, waves.eda(T), 8)


def taught(method):
    return Engine(Recipe(models={"file": MODEL}, fusion={"method": method}))


def test_its_decision_is_the_one_reported_when_another_channel_is_ignored():
    seat = Seat("p1", None, {"preferences": {"ignore": ["eda"]}})
    last = drive([seat, *inputs(heart(60), SKIN)], taught("weighted")).estimates[-1]
    assert [vote.channel for vote in last.votes] == ["rr", "eda"]
    assert last.votes[0].decision.axes["arousal"][0] == pytest.approx(math.tanh(-1))


def test_the_loss_of_its_joined_channels_goes_on_widening_when_another_stream_opens():
    before = drive(inputs(heart(30), SKIN), engine := taught("features")).estimates[-1]
    markers = Route("marks", "p1", (Signal("markers", "markers"),))
    after = drive([markers, Tick(before.t + 0.1, "p1")], engine).estimates[-1]
    assert after.axes["arousal"][1] == pytest.approx(before.axes["arousal"][1])


def test_a_labs_trend_model_reads_the_decisions_that_it_was_trained_on():
    learner = {"first": {"heart.arousal": [4.0]}, "second": {"arousal": [2.0]}}
    model = {"format": FORMAT, "method": "estimates", "window_s": 3.0, "learners": [learner]}
    items = list(inputs(heart(60, lambda t: 60 if t < 45 else 100)))
    alone, beside = (
        drive(items, Engine(Recipe(trend={"model": model}, models=models))).estimates[-1].trend
        for models in ({}, {"file": MODEL})
    )
    assert beside == alone
    assert alone["arousal"] > 0.6
