import numpy as np
import pytest

from tests.support import waves
from tests.support.engine import run_engine, track

BEATS = waves.beat_times(150, sway_s=0.04)
INTERVALS = np.diff(BEATS)
RMSSD_MS = 1e3 * np.sqrt(np.mean(np.diff(INTERVALS) ** 2))


@pytest.mark.parametrize(
    ("unit", "factor"), [("s", 1), ("ms", 1e3), ("", 1), ("", 1e3), ("1/1024s", 1024)]
)
def test_intervals_in_any_unit(unit, factor):
    run = run_engine(track("rr", BEATS[1:], factor * INTERVALS, 0, unit=unit), extra_s=1)
    np.testing.assert_allclose(run.times("beat"), BEATS[1:], atol=1e-6)
    assert run.feature("rr.rmssd_ms")[-1] == pytest.approx(RMSSD_MS, rel=0.03)
    assert np.isfinite(run.axis()[9:]).all()


@pytest.mark.parametrize("seed", range(5))
def test_late_packets_of_several_intervals_use_each_once_at_its_own_time(seed):
    packets = np.cumsum(np.random.default_rng(seed).choice([1.0, 1.0, 3.0], 150))
    stamps = packets[np.searchsorted(packets, BEATS[1:])]
    run = run_engine(track("rr", stamps, 1e3 * INTERVALS, 0), extra_s=1)
    assert [beat.value for beat in run.found("beat")] == pytest.approx(1e3 * INTERVALS)
    assert (np.diff(run.times("beat")) > 0).all()
    np.testing.assert_allclose(run.times("beat")[30:], BEATS[31:], atol=0.25)
    assert run.feature("rr.rmssd_ms")[-1] == pytest.approx(RMSSD_MS, rel=0.05)
    assert not run.found("gap")


@pytest.mark.parametrize("lost", [1, 3, 20])
def test_a_lost_packet_is_a_gap_and_later_beats_keep_their_times(lost):
    kept = np.r_[:60, 60 + lost : len(INTERVALS)]
    run = run_engine(track("rr", BEATS[1:][kept], INTERVALS[kept], 0), extra_s=1)
    assert [gap.value for gap in run.found("gap")] == pytest.approx(
        [INTERVALS[60 : 60 + lost].sum()]
    )
    np.testing.assert_allclose(run.times("beat"), BEATS[1:][kept], atol=1e-6)


def test_zeros_are_no_reading():
    run = run_engine(track("rr", np.arange(1.0, 40), np.zeros(39), 0))
    assert not run.events
    assert run.estimates[-1].state == "no_signal"


def test_a_sampled_stream_that_holds_each_interval_gives_each_once():
    t = BEATS[1] + waves.clock(140, 100)
    held = INTERVALS[np.searchsorted(BEATS[1:], t, "right") - 1]
    run = run_engine(track("rr", t, held, 100), extra_s=1)
    np.testing.assert_allclose(run.times("beat"), BEATS[1:][BEATS[1:] < t[-1]], atol=0.02)
