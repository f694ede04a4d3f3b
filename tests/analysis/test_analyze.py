import json

import numpy as np
import pytest

from tests.support import waves
from tests.support.daemon import Daemon, hsdaemon, lsl_source
from tests.support.files import table
from tests.support.xdf import Recorded, write_xdf

T = 500 + waves.clock(90, 250)
BEATS = 500 + waves.beat_times(90, lambda t: 65 if t < 60 else 100)
ECG = Recorded("strap", "ECG", 250, T, waves.ecg(T, BEATS))
TEXTS = ["=SUM(A1)", 'a "b",\nc\rd', "<script>$x$</script>", "-3", "später"]
MARKERS = Recorded("task", "Markers", 0, np.array([510.0, 520, 530, 540, 550]), TEXTS)


def analyze(tmp_path, *streams, options=("--no-report",)):
    path = write_xdf(tmp_path / "study.xdf", *streams)
    return hsdaemon("analyze", path, "--out", tmp_path / "out", *options), tmp_path / "out/study"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    done, folder = analyze(tmp_path_factory.mktemp("analyze"), ECG, MARKERS, options=())
    assert done.returncode == 0, done.stderr
    return folder


def test_estimates_are_on_the_recordings_clock_with_empty_cells_for_unknown(results):
    rows = table(results / "estimates.csv")
    assert [float(row["t"]) for row in rows] == pytest.approx(500.1 + np.arange(900) / 10)
    assert (rows[0]["state"], rows[0]["arousal"]) == ("warming", "")
    assert float(rows[-1]["arousal"]) > float(rows[550]["arousal"]) + 0.3
    assert {(row["stance"], row["emotion"]) for row in rows} == {("", "")}


def test_features_events_and_summary(results):
    features = table(results / "features.csv")
    assert float(features[500]["ecg.heart_rate_bpm"]) == pytest.approx(65, abs=1)
    assert features[500]["ecg.lf_ms2"] == ""
    beats = [float(row["t"]) for row in table(results / "events.csv") if row["kind"] == "beat"]
    np.testing.assert_allclose(beats, BEATS[: len(beats)], rtol=0, atol=0.01)
    person = json.loads((results / "summary.json").read_text())["people"]["p1"]
    assert -0.2 < person["arousal"] < 0.3
    assert person["stance"] is None


def test_markers_stay_text(results):
    markers = [row["value"] for row in table(results / "events.csv") if row["kind"] == "marker"]
    assert markers == ["'=SUM(A1)", *TEXTS[1:]]
    page = (results / "report.html").read_text(encoding="utf-8")
    assert "<svg" in page
    assert "<script" not in page


def test_a_replay_publishes_what_analyze_writes(results, tmp_path):
    recording = results.parents[1] / "study.xdf"
    with Daemon(tmp_path, "", "--replay", recording, "--speed", 30) as daemon:
        with daemon.listen("emotion/p1/") as listener:
            messages = listener.until(lambda message: message["t"] >= 590)
        assert daemon.process.wait(10) == 0
    written = {float(row["t"]): row["arousal"] for row in table(results / "estimates.csv")}
    assert len(messages) > 500
    for message in messages[-500:]:
        assert message["arousal"] == pytest.approx(float(written[message["t"]]), abs=1e-4)


def test_an_unclear_stream_is_settled_by_the_configuration(tmp_path):
    both = Recorded("obci_eeg1", "EEG", 250, T, np.column_stack((T * 0, ECG.values)))
    done, _ = analyze(tmp_path, both)
    assert done.returncode == 1
    assert "signals = [{" in done.stderr
    (tmp_path / "c.toml").write_text(
        lsl_source("obci_eeg1", "ann", 'signals = [{ kind = "ecg", column = 1 }]')
    )
    done, folder = analyze(
        tmp_path, both, options=("-c", tmp_path / "c.toml", "--rate", 1, "--no-report")
    )
    assert [row["person"] for row in table(folder / "estimates.csv")] == ["ann"] * 90


def test_a_hole_of_days_is_a_gap_and_not_a_million_rows(tmp_path):
    _, folder = analyze(tmp_path, Recorded("strap", "ECG", 250, T + 3e5 * (T >= 540), ECG.values))
    rows = table(folder / "estimates.csv")
    assert len(rows) < 1100
    assert [rows[at]["state"] for at in (390, 490, -1)] == ["ok", "no_signal", "ok"]
    gaps = [float(row["value"]) for row in table(folder / "events.csv") if row["kind"] == "gap"]
    assert gaps == pytest.approx([3e5])


def test_a_batch_names_its_bad_files_and_keeps_equal_stems_apart(tmp_path):
    files = []
    for name in "ab":
        (tmp_path / name).mkdir()
        files.append(write_xdf(tmp_path / name / "run.xdf", ECG))
    (tmp_path / "notes.xdf").write_text("hello")
    bad = [tmp_path / "notes.xdf", tmp_path / "absent.xdf"]
    done = hsdaemon("analyze", *bad, *files, "--out", tmp_path / "out", "--jobs", 2, "--no-report")
    assert done.returncode == 1
    assert "notes.xdf: it is not an XDF file" in done.stderr
    assert "absent.xdf: No such file" in done.stderr
    assert sorted(path.name for path in (tmp_path / "out").glob("*/")) == ["run", "run-2"]
    assert [row["results"] for row in table(tmp_path / "out/epochs.csv")] == ["run", "run-2"]
    assert table(tmp_path / "out/run/estimates.csv") == table(tmp_path / "out/run-2/estimates.csv")


def test_real_railed_inputs_give_no_signal(data, tmp_path):
    hsdaemon("analyze", data / "xdf/muse_athena_opensignals.xdf", "--out", tmp_path, "--no-report")
    rows = table(tmp_path / "muse_athena_opensignals/features.csv")
    assert {(row["ecg.heart_rate_bpm"], row["eda.level_us"]) for row in rows} == {("", "")}


def test_a_stream_that_restarts_stays_one_channel_and_a_twin_does_not(tmp_path):
    halves = [Recorded("strap", "ECG", 250, T[h], ECG.values[h]) for h in (T > 550, T < 545)]
    _, folder = analyze(tmp_path, *halves)
    events = table(folder / "events.csv")
    assert {row["channel"] for row in events} == {"ecg"}
    assert [float(e["value"]) for e in events if e["kind"] == "gap"] == pytest.approx([5], abs=0.1)
    _, folder = analyze(tmp_path, ECG, ECG)
    assert {row["channel"] for row in table(folder / "events.csv")} == {"ecg", "ecg_2"}
