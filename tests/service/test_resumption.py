import json
import stat
from pathlib import Path

import pytest

from hsdaemon.engine.inputs import Seat
from hsdaemon.recording.names import Naming
from hsdaemon.service.resumption import Resumption
from tests.support.daemon import Daemon, hsdaemon, lsl_source
from tests.support.session import ECG, heartbeat, scripted
from tests.support.waiting import wait_for


def test_a_killed_recording_goes_on_under_the_same_names(tmp_path):
    daemon = Daemon(tmp_path, lsl_source("Absent"))
    with daemon, daemon.control() as control:
        cut = control.start_recording(participant="ann", session="2", task="talk", force=True).path
        [note] = wait_for(lambda: list((tmp_path / "recordings").glob(".*.json")))
        assert not note.stat().st_mode & stat.S_IRWXO
        daemon.process.kill()
    with daemon, daemon.listen("emotion/") as estimates:
        assert estimates.first()["participant"] == "ann"
        recording = daemon.status()["recording"]
        assert (recording["path"], recording["resumes"]) == (cut.replace("001", "002"), cut)
    assert not note.exists()


@pytest.fixture
def crash(tmp_path):
    def crash(naming):
        """End a recording by an exception, and give its path and its note's."""
        with (
            pytest.raises(ZeroDivisionError),
            scripted(tmp_path, ECG) as script,
            Resumption(script.session, Path("a.toml")),
        ):
            path = script.start(naming)
            script.session.daemon.do_chores(script.now)
            [note] = wait_for(lambda: list(tmp_path.glob(".*.json")))
            raise ZeroDivisionError
        return path, note

    return crash


def restart(folder, config="a.toml"):
    statuses = []
    with scripted(folder) as script, Resumption(script.session, Path(config)) as resumption:
        resumption.resume()
        script.session.daemon.on_status.append(statuses.append)
        script.session.daemon.do_chores(float("inf"))
        take = script.session.recorder.take
        return take and take.spool.opened.result(30), script.session.participants, statuses[0]


def test_a_calibration_outlasts_the_crash(tmp_path):
    t, ecg = heartbeat(80)
    with (
        pytest.raises(ZeroDivisionError),
        scripted(tmp_path, ECG) as script,
        Resumption(script.session, Path("a.toml")),
    ):
        script.start(Naming("ann"))
        script.session.tell("p1", "calibrations", t[0] + 10, [60.0])
        script.play(ECG, t, ecg)
        script.session.daemon.do_chores(script.now + 10)
        before = script.session.daemon.engine.people["p1"].remember()["baselines"]
        [note] = wait_for(lambda: list(tmp_path.glob(".*.json")))
        wait_for(lambda: json.loads(note.read_text())["memories"]["p1"]["baselines"] == before)
        raise ZeroDivisionError
    with scripted(tmp_path) as script, Resumption(script.session, Path("a.toml")) as resumption:
        resumption.resume()
        script.session.deliver(0, ECG)
        person = script.session.daemon.engine.people["p1"]
        assert (person.calibration.state, person.calibration.held) == ("held", ["ecg"])
        assert person.remember()["baselines"] == before
        path = script.session.recorder.take.spool.opened.result(30)
        script.play(ECG, t[:2600], ecg[:2600])
    assert "estimates confirmed" in hsdaemon("verify", path).stdout


def test_a_run_that_was_asked_for_keeps_its_number(tmp_path, crash):
    cut, _ = crash(Naming("ann", run=7))
    assert restart(tmp_path, "another room.toml")[:2] == (None, [])
    assert restart(tmp_path)[:2] == (cut.with_stem(f"{cut.stem}_2"), ["ann"])


def test_after_a_long_break_nobody_is_taken_for_the_last_participant(tmp_path, crash):
    cut, note = crash(Naming("ann"))
    content = json.loads(note.read_text())
    note.write_text(json.dumps(content | {"unix": content["unix"] - 3600}))
    note.with_suffix(".new").write_text(json.dumps(content))
    path, participants, status = restart(tmp_path)
    assert (path, participants, list(tmp_path.glob(".*"))) == (None, [], [])
    assert status["alarms"][0].startswith(f"{cut} was cut by a crash")


def test_autostart_does_not_hide_that_a_recording_was_cut(tmp_path, crash):
    crash(Naming("ann"))[1].write_text("{")
    statuses = []
    with (
        scripted(tmp_path, autostart=True) as script,
        Resumption(script.session, Path("a.toml")) as resumption,
    ):
        script.session.daemon.on_status.append(statuses.append)
        resumption.resume()
        script.start()
        script.session.daemon.do_chores(float("inf"))
        script.session.seat(None, "bob")
        script.session.daemon.do_chores(float("inf"))
    assert [len(status["alarms"]) for status in statuses] == [1, 0]


def test_what_is_forgotten_leaves_the_note_at_once(tmp_path):
    person = {"profiles": tmp_path / "profiles"}
    with (
        scripted(tmp_path, ECG, person=person) as script,
        Resumption(script.session, Path("a.toml")),
    ):
        script.session.reseat(Seat("p1", "ann", {"is_profile": True}))
        script.start()
        script.session.daemon.do_chores(script.now)
        [note] = wait_for(lambda: list(tmp_path.glob(".*.json")))
        assert json.loads(note.read_text())["memories"]["p1"]["is_profile"]
        script.session.reseat(Seat("p1", "ann"))
        script.session.daemon.do_chores(script.now)
        assert wait_for(lambda: not json.loads(note.read_text())["memories"]["p1"]["is_profile"])


def test_a_damaged_note_does_not_keep_the_daemon_down(tmp_path, crash):
    _, note = crash(Naming("ann"))
    note.write_bytes(note.read_bytes()[:20])
    assert "its note cannot be read" in restart(tmp_path)[2]["alarms"][0]


def test_a_crash_after_the_recording_has_stopped_resumes_nothing(tmp_path):
    with scripted(tmp_path, ECG) as script, Resumption(script.session, Path("a.toml")):
        script.start()
        script.session.daemon.do_chores(script.now)
        wait_for(lambda: list(tmp_path.glob(".*.json")))
        script.session.recorder.stop()
        script.session.daemon.do_chores(script.now)
        assert wait_for(lambda: not list(tmp_path.glob(".*")))
