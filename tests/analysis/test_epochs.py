import math

import numpy as np
import pytest

from hsdaemon.analysis.analyze import analyze
from hsdaemon.analysis.conditions import find_spans
from hsdaemon.config.file import Config
from hsdaemon.recording.markers import Marker, MarkerLine
from tests.support import waves
from tests.support.daemon import hsdaemon
from tests.support.files import table
from tests.support.seats import hand_over
from tests.support.xdf import Recorded, write_xdf

T, SLOW = waves.clock(160, 250), waves.clock(160, 10)
BEATS = waves.beat_times(160, lambda t: 100 if 60 <= t < 100 else 60)
ECG = Recorded("strap", "ECG", 250, T, waves.ecg(T, BEATS))


def markers(**times):
    ordered = sorted((t, text) for text, own in times.items() for t in np.atleast_1d(own))
    return Recorded(
        "task", "Markers", 0, np.array([t for t, _ in ordered]), [x for _, x in ordered]
    )


def spans(*marked):
    line = MarkerLine("room", "task", [Marker(t, text, None) for t, text in enumerate(marked)])
    return [span[:3] for span in find_spans("p1", [line], [], [])]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("epochs")
    skin = waves.eda(SLOW, [65, 75, 85, 92])
    kept = (SLOW < 120) | (SLOW >= 150)
    breathing = np.where((SLOW >= 60) & (SLOW < 100), waves.rsp(SLOW, 24), waves.rsp(SLOW, 12))
    alpha_uv = np.where((T >= 60) & (T < 100), 4, 20)
    streams = (
        ECG,
        Recorded("skin", "EDA", 10, SLOW[kept], skin[kept]),
        Recorded("belt", "RSP", 10, SLOW, breathing),
        Recorded("cap", "EEG", 250, T, waves.eeg(T, alpha_uv), (("Cz", "uV"),)),
        markers(rest=[10, 100], **{"=stress": 60}),
    )
    files = write_xdf(folder / "sub-07_task-a.xdf", *streams), write_xdf(folder / "b.xdf", ECG)
    done = hsdaemon("analyze", *files, "--out", folder, "--no-report")
    assert done.returncode == 0, done.stderr
    return folder


def test_a_row_for_each_file_and_condition(study):
    columns = "results", "participant", "condition", "stretches", "duration_s", "channels"
    assert [tuple(map(row.get, columns)) for row in table(study / "epochs.csv")] == [
        ("sub-07_task-a", "sub-07", "rest", "2", "110.1", "ecg eda rsp eeg"),
        ("sub-07_task-a", "sub-07", "'=stress", "1", "40", "ecg eda rsp eeg"),
        ("b", "", "", "1", "160", "ecg"),
    ]


def test_features_owe_nothing_to_the_condition_before(study):
    rest, stress, _ = table(study / "epochs.csv")
    intervals_ms = np.diff(BEATS[(BEATS >= 60) & (BEATS < 100)]) * 1e3
    expected = {
        "ecg.beats": len(intervals_ms) + 1,
        "ecg.heart_rate_bpm": 6e4 / intervals_ms.mean(),
        "ecg.sdnn_ms": intervals_ms.std(ddof=1),
        "ecg.rmssd_ms": np.sqrt(np.mean(np.diff(intervals_ms) ** 2)),
        "eda.responses_per_min": 6,
        "rsp.rate_per_min": 24,
    }
    assert {name: float(stress[name]) for name in expected} == pytest.approx(expected, rel=0.02)
    assert float(rest["ecg.heart_rate_bpm"]) == pytest.approx(60, abs=0.3)
    assert float(rest["eda.responses_per_min"]) == 0
    assert float(stress["eeg.alpha_uv2"]) == pytest.approx(4**2 / 2, abs=3)


def test_estimates_are_the_means_of_the_conditions_ticks(study):
    _, stress, _ = table(study / "epochs.csv")
    ticks = [r for r in table(study / "sub-07_task-a/estimates.csv") if 60 <= float(r["t"]) < 100]
    mean = np.mean([float(row["arousal"]) for row in ticks])
    assert (float(stress["arousal"]), stress["stance"]) == (pytest.approx(mean, abs=1e-4), "")


def test_lost_signal_lowers_its_channels_share(study):
    rest, _, _ = table(study / "epochs.csv")
    assert float(rest["eda.valid_share"]) == pytest.approx(80 / 110, abs=0.03)
    assert float(rest["ecg.valid_share"]) == float(rest["valid_share"]) == 1


def test_a_file_without_markers_weighs_all_its_time_alike(tmp_path):
    t = waves.clock(600, 4)
    path = write_xdf(tmp_path / "a.xdf", Recorded("skin", "EDA", 4, t, waves.eda(t) + t / 100))
    [row] = analyze(path, tmp_path / "out", Config(), with_report=False).epochs
    assert row["eda.level_us"] == pytest.approx(8, abs=0.06)
    assert row["valid_share"] == pytest.approx(1, abs=0.01)


def test_the_dictionary_explains_every_column(study):
    entries = table(study / "epochs_dictionary.csv")
    assert [entry["column"] for entry in entries] == list(table(study / "epochs.csv")[0])
    assert all(entry["meaning"] for entry in entries)
    assert {e["column"]: e["unit"] for e in entries}["ecg.rmssd_ms"] == "ms"


def test_a_marker_lasts_until_its_end_or_else_the_next():
    assert spans("a", "b", "end", "c") == [(0, 1, "a"), (1, 2, "b"), (3, math.inf, "c")]
    assert spans("task_start", "cue", "go", "task_end") == [
        (0, 3, "task"),
        (1, 2, "cue"),
        (2, 3, "go"),
    ]
    assert spans("StartRest", "x", "EndRest")[0] == (0, 2, "Rest")
    assert spans("weekend", "restart") == [(0, 1, "weekend"), (1, math.inf, "restart")]
    assert spans("a start", "b", "a start", "a stop")[::2] == [(0, 1, "a start"), (2, 3, "a")]


def test_a_new_participant_gets_rows_of_their_own_and_a_fresh_engine(tmp_path, monkeypatch):
    hand_over(monkeypatch, 83.0)
    path = write_xdf(tmp_path / "a.xdf", ECG, markers(talk=70))
    rows = analyze(path, tmp_path / "out", Config(), with_report=False).epochs
    assert [(row["participant"], row["start"], row["end"]) for row in rows] == [
        ("ann", 70, 83),
        ("bo", 83, 160),
    ]
    states = {float(r["t"]): r["state"] for r in table(tmp_path / "out/estimates.csv")}
    assert [states[t] for t in (82.9, 83.0, 90.0)] == ["ok", "warming", "ok"]
