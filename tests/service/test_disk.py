"""A disk that fills, vanishes or stalls."""

import os
import shutil
import subprocess
import time
from pathlib import Path
from threading import Event

import numpy as np
import pytest

from hsdaemon.client import CommandError
from hsdaemon.recording.verify import verify
from hsdaemon.service import spool, take
from hsdrivers.clock import local_clock
from tests.support.daemon import COMMAND, Daemon, lsl_source
from tests.support.outlets import playing
from tests.support.session import ECG, heartbeat, scripted
from tests.support.xdf import load


def alarm(words):
    return lambda message: words in " ".join(message["alarms"])


def test_a_full_disk_raises_an_alarm_and_loses_nothing_once_there_is_room(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = [
        "unshare",
        "-m",
        "sh",
        "-c",
        f'mount -t tmpfs -o size=2m none {disk} && exec "$@"',
        "sh",
    ]
    if not shutil.which("unshare") or subprocess.run([*mount, "true"]).returncode:
        pytest.skip("a small disk cannot be mounted here")
    config = lsl_source("Filling") + '[recording]\ndirectory = "disk"'
    with (
        playing("Filling", "ECG", 1000, np.arange(1e6)),
        Daemon(tmp_path, config, command=[*mount, *COMMAND]) as daemon,
        daemon.control() as control,
    ):
        inside = Path(f"/proc/{daemon.process.pid}/root{disk}")
        daemon.source("streaming")
        started = control.start_recording()
        assert "nearly full" in started.warnings[-1]
        [path] = inside.rglob("*.xdf")
        with pytest.raises(OSError, match="No space"):
            (inside / "filler").write_bytes(bytes(3 << 20))
        began = daemon.status(alarm("No space left"))["t"]
        with daemon.listen("emotion/") as listener:
            listener.first(lambda message: message["t"] > began + 1.5)
        (inside / "filler").unlink()
        daemon.status(lambda message: not alarm("No space left")(message))
        control.stop_recording()
        shutil.copy(path, tmp_path / "a.xdf")
        with pytest.raises(OSError, match="No space"):
            (inside / "filler").write_bytes(bytes(3 << 20))
        with pytest.raises(CommandError, match="No space left"):
            control.start_recording()
        assert list(inside.rglob("*.xdf")) == [path]
    stream = load(tmp_path / "a.xdf")["Filling"]
    assert set(np.diff(stream["time_series"][:, 0])) == {1}
    assert stream["time_stamps"][-1] > began + 1
    assert not verify(tmp_path / "a.xdf").problems
    assert "ERROR cannot write" in daemon.log.read_text()


def test_a_missing_folder_is_refused_and_one_that_vanishes_raises_an_alarm(tmp_path):
    config = lsl_source("Absent") + '[recording]\ndirectory = "usb/study"\nautostart = true'
    with Daemon(tmp_path, config) as daemon, daemon.control() as control:
        assert daemon.status(alarm("is missing"))["recording"] is None
        with pytest.raises(CommandError, match="usb/study: No such file"):
            control.start_recording(force=True)
        (tmp_path / "usb").mkdir()
        control.start_recording(force=True)
        (tmp_path / "usb").rename(tmp_path / "elsewhere")
        daemon.status(alarm("moved or deleted"))
        with daemon.listen("emotion/") as listener:
            assert listener.first()["state"] == "no_signal"
    assert "footer" in load(next(tmp_path.rglob("*.xdf")))["p1.estimates"]


@pytest.fixture
def disk_answers(monkeypatch):
    """While this is clear, writes hang."""
    answers, append = Event(), take._append
    answers.set()
    monkeypatch.setattr(take, "_append", lambda *data: answers.wait() and append(*data))
    yield answers
    answers.set()


@pytest.mark.parametrize("memory_bytes", [256 << 20, 200_000])
def test_a_stalled_disk_holds_up_no_estimate_and_any_loss_is_counted(
    tmp_path, disk_answers, monkeypatch, memory_bytes
):
    monkeypatch.setattr(spool, "MOST_WAITING_BYTES", memory_bytes)
    t, beats = heartbeat(30)
    with scripted(tmp_path, ECG) as script:
        path = script.start()
        disk_answers.clear()
        script.play(ECG, t[:3380], beats[:3380])
        assert script.session.daemon.engine.people["p1"].fusion.smoother.last_t > t[3350]
        assert "has stalled" in script.session.recorder.alarms(local_clock() + 5)[0]
        disk_answers.set()
        script.await_writing()
        script.play(ECG, t[3380:], beats[3380:])
    verdict = verify(path)
    assert verdict.streams[0].samples + script.take.lost == len(t)
    assert bool(script.take.lost) == bool(verdict.problems) == (memory_bytes < 1e6)
    assert verdict.estimates.compared > 80
    assert verdict.estimates.largest_difference == 0


def test_the_file_and_its_folders_are_synced_while_it_is_written(tmp_path, monkeypatch):
    synced, fsync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda fd: (synced.append(os.fstat(fd)), fsync(fd)))
    with scripted(tmp_path, ECG) as script:
        path = script.start()
        script.play(ECG, *heartbeat(2))
        deadline = time.monotonic() + 10
        while (
            not any(s.st_size == path.stat().st_size for s in synced[3:]) or script.take.spool.load
        ):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        assert {place.stat().st_ino for place in (path, path.parent, tmp_path)} <= {
            s.st_ino for s in synced
        }
