import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from tests.support import waves
from tests.support.engine import count_matches, run_engine, track

BEATS = waves.beat_times(90)


def run_ecg(values=None, *, beats=BEATS, rate_hz=500, span_s=90, **options):
    t = waves.clock(span_s, rate_hz)
    return run_engine(
        track("ecg", t, values(t) if values else waves.ecg(t, beats), rate_hz), **options
    )


def assert_finds(run, beats, tolerance_s=0.01):
    found = run.times("beat")
    assert count_matches(found, beats, tolerance_s) == len(found) >= len(beats) - 2


@pytest.mark.parametrize("rate_hz", [100, 130, 256, 1000, 2048])
@pytest.mark.parametrize("gain", [1, -1, 1e3, -1e-3])
def test_beats_at_any_rate_scale_and_polarity(rate_hz, gain):
    assert_finds(run_ecg(lambda t: gain * (64 + waves.ecg(t, BEATS)), rate_hz=rate_hz), BEATS)


@pytest.mark.parametrize("rate_hz", [130, 250, 1000])
@pytest.mark.parametrize("mains_hz", [50, 60, 49.8])
def test_hum_twice_the_size_of_the_r_wave(mains_hz, rate_hz):
    run = run_ecg(lambda t: waves.ecg(t, BEATS) + waves.hum(t, mains_hz, 2), rate_hz=rate_hz)
    assert_finds(run, BEATS)


@pytest.mark.parametrize("bpm", [35, 120, 190])
def test_slow_and_fast_hearts(bpm):
    run = run_ecg(beats=waves.beat_times(90, bpm, sway_s=0.002))
    assert run.feature("ecg.heart_rate_bpm")[12:] == pytest.approx(bpm, abs=1)


def test_variability_is_that_of_the_true_beats():
    beats = waves.beat_times(130, sway_s=0.05)
    last = run_ecg(beats=beats, span_s=130).features[-1]["ecg"]
    intervals = 1e3 * np.diff(beats[beats > 68.5])
    assert last["rmssd_ms"] == pytest.approx(np.sqrt(np.mean(np.diff(intervals) ** 2)), rel=0.03)
    assert last["sdnn_ms"] == pytest.approx(intervals.std(ddof=1), rel=0.03)
    assert last["pnn50_pct"] == pytest.approx(100 * np.mean(abs(np.diff(intervals)) > 50), abs=5)
    assert last["hf_ms2"] == pytest.approx(50**2 / 2, rel=0.1)
    assert last["lf_ms2"] < 0.05 * last["hf_ms2"]


def test_premature_beats_are_found_but_kept_out_of_variability():
    beats = BEATS.copy()
    beats[10::15] -= 0.3
    run = run_ecg(beats=beats)
    assert_finds(run, beats)
    assert run.feature("ecg.rmssd_ms")[-1] == pytest.approx(
        run_ecg().feature("ecg.rmssd_ms")[-1], rel=0.1
    )
    assert run.feature("ecg.ectopic_pct")[-1] > 10


def test_low_frequency_power_is_unknown_at_first():
    run = run_ecg()
    assert np.isnan(run.feature("ecg.lf_ms2")).all()
    assert np.isnan(run.feature("ecg.hf_ms2")[:50]).all()
    assert np.isfinite(run.feature("ecg.heart_rate_bpm")[9])


def test_beats_return_after_the_signal_shrinks_tenfold():
    run = run_ecg(lambda t: waves.ecg(t, BEATS) * np.where(t < 40, 1, 0.1))
    assert count_matches(run.times("beat"), BEATS[BEATS > 46], 0.01) >= np.sum(BEATS > 46) - 1


NOT_HEARTS = {
    "white noise": lambda t: waves.noise(t, 1),
    "brown noise": lambda t: np.cumsum(waves.noise(t, 1)),
    "slow noise": lambda t: sosfilt(butter(4, 0.08, output="sos"), waves.noise(t, 1)),
    "zeros": np.zeros_like,
    "flat": lambda t: np.full(len(t), -1.5),
    "hum": lambda t: waves.hum(t, 50, 1) + waves.noise(t, 0.001),
    "rail to rail": lambda t: np.sign(np.sin(2 * np.pi * 0.6 * t)),
    "not numbers": lambda t: np.full(len(t), np.nan),
}


@pytest.mark.parametrize("name", NOT_HEARTS)
@pytest.mark.parametrize("kind", ["ecg", "ppg"])
def test_what_is_no_heart_gives_no_rate_and_no_estimate(kind, name):
    t = waves.clock(300, 250)
    run = run_engine(track(kind, t, NOT_HEARTS[name](t), 250))
    assert np.isnan(run.feature(f"{kind}.heart_rate_bpm")).all()
    assert {estimate.state for estimate in run.estimates[12:]} == {"no_signal"}


def test_an_electrode_that_comes_off_ends_the_estimate():
    run = run_ecg(lambda t: np.where(t < 40, waves.ecg(t, BEATS), 1.5))
    assert run.estimates[38].state == "ok"
    assert np.isnan(run.axis()[45:]).all()
