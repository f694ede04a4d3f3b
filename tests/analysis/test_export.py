import json
import subprocess
from functools import partial

import numpy as np
import pandas as pd
import pytest
from pyarrow import parquet

from hsdaemon.analysis.export.bids import Entities
from hsdaemon.analysis.export.files import export_file
from hsdaemon.analysis.export.plain import write_csv
from hsdaemon.config.file import Config
from hsdaemon.recording.tracks import Recording, Track
from hsdrivers.stream import Column, Stream
from tests.support import waves
from tests.support.daemon import hsdaemon, lsl_source
from tests.support.data import CACHE
from tests.support.files import play, table
from tests.support.xdf import Recorded, write_xdf

EVEN = 500 + waves.clock(30, 250)
T = EVEN[(EVEN < 510) | (EVEN >= 513)]
WAVE = waves.ecg(T, 500 + waves.beat_times(30)).astype("f4")
JITTERY = T + np.random.default_rng(0).uniform(0, 0.002, len(T))
TEXTS = ["rest", '"a"\tb\nc', "=1+1", ""]
STREAMS = (
    Recorded("../strap", "ECG", 250, T, WAVE, (("ECG", "mV"),), JITTERY),
    Recorded("beats", "RR", 0, np.array([501.0, 501.9]), np.array([800, 900]), (("RR", "ms"),)),
    Recorded("task", "Markers", 0, np.array([502.0, 515, 520, 525]), TEXTS),
)
STEM = "sub-07/ses-a/beh/sub-07_ses-a_task-talk"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    return write_xdf(folder / "sub-07_ses-a_task-talk_run-002_physio.xdf", *STREAMS)


@pytest.fixture(scope="module")
def dataset(recording):
    done = hsdaemon("export", recording, "--out", recording.parent / "bids")
    assert (done.returncode, done.stderr.count("\n")) == (0, 1), done.stderr
    return recording.parent / "bids"


def errors_in(dataset):
    validator = CACHE / "bids-validator/bin/bids-validator-deno"
    if not validator.exists():
        pytest.skip("the BIDS validator is absent; .ci/fetch/bids-validator.sh installs it")
    command = [validator, dataset, "--json", "--max-rows", "-1"]
    result = json.loads(subprocess.run(command, capture_output=True, timeout=150).stdout)
    assert result["summary"]["subjects"]
    return [issue for issue in result["issues"]["issues"] if issue["severity"] == "error"]


def test_the_validator_accepts_it_and_would_notice_a_fault(dataset):
    assert errors_in(dataset) == []
    (stray := dataset / "sub-07/ses-a/beh/stray.tsv").write_text("a\n1\n")
    assert errors_in(dataset)
    stray.unlink()


def test_the_validator_accepts_every_real_file(data, tmp_path):
    files = [*data.glob("physio/vendor_exports/*_*"), *data.glob("xdf/*.xdf")]
    assert hsdaemon("export", *files, "--out", tmp_path).returncode == 0
    assert len(list(tmp_path.glob("sub-*"))) == len(files) == 17
    assert errors_in(tmp_path) == []


def test_physio_rows_keep_every_sample_at_its_time_across_a_hole(dataset):
    stem = f"{STEM}_run-002_recording-strap_physio"
    about = json.loads((dataset / f"{stem}.json").read_text())
    rows = pd.read_csv(dataset / f"{stem}.tsv.gz", sep="\t", names=about["Columns"]).dropna()
    assert (about["SamplingFrequency"], about["cardiac"]["Units"]) == (250, "mV")
    np.testing.assert_array_equal(rows["cardiac"].astype("f4"), WAVE)
    np.testing.assert_allclose(about["StartTime"] + rows.index / 250, T - 500, atol=0.002)
    np.testing.assert_allclose(rows["timestamp"], JITTERY - JITTERY[0], atol=1e-6)


@pytest.mark.parametrize("after_s", [0.004, 0.5, 1.2])
def test_a_hole_just_before_the_end_gets_its_empty_rows(tmp_path, after_s):
    t = T[513 + after_s > T]
    path = write_xdf(tmp_path / "a.xdf", Recorded("strap", "ECG", 250, t, WAVE[: len(t)]))
    export_file(path, tmp_path, "bids", Config(), Entities())
    rows = pd.read_csv(next(tmp_path.rglob("*.tsv.gz")), sep="\t", header=None).dropna()
    np.testing.assert_allclose(rows.index / 250, t - 500, atol=0.002)


