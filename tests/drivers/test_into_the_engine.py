"""What the engine makes of a serial link's faults, on a simulated clock."""

import numpy as np
import pytest

from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Route, Tick
from hsdaemon.signals import Signal
from hsdrivers.cyton import Cyton
from hsdrivers.emulators.cyton import CytonFirmware
from hsdrivers.stamper import Stamper
from hsdrivers.stream import Chunk
from tests.support.devices import made_up_waves

FIRMWARE = CytonFirmware(made_up_waves(bpm=72))
BATCHES = [FIRMWARE.frames(np.arange(10 * n, 10 * n + 10)) for n in range(1250)]


def results(batches, pace=1.0):
    parser, engine = Cyton(port="-").parser(has_daisy=False), Engine()
    stamper, random = Stamper(parser.feed.counter), np.random.default_rng(0)
    engine.feed(Route("", "p1", (Signal("ecg", "ecg", (0,), 250, "uV"),)))
    for number, data in enumerate(batches):
        now = 100 + 0.04 * number / pace + random.uniform(0, 0.03)
        for run in parser.parse(data):
            for stamps, values in stamper.stamp(run.counts, run.values, now):
                engine.feed(Chunk("", stamps, values))
        yield engine.feed(Tick(now, "p1"))


def test_no_interval_spans_lost_bytes_and_repeats_do_no_harm():
    batches = list(BATCHES)
    batches[400] = batches[400][:100]
    batches[401:464] = [b""] * 63  # Longer than the counter's wrap.
    batches[800] += batches[799] + batches[800]
    events = [event for result in results(batches) for event in result.events]
    [gap_s] = [event.value for event in events if event.kind == "gap"]
    assert gap_s == pytest.approx(2.55, abs=0.02)
    intervals_ms = [event.value for event in events if event.kind == "beat" and event.value]
    assert len(intervals_ms) > 45
    assert intervals_ms == pytest.approx([60_000 / 72] * len(intervals_ms), abs=10)


def test_a_device_at_nine_tenths_of_real_time_grows_old():
    ages_s = [result.estimate.votes[0].age_s for result in results(BATCHES, pace=0.9)]
    assert ages_s[300] < 2 < 4 < ages_s[-1]
