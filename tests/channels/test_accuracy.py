"""Floors on public recordings. The benchmarks give the full figures."""

import numpy as np
import pyxdf

from hsdaemon.learning.corpus import play, read_sessions
from tests.support.engine import count_matches, drive, run_engine, track, trailing_rate


def each(folder, *kinds, every=1):
    for session in read_sessions(folder)[::every]:
        with np.load(session.parts[0][0]) as archive:
            yield drive(play(session, kinds=kinds)), archive


def test_beats_of_patients(data):
    errors = beats = 0
    for run, truth in each(data / "physio/mitdb", "ecg", every=3):
        found, marked = run.times("beat"), truth["beats"]
        errors += len(found) + len(marked) - 2 * count_matches(found, marked, 0.05)
        beats += len(marked)
    assert errors / beats < 0.02


def test_pulse_and_breathing_rates_at_rest(data):
    pulse, breathing = [], []
    for run, truth in each(data / "physio/marsh", "ppg", "rsp", every=2):
        pulse.append(
            (run.feature("ppg.heart_rate_bpm") - trailing_rate(truth["beats"], run.t, 8))[10:]
        )
        breathing.append(
            (run.feature("rsp.rate_per_min") - trailing_rate(truth["breaths"], run.t, 60))[60:]
        )
    for errors, most in ((np.concatenate(pulse), 0.65), (np.concatenate(breathing), 0.7)):
        assert np.isfinite(errors).mean() > 0.97
        assert np.nanmean(abs(errors)) < most


def test_pulse_rate_while_running(data):
    errors = np.concatenate(
        [
            np.interp(truth["ref_hr_time"] + 4, run.t, run.feature("ppg.heart_rate_bpm"))
            - truth["ref_hr"]
            for run, truth in each(data / "physio/troika", "ppg", "acc")
        ]
    )
    assert np.isfinite(errors).mean() > 0.9
    assert np.nanmean(abs(errors)) < 4


def test_a_chest_strap_whose_stamps_come_in_bursts(data):
    streams, _ = pyxdf.load_xdf(data / "xdf/polar_h10_ecg_acc.xdf", dejitter_timestamps=False)
    strap = next(stream for stream in streams if stream["info"]["type"] == ["ECG"])
    stamps, values = strap["time_stamps"], strap["time_series"]
    raw = run_engine(track("ecg", stamps, values, 130))
    even = run_engine(track("ecg", np.linspace(*stamps[[0, -1]], len(stamps)), values, 130))
    assert not raw.found("gap")
    assert len(raw.found("beat")) == len(even.found("beat")) > 80
    np.testing.assert_allclose(
        raw.feature("ecg.rmssd_ms")[-1], even.feature("ecg.rmssd_ms")[-1], rtol=0.05
    )


def test_a_headband_mostly_gives_clean_bands(data):
    runs = [run for run, _ in each(data / "physio/muse_eeg", "eeg")]
    assert np.mean([np.isfinite(run.axis()[8:]).mean() for run in runs]) > 0.7
