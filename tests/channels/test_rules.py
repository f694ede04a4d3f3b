"""The channels that decide by published cues, and temperature, which does not decide."""

import numpy as np
import pytest

from tests.support import waves
from tests.support.engine import run_engine, track


@pytest.mark.parametrize("rate_hz", [5, 25, 1000])
@pytest.mark.parametrize("per_min", [5, 15, 40])
def test_breathing_rate_and_depth(rate_hz, per_min):
    t = waves.clock(120, rate_hz)
    last = run_engine(track("rsp", t, 500 + 3 * waves.rsp(t, per_min), rate_hz)).features[-1]["rsp"]
    assert last["rate_per_min"] == pytest.approx(per_min, rel=0.03)
    assert last["amplitude_au"] == pytest.approx(6, rel=0.2)
    assert (last["band3_share"] > 0.9) == (per_min == 15)


def test_quicker_breathing_reads_as_arousal_with_a_wide_spread():
    t = waves.clock(240, 25)
    run = run_engine(track("rsp", t, np.where(t < 120, waves.rsp(t, 13), waves.rsp(t, 24)), 25))
    assert run.axis()[115] < 0.05 < 0.3 < run.axis()[-1]
    assert run.estimates[-1].axes["arousal"][1] > 0.6


@pytest.mark.parametrize(("kind", "rate_hz"), [("rsp", 10), ("rsp", 100), ("eeg", 256)])
def test_white_noise_decides_nothing(kind, rate_hz):
    t = waves.clock(200, rate_hz)
    assert np.isnan(run_engine(track(kind, t, waves.noise(t, 10), rate_hz)).axis()).all()


@pytest.mark.parametrize("level", [0.0, 30.0])
@pytest.mark.parametrize("kind", ["rsp", "emg", "eeg", "temp"])
def test_a_flat_line_decides_nothing(kind, level):
    t = waves.clock(40, 250)
    run = run_engine(track(kind, t, np.full(len(t), level), 250))
    assert np.isnan(run.axis()).all()
    assert not run.events


@pytest.mark.parametrize("rate_hz", [200, 1000])
@pytest.mark.parametrize("mains_hz", [50, 60])
def test_emg_bursts_through_hum(rate_hz, mains_hz):
    t, starts = waves.clock(60, rate_hz), np.arange(10, 55, 10)
    values = waves.emg(t, zip(starts, starts + 2, strict=True)) + waves.hum(t, mains_hz, 0.2)
    run = run_engine(track("emg", t, 1e3 * values, rate_hz, unit="uV"))
    np.testing.assert_allclose(run.times("burst"), starts, atol=0.15)
    assert run.feature("emg.envelope_mv")[[7, 10]] == pytest.approx([0.004, 0.04], rel=0.4)


@pytest.mark.parametrize(("site", "sign"), [("brow", -1), ("cheek", 1), (None, np.nan)])
def test_only_facial_muscles_speak_to_pleasure(site, sign):
    t = waves.clock(60, 500)
    run = run_engine(track("emg", t, waves.emg(t, [(40, 60)]), 500, site=site))
    np.testing.assert_equal(np.sign(run.axis("pleasure")[-1]), sign)
    assert abs(run.axis()[38]) < 0.05 < 0.3 < run.axis()[-1]


def test_clipped_emg_decides_nothing():
    t = waves.clock(30, 1000)
    assert np.isnan(run_engine(track("emg", t, waves.noise(t, 10).clip(-1, 1), 1000)).axis()).all()


@pytest.mark.parametrize(
    ("unit", "convert"), [("", np.copy), ("F", lambda c: 1.8 * c + 32), ("K", lambda c: c + 273.15)]
)
def test_temperature_level_and_slope(unit, convert):
    t = waves.clock(120, 4)
    last = run_engine(track("temp", t, convert(33 - 0.2 * t / 60), 4, unit=unit)).features[-1][
        "temp"
    ]
    assert last == pytest.approx({"level_c": 32.6, "slope_c_per_min": -0.2}, abs=0.01)


def run_eeg(left, right, rate_hz=256):
    t = waves.clock(90, rate_hz)
    values = 800 + np.column_stack((left(t), right(t))) + waves.hum(t, 60, 300)[:, None]
    return run_engine(track("eeg", t, values, rate_hz, labels=("EEG_AF7", "EEG_AF8")))


@pytest.mark.parametrize("rate_hz", [128, 256, 1000])
def test_eeg_bands_and_asymmetry(rate_hz):
    run = run_eeg(lambda t: waves.eeg(t, 15), lambda t: waves.eeg(t, 30, seed=1), rate_hz)
    last = run.features[-1]["eeg"]
    assert last["alpha_uv2"] == pytest.approx((15**2 + 30**2) / 4, rel=0.15)
    assert last["frontal_asymmetry_ln"] == pytest.approx(np.log(4), abs=0.2)
    assert last["artefact_share"] == 0


def test_beta_gaining_on_alpha_reads_as_arousal():
    def wave(t):
        return np.where(t < 60, waves.eeg(t, 15, 3), waves.eeg(t, 5, 8))

    arousal = run_eeg(wave, wave).axis()
    assert abs(arousal[55]) < 0.15 < 0.4 < arousal[-1]


def test_no_eeg_power_outlasts_a_long_gap():
    t = waves.clock(20, 256)
    values = np.concatenate((waves.eeg(t, 40), waves.eeg(t, 10)))
    run = run_engine(track("eeg", np.concatenate((t, t + 50)), values, 256))
    assert np.nanmax(run.feature("eeg.alpha_uv2")[run.t > 50]) < 2 * 10**2 / 2


def test_blinks_are_left_out_of_the_bands():
    def blinking(t):
        return waves.eeg(t) + waves.bumps(t, np.arange(5, 90, 6), [(0, 0.08, 400)])

    blinks, clean = (run_eeg(wave, wave).features[-1]["eeg"] for wave in (blinking, waves.eeg))
    assert 0.2 < blinks["artefact_share"] < 0.7
    assert blinks["delta_uv2"] < 2 * clean["delta_uv2"]
