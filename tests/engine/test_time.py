"""Stamps as senders really give them."""

import numpy as np
import pytest

from tests.support import waves
from tests.support.engine import count_matches, run_engine, track

RATE_HZ = 250
T = waves.clock(90, RATE_HZ)
BEATS = waves.beat_times(90)
ECG = waves.ecg(T, BEATS)
PACKETS = np.arange(len(T)).reshape(-1, 50)


def run_packets(order):
    places = PACKETS[order].ravel()
    return run_engine(track("ecg", T[places], ECG[places], RATE_HZ))


def assert_true_intervals(run, tolerance_ms=4):
    assert (np.diff(run.times("beat")) > 0).all()
    for beat in run.found("beat"):
        at = np.argmin(abs(BEATS - beat.t))
        assert (
            beat.value is None or abs(beat.value - 1e3 * (BEATS[at] - BEATS[at - 1])) < tolerance_ms
        )
    assert len(run.found("beat")) > 0.9 * len(BEATS)


def assert_no_interval_spans_a_gap(run):
    for gap in run.found("gap"):
        assert next(beat for beat in run.found("beat") if beat.t > gap.t).value is None


def test_lost_packets_are_gaps():
    run = run_packets(np.delete(np.arange(len(PACKETS)), [100, 200, 201, 333]))
    assert [gap.value for gap in run.found("gap")] == pytest.approx([0.2, 0.4, 0.2])
    assert_true_intervals(run)
    assert_no_interval_spans_a_gap(run)


def test_repeated_packets_change_nothing():
    order = np.arange(len(PACKETS))
    assert run_packets(np.sort(np.r_[order, 100, 200, 200])).events == run_packets(order).events


def test_swapped_packets_keep_time_monotonic():
    order = np.arange(len(PACKETS))
    order[[100, 101, 300, 301]] = 101, 100, 301, 300
    run = run_packets(order)
    assert run.found("gap")
    assert_true_intervals(run)
    assert_no_interval_spans_a_gap(run)


def test_samples_that_are_not_numbers_are_a_gap():
    run = run_engine(track("ecg", T, np.where((T > 30) & (T < 31), np.nan, ECG), RATE_HZ))
    assert [gap.value for gap in run.found("gap")] == pytest.approx([1], abs=0.01)
    assert_true_intervals(run)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("is_backdated", [True, False])
def test_packets_stamped_on_arrival_with_stalls_are_evened_out(seed, is_backdated):
    arrivals = T[PACKETS[:, -1]] + np.random.default_rng(seed).exponential(0.01, len(PACKETS))
    arrivals[[150, 300]] += 0.5
    stamps = np.repeat(np.maximum.accumulate(arrivals), 50)
    stamps -= np.tile(np.arange(49, -1, -1) / RATE_HZ, len(PACKETS)) * is_backdated
    run = run_engine(track("ecg", stamps, ECG, RATE_HZ))
    assert not run.found("gap")
    assert_true_intervals(run, tolerance_ms=25)
    assert run.feature("ecg.rmssd_ms")[-1] == pytest.approx(1e3 * np.diff(BEATS, 2).std(), rel=0.05)


@pytest.mark.parametrize("nominal_hz", [0, 25, 245, 2500])
def test_the_stamps_outrank_a_wrong_nominal_rate(nominal_hz):
    run = run_engine(track("ecg", T, ECG, nominal_hz))
    assert not run.found("gap")
    assert_true_intervals(run)


def test_markers_stay_aligned_with_a_device_that_runs_fast_for_an_hour():
    t, beats = waves.clock(3600, 130 * 1.0001), waves.beat_times(3600)
    marked = beats[-10]
    run = run_engine(
        track("ecg", t + waves.noise(t, 0.001), waves.ecg(t, beats), 130),
        track("markers", [marked], np.array(["on the beat"], object), 0),
        rate_hz=0.2,
    )
    assert count_matches(run.times("beat"), run.times("marker"), 0.005) == 1
    assert not run.found("gap")


@pytest.mark.parametrize("gap_s", [3, 40])
@pytest.mark.parametrize(("kind", "make"), [("ecg", waves.ecg), ("ppg", waves.ppg)])
def test_heart_rate_is_back_within_15_s_of_a_gap(kind, make, gap_s):
    kept = (T < 20) | (20 + gap_s < T)
    run = run_engine(track(kind, T[kept], make(T, BEATS)[kept], RATE_HZ))
    assert run.feature(f"{kind}.heart_rate_bpm")[20 + gap_s + 10 :] == pytest.approx(70, abs=2)
    assert (run.estimates[30].state == "no_signal") == (gap_s == 40)


def test_one_lost_sample_is_a_gap():
    run = run_engine(track("ecg", np.delete(T, 5000), np.delete(ECG, 5000), RATE_HZ))
    assert [gap.value for gap in run.found("gap")] == pytest.approx([1 / RATE_HZ])