def test_events_and_irregular_streams_share_that_zero(dataset):
    events = table(dataset / f"{STEM}_run-002_events.tsv", "\t")
    assert [float(row["onset"]) for row in events] == pytest.approx([2, 15, 20, 25], abs=0.002)
    assert [row["trial_type"] for row in events] == ["rest", '"a" b c', "'=1+1", "n/a"]
    beats = table(dataset / f"{STEM}_acq-beats_run-002_beh.tsv", "\t")
    assert [row["RR"] for row in beats] == ["800", "900"]


def test_nothing_is_overwritten(recording, dataset):
    before = {file: file.stat().st_mtime_ns for file in dataset.rglob("*.*")}
    done = hsdaemon("export", recording, "--out", dataset)
    assert (done.returncode, "never overwritten" in done.stderr) == (1, True)
    assert {file: file.stat().st_mtime_ns for file in dataset.rglob("*.*")} == before


def test_each_person_is_a_subject_and_a_hole_of_days_begins_a_new_file(tmp_path):
    late = Recorded("b", "ECG", 250, T + 3e5 * (T > 511), WAVE)
    path = write_xdf(tmp_path / "pair.xdf", STREAMS[0], late, STREAMS[2])
    (tmp_path / "c.toml").write_text(lsl_source("../strap", "ann") + lsl_source("b", "bo"))
    hsdaemon("export", path, "-c", tmp_path / "c.toml", "--task", "../a b", "--out", tmp_path / "o")
    assert sorted(file.name for file in tmp_path.rglob("*.tsv*")) == [
        "sub-pairann_task-ab_events.tsv",
        "sub-pairann_task-ab_recording-strap_physio.tsv.gz",
        "sub-pairbo_task-ab_events.tsv",
        "sub-pairbo_task-ab_recording-b2_physio.tsv.gz",
        "sub-pairbo_task-ab_recording-b_physio.tsv.gz",
    ]
    later = json.loads(next(tmp_path.rglob("*b2_physio.json")).read_text())
    assert later["StartTime"] == pytest.approx(3e5 + 13, abs=0.01)


def test_parquet_keeps_values_types_and_units(recording, tmp_path):
    hsdaemon("export", recording, "--format", "parquet", "--out", tmp_path)
    strap = parquet.read_table(tmp_path / recording.stem / "strap.parquet")
    assert (strap["ECG"].type, strap.field("ECG").metadata) == ("float", {b"unit": b"mV"})
    np.testing.assert_array_equal(strap["ECG"], WAVE)
    np.testing.assert_array_equal(strap["t"], JITTERY)
    assert parquet.read_table(tmp_path / recording.stem / "task.parquet")[1].to_pylist() == TEXTS


def test_streams_of_one_name_are_named_by_what_differs(tmp_path):
    stream = partial(Stream, "Muse", rate_hz=1, columns=(Column(),))
    runs = partial(iter, [(np.zeros(1), np.zeros((1, 1)))])
    tracks = [Track(stream(kind), runs, seat) for seat in ("p1", "p2") for kind in ("EEG", "PPG")]
    write_csv(Recording(tracks, [], float), tmp_path)
    names = sorted(file.stem for file in tmp_path.iterdir())
    assert names == ["Muse_p1_EEG", "Muse_p1_PPG", "Muse_p2_EEG", "Muse_p2_PPG"]


def test_csv_can_be_analysed_again_and_a_bad_file_stops_no_other(recording, tmp_path):
    done = hsdaemon("export", "absent.edf", recording, "--format", "csv", "--out", tmp_path)
    assert (done.returncode, "absent.edf: No such file" in done.stderr) == (1, True)
    ecg = play(tmp_path / recording.stem / "strap.csv")[0]["ecg"]
    np.testing.assert_array_equal(ecg.values.astype("f4"), WAVE)
    assert ecg.signal.unit == "mV"
    assert table(tmp_path / recording.stem / "task.csv")[2]["column_0"] == "'=1+1"
