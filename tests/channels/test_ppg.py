import numpy as np
import pytest

from tests.support import waves
from tests.support.engine import run_engine, track


@pytest.mark.parametrize("rate_hz", [25, 64, 500])
@pytest.mark.parametrize("gain", [1, -2000])
def test_rate_variability_and_amplitude_either_way_up(rate_hz, gain):
    t, beats = waves.clock(90, rate_hz), waves.beat_times(90, 66, sway_s=0.04)
    run = run_engine(track("ppg", t, 1e5 + gain * waves.ppg(t, beats), rate_hz))
    rmssd_ms = 1e3 * np.sqrt(np.mean(np.diff(beats, 2) ** 2))
    assert run.feature("ppg.heart_rate_bpm")[9:] == pytest.approx(66, abs=1.5)
    assert run.feature("ppg.rmssd_ms")[-1] == pytest.approx(rmssd_ms, rel=0.15)
    assert run.feature("ppg.amplitude_au")[-1] == pytest.approx(abs(gain), rel=0.3)


def test_the_accelerometer_keeps_steps_from_passing_for_beats():
    t = waves.clock(90, 100)
    steps = np.sin(2 * np.pi * 2.6 * t) * (t > 20)
    pulse = track(
        "ppg", t, waves.ppg(t, waves.beat_times(90, 105, 0.005)) + 3 * np.roll(steps, 7), 100
    )
    wrist = track(
        "acc", t, np.column_stack((0.6 * steps, waves.noise(t, 0.01), 1 + 0.2 * steps)), 100
    )
    assert run_engine(pulse).feature("ppg.heart_rate_bpm")[-1] == pytest.approx(156, abs=3)
    run = run_engine(pulse, wrist)
    assert run.feature("ppg.heart_rate_bpm")[30:] == pytest.approx(105, abs=3)
    assert run.feature("acc.movement_g")[-1] == pytest.approx(0.45, abs=0.05)
    assert not np.any(abs(np.diff(run.times("beat")[run.times("beat") > 35]) - 60 / 156) < 0.02)


def test_a_pulse_with_no_steeper_side_keeps_to_one_polarity():
    t = waves.clock(90, 250)
    run = run_engine(track("ppg", t, np.sin(2 * np.pi * 1.2 * t), 250))
    assert run.feature("ppg.rmssd_ms")[-1] < 3
