"""Skipping what is up to date, and working on a real Dask cluster."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from hsdaemon.analysis import hashes, workers
from hsdaemon.analysis.batch import analyze_all
from hsdaemon.analysis.workers import WorkerError, Workers
from hsdaemon.config.file import Config
from tests.support.daemon import COMMAND, hsdaemon, running
from tests.support.ports import free_address
from tests.support.study import streams_of, write_study
from tests.support.xdf import write_xdf

ANALYZE = ("analyze", *(f"study/sub-{number}.xdf" for number in range(3)), "--no-report")
EVALUATE = ("evaluate", "study")


def contents(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in found}


def was_skipped(path, out, with_report=False, again=False, **settings):
    config = Config.model_validate({"rate_hz": 1} | settings)
    options = {"with_report": with_report, "again": again, "on_progress": lambda done: None}
    (finished,) = analyze_all([path], out, config, Workers(), **options)
    assert not finished.outcome.error
    return finished.was_skipped


@pytest.fixture
def path(tmp_path):
    path = write_xdf(tmp_path / "a.xdf", *streams_of(0, stretch_s=10)[1:])
    assert not was_skipped(path, tmp_path / "out")
    return path


def test_a_skipped_file_keeps_its_results_and_its_rows_in_the_study(path, tmp_path):
    before = contents(tmp_path / "out")
    (tmp_path / "out/epochs.csv").unlink()
    os.utime(path, (0, 0))
    assert was_skipped(path, tmp_path / "out", zmq={"publish": "tcp://127.0.0.1:1"})
    assert contents(tmp_path / "out") == before
    summary = json.loads((tmp_path / "out/a/summary.json").read_text())
    assert list(summary["hashes"]) == ["input", "configuration", "version", "models"]


def test_other_content_of_the_same_size_and_age_is_not_skipped(path, tmp_path):
    stat = path.stat()
    path.write_bytes(path.read_bytes().replace(b"rest", b"nest"))
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert not was_skipped(path, tmp_path / "out")


@pytest.mark.parametrize(
    "change", [{"rate_hz": 2}, {"fusion": {"smoothing_s": 9}}, {"with_report": True}, {"again": 1}]
)
def test_other_settings_are_not_skipped(path, tmp_path, change):
    assert not was_skipped(path, tmp_path / "out", **change)


def test_another_version_or_model_is_not_skipped(path, tmp_path, monkeypatch):
    monkeypatch.setattr(hashes, "version_hash", lambda: "newer")
    assert not was_skipped(path, tmp_path / "out")
    for weight in (1, 2):
        classifier = {"method": "", "inputs": ["eda.level_us"], "projection": [[0, weight]]}
        classifier |= {"low": [0], "high": [9], "usual": [5], "offsets": [0, 0]}
        model = {"format": 1, "target": "axes", "classes": [], "kinds": {"eda": "eda"}}
        model["classifiers"] = {"eda": {"arousal": classifier}}
        (tmp_path / "model.json").write_text(json.dumps(model))
        models = {"file": str(tmp_path / "model.json")}
        assert [was_skipped(path, tmp_path / "out", models=models) for _ in "12"] == [False, True]


@pytest.mark.parametrize("name", ["hsdrivers/stream.py", "hsdaemon/engine/engine.py"])
def test_the_version_covers_the_code_of_both_packages(monkeypatch, name):
    before, real = hashes.version_hash(), hashes._of_file
    monkeypatch.setattr(hashes, "_of_file", lambda file: "" if file.match(name) else real(file))
    assert hashes.version_hash.__wrapped__() != before


@pytest.mark.parametrize("name", ["features.csv", "summary.json", ".outcome.json"])
def test_results_that_were_cut_short_are_made_again(path, tmp_path, name):
    (tmp_path / "out/a" / name).write_text("t")
    assert not was_skipped(path, tmp_path / "out")


def test_a_worker_of_another_version_or_without_the_folder_refuses(tmp_path):
    with pytest.raises(WorkerError, match="another version"):
        workers._checked(print, tmp_path, tmp_path / "a", "older")
    with pytest.raises(WorkerError, match="one file system"):
        workers._checked(print, tmp_path, tmp_path / "gone/a", hashes.version_hash())


def test_a_scheduler_that_does_not_answer_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_TIMEOUT_S", 0.2)
    with pytest.raises(WorkerError, match="cannot reach a Dask scheduler at tcp://127"):
        list(Workers(scheduler=free_address()).run(print, {tmp_path: tmp_path}))


def test_a_cluster_with_a_worker_killed_gives_the_local_results(tmp_path):
    write_study(tmp_path / "study", people=3)
    address, elsewhere = free_address(), tmp_path / "elsewhere"
    elsewhere.mkdir()

    def dask(*arguments):
        on_loopback = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0")
        command = [sys.executable, "-m", "dask", *arguments, *on_loopback, "--no-dashboard"]
        scratch = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(elsewhere)}
        return processes.enter_context(running(command, cwd=elsewhere, env=scratch))

    with ExitStack() as processes:
        dask("scheduler", "--port", address.rpartition(":")[2])
        doomed = dask("worker", address, "--nthreads", 1, "--no-nanny")
        for command in (ANALYZE, EVALUATE):
            assert hsdaemon(*command, "--out", "local", cwd=tmp_path).returncode == 0
        command = [*COMMAND, *ANALYZE, "--out", "spread", "--scheduler", address]
        with running(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as client:
            while not list(tmp_path.glob("spread/*/.*/estimates.csv")):
                assert client.poll() is None, client.stderr.read()
                time.sleep(0.005)
            doomed.kill()
            dask("worker", address, "--nthreads", 1, "--no-nanny")
            assert client.wait(120) == 0, client.stderr.read()
        done = hsdaemon(*EVALUATE, "--out", "spread", "--scheduler", address, cwd=tmp_path)
        assert (done.returncode, done.stderr) == (0, "")
    assert contents(tmp_path / "spread") == contents(tmp_path / "local")
    shutil.rmtree(tmp_path / "spread/observed/sub-1")
    assert (
        "2 of 3 files were up to date"
        in hsdaemon(*EVALUATE, "--out", "spread", cwd=tmp_path).stderr
    )
