import numpy as np
import pytest

from tests.support import waves
from tests.support.engine import run_engine, track

ONSETS = np.arange(20, 120, 15)


@pytest.mark.parametrize("level", [0.3, 5.0])
@pytest.mark.parametrize("rate_hz", [4, 100])
def test_constant_conductance_with_noise_has_no_responses(rate_hz, level):
    t = waves.clock(600, rate_hz)
    run = run_engine(track("eda", t, waves.eda(t, level=level), rate_hz))
    assert not run.events
    assert run.feature("eda.responses_per_min")[-1] == 0
    assert run.axis()[-1] < 0.1


@pytest.mark.parametrize("rate_hz", [4, 15, 1000])
@pytest.mark.parametrize(
    ("unit", "convert"),
    [("uS", np.copy), ("S", lambda us: us / 1e6), ("kOhm", lambda us: 1e3 / us)],
)
def test_responses_at_any_rate_and_unit(rate_hz, unit, convert):
    t = waves.clock(130, rate_hz)
    run = run_engine(track("eda", t, convert(waves.eda(t, ONSETS)), rate_hz, unit=unit))
    np.testing.assert_allclose(run.times("scr"), ONSETS + 1.4, atol=0.4)
    assert [response.value for response in run.found("scr")] == pytest.approx([0.3] * 7, rel=0.1)
    assert run.feature("eda.level_us")[-1] == pytest.approx(5, abs=0.02)


@pytest.mark.parametrize("mains_hz", [50, 60])
def test_hum_changes_nothing(mains_hz):
    t = waves.clock(130, 1000)
    run = run_engine(track("eda", t, waves.eda(t, ONSETS) + waves.hum(t, mains_hz, 0.5), 1000))
    assert len(run.found("scr")) == len(ONSETS)


def test_counts_with_no_scale_give_responses_but_no_microsiemens():
    t = waves.clock(130, 20)
    run = run_engine(track("eda", t, 400 * waves.eda(t, ONSETS), 20, unit="raw"))
    assert len(run.found("scr")) == len(ONSETS)
    assert np.isnan(run.feature("eda.level_us")).all()
    assert np.isfinite(run.axis()[-1])


@pytest.mark.parametrize("rail", [0.0, 25.0])
def test_a_rail_is_no_signal_and_no_response(rail):
    t = waves.clock(120, 100)
    run = run_engine(track("eda", t, np.where((t > 40) & (t < 80), rail, waves.eda(t)), 100))
    assert np.isnan(run.axis()[41:80]).all()
    assert np.nanmax(run.axis()) < 0.1
    assert np.isfinite(run.axis()[90:]).all()
    assert not run.events


@pytest.mark.parametrize(
    "values", [lambda t: np.full(len(t), 5.0), lambda t: 5 + waves.noise(t, 2)]
)
def test_a_flat_line_or_noise_decides_nothing(values):
    t = waves.clock(60, 4)
    assert np.isnan(run_engine(track("eda", t, values(t), 4)).axis()).all()
