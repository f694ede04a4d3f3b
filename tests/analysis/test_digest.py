"""A summary tells of the configured estimates, also where a voice or a face has a part."""

import numpy as np
import pytest

from hsdaemon.analysis.digest import Digest
from hsdaemon.config.recipe import Recipe
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Tick
from tests.support.engine import drive, inputs
from tests.support.person import heart, label, telling
from tests.support.speaking import ROUTE, TYPICAL, row


def talking(items):
    yield ROUTE
    for item in items:
        yield from row(item.t, TYPICAL["neutral"]) if isinstance(item, Tick) else [item]


@pytest.mark.parametrize(
    "recipe", [Recipe(person={"learn": True}), Recipe(fusion={"method": "features"})]
)
def test_the_summary_holds_what_self_reports_and_the_joined_model_changed(recipe):
    items = talking(inputs(heart(120, lambda t: 60 if t < 40 else 100)))
    run, digest = drive(telling(items, label(20, arousal=1.0)), Engine(recipe)), Digest(recipe)
    for estimate in run.estimates:
        digest.add(estimate)
    assert digest.summary()["arousal"] == pytest.approx(np.nanmean(run.axis()), abs=0.01)
