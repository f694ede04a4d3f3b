import numpy as np
import pytest
from scipy import signal, stats

from hsdaemon.dsp.filters import Filter, highpass, hum_notches, lowpass
from hsdaemon.dsp.grid import Grid
from hsdaemon.dsp.statistics import band_powers, describe, strongest_correlation

VALUES = 3 + np.random.default_rng(0).normal(size=2000)


@pytest.mark.parametrize("order", [2, 4])
@pytest.mark.parametrize("design", [lowpass, highpass])
def test_filters_match_scipy_across_chunks(design, order):
    sections = signal.butter(order, 12, design.__name__, fs=250, output="sos")
    expected, _ = signal.sosfilt(sections, VALUES, zi=signal.sosfilt_zi(sections) * VALUES[0])
    ours = Filter(design(12, 250, order))
    parts = [ours.apply(part[:, None].copy()) for part in np.split(VALUES, [1, 74, 900])]
    np.testing.assert_allclose(np.concatenate(parts)[:, 0], expected, atol=1e-9)


@pytest.mark.parametrize(("hz", "gain"), [(50, 0), (60, 0), (10, 1)])
def test_notches_take_out_only_hum(hz, gain):
    wave = np.sin(2 * np.pi * hz * np.arange(2000) / 500)[:, None]
    assert abs(Filter(hum_notches(500)).apply(wave)[1000:]).max() == pytest.approx(gain, abs=0.01)


@pytest.mark.parametrize("rate_hz", [3.7, 10, 977])
def test_the_grid_gives_a_ramp_at_the_middle_of_each_cell(rate_hz):
    times = 1000.03 + np.arange(200) / rate_hz
    grid = Grid(10, 1)
    first = grid.begin(times[0])
    cells = np.concatenate(
        [grid.resample(t, t[:, None].copy()) for t in np.split(times, [1, 2, 77])]
    )
    np.testing.assert_allclose(cells[:, 0], (first + 0.5 + np.arange(len(cells))) / 10, atol=1e-8)
    assert first + len(cells) == int(times[-1] * 10)


def test_describe_skips_what_is_unknown():
    window = np.where(np.arange(100) % 7 == 0, np.nan, VALUES[:100] + 1e6)
    known = np.isfinite(window)
    slope = stats.linregress(np.arange(100)[known] / 2, window[known]).slope
    assert describe(window, 2, 4) == pytest.approx((np.nanmean(window), np.nanstd(window), slope))
    assert np.isnan(describe(window, 2, 99)).all()


def test_band_powers_share_out_the_variance():
    times = np.arange(240) / 2
    wave = 4 * np.sin(2 * np.pi * 0.1 * times) + 2 * np.sin(2 * np.pi * 0.3 * times)
    assert band_powers(times, wave, 120.0, np.array([0.04, 0.15, 0.4])) == pytest.approx(
        [8, 2], rel=0.01
    )


def test_the_strongest_correlation_has_its_sign_and_lag():
    assert strongest_correlation(VALUES[3:123], -VALUES[:120], 8) == pytest.approx((-1, 3))
