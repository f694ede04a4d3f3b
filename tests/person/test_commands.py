"""The person's commands, with the session, the recorder and the profiles' folder."""

import json
import os
import stat
import threading
import time
from contextlib import contextmanager
from datetime import date, timedelta
from unittest.mock import Mock, patch

import numpy as np
import pandas as pd
import pytest

from hsdaemon.analysis.analyze import analyze
from hsdaemon.config.file import Config
from hsdaemon.errors import CommandError
from hsdaemon.recording.names import Naming
from hsdaemon.recording.verify import verify
from hsdaemon.service import keeper
from hsdaemon.service.commands import Commands
from hsdaemon.service.profiles import profile_path, read_profile, write_profile
from tests.support.daemon import hsdaemon
from tests.support.session import ECG, heartbeat, scripted
from tests.support.xdf import load

T, BEATS = heartbeat(120)


class Lab:
    def __init__(self, script):
        self.script, self.session = script, script.session
        self.commands = Commands(script.session, lambda job: job())
        self.session.daemon.chores_at = script.now

    @property
    def person(self):
        return self.session.daemon.engine.people["p1"]

    def ask(self, command, **keys):
        return self.commands.obey({"command": command, **keys}, self.script.now)

    def wait(self, span_s):
        part = (self.script.now < T) & (self.script.now + span_s >= T)
        self.script.play(ECG, T[part], BEATS[part], size=65)

    def calibrated(self, participant="sub-07"):
        self.ask("participant", participant=participant)
        self.wait(12)
        self.ask("calibrate", duration_s=10)
        self.wait(12)


@contextmanager
def lab_in(folder, source=(), **person):
    with (
        patch("hsdaemon.service.commands.IN_FLIGHT_S", 0),
        scripted(folder / "recordings", ECG, source=source, person=person) as script,
        patch("hsdaemon.service.person_commands.local_clock", lambda: script.now),
        script.session.keeper,
    ):
        yield Lab(script)


@pytest.fixture
def profiles(tmp_path):
    return tmp_path / "profiles"


def test_a_recording_of_every_command_replays_exactly(tmp_path, profiles):
    with lab_in(tmp_path, learn=True, profiles=profiles) as lab:
        lab.calibrated()
        lab.ask("label", arousal=0.4)
        lab.ask("participant", participant="sub-07")
        lab.wait(12)
        lab.ask("calibrate", duration_s=20)
        lab.wait(5)
        path = lab.script.start()
        for command, keys in [
            ("label", {"emotion": "Fear", "arousal": 0.7, "t": lab.script.now - 3}),
            ("prefer", {"prior": False}),
            ("label", {"arousal": -0.5}),
            ("prefer", {"ignore": ["ecg"]}),
            ("calibrate", {"clear": True}),
            ("forget", {}),
            ("calibrate", {"duration_s": 5}),
        ]:
            assert lab.ask(command, **keys).get("learned", True)
            lab.wait(8)
    verdict = verify(path)
    assert (verdict.problems, verdict.estimates.largest_difference) == ([], 0)
    assert verdict.estimates.compared > 100
    first = load(path)["p1.labels"]["time_series"][0]
    np.testing.assert_array_equal(first, [3, 10, 0.7, np.nan, np.nan, 0, 0, 1, 0, 0, 0, 0])


def test_analyze_repeats_a_recordings_calibration_and_learns_only_if_configured(tmp_path):
    with lab_in(tmp_path) as lab:
        path = lab.script.start()
        lab.wait(12)
        lab.ask("calibrate", duration_s=10)
        lab.wait(15)
        assert not lab.ask("label", arousal=0.9)["learned"]
        lab.wait(3)
    last = []
    for learn in (False, True):
        config = Config(person={"learn": learn}, source=[{"driver": "lsl", "stream": "Strap"}])
        outcome = analyze(path, tmp_path / "out", config, with_report=learn)
        assert (outcome.error, outcome.notes) == (None, [])
        last.append(pd.read_csv(tmp_path / "out" / "estimates.csv").arousal.iloc[-1])
    events = pd.read_csv(tmp_path / "out" / "events.csv").query("kind != 'beat'")
    assert list(events.value) == ["running", "held", "arousal=0.9"]
    assert last[1] > last[0] + 0.4


def test_labels_are_exported_as_a_table(tmp_path):
    with lab_in(tmp_path) as lab:
        path = lab.script.start()
        lab.ask("label", emotion="fear", pleasure=-0.5)
    assert hsdaemon("export", path, "--format", "csv", "--out", tmp_path / "out").returncode == 0
    (table,) = map(pd.read_csv, tmp_path.rglob("p1_labels.csv"))
    assert table[["fear", "anger", "pleasure"]].to_numpy().tolist() == [[1, 0, -0.5]]


def test_by_default_nothing_is_kept_from_one_visit_to_the_next(tmp_path):
    with lab_in(tmp_path) as lab:
        lab.calibrated()
        lab.ask("participant", participant="sub-07")
        assert not lab.person.calibration.held
    assert not list(tmp_path.rglob("*.json"))


def test_a_private_profile_follows_its_participant_and_nobody_else(tmp_path, profiles):
    before = os.umask(0)
    try:
        with lab_in(tmp_path, learn=True, profiles=profiles) as lab:
            lab.calibrated()
            lab.ask("label", arousal=0.5)
            lab.wait(1)
            lab.ask("prefer", prior=False)
            known = lab.person.remember()
    finally:
        os.umask(before)
    modes = {
        path.name: stat.S_IMODE(path.stat().st_mode) for path in (profiles, *profiles.iterdir())
    }
    assert modes == {"profiles": 0o700, "sub-07.json": 0o600}
    assert all(known[key] for key in ("baselines", "mood", "axis_histograms", "ratings"))
    with lab_in(tmp_path, learn=True, profiles=profiles) as lab:
        lab.ask("participant", participant="sub-08")
        assert not (lab.person.calibration.held or lab.person.remember()["ratings"])
        lab.commands.start_recording(Naming("07"), force=True)
        assert lab.person.remember() == known


def test_on_another_day_the_mood_and_the_electrodes_levels_are_gone(profiles):
    levels = {kind: {"kind": kind, "unit": "", "parts": {}} for kind in ("ecg", "eda")}
    memory = {"baselines": levels, "mood": {"arousal": [0.2, 60]}}
    write_profile(path := profile_path(profiles, "07"), memory, date.today())
    assert (list(read_profile(path)["baselines"]), list(read_profile(path)["mood"])) == (
        ["ecg", "eda"],
        ["arousal"],
    )
    path.write_text(json.dumps(json.loads(path.read_text()) | {"day": "2020-01-01"}))
    assert (list(read_profile(path)["baselines"]), read_profile(path)["mood"]) == (["ecg"], {})


@pytest.mark.parametrize("disk", [os.fsync, Mock(side_effect=OSError(28, "No space"))])
def test_a_name_left_on_a_seat_overnight_begins_another_day(tmp_path, profiles, disk):
    with lab_in(tmp_path, profiles=profiles) as lab, patch("os.fsync", disk):
        with patch.object(keeper, "date", Mock(today=lambda: date.today() - timedelta(1))):
            lab.calibrated("sub-07")
        assert lab.person.remember()["mood"]
        lab.ask("participant", participant="sub-07")
        known = lab.person.remember()
    assert (list(known["baselines"]), known["mood"]) == (["ecg"], {})


def test_forgetting_erases_the_profile_for_good_while_they_sit_on(tmp_path, profiles):
    with lab_in(tmp_path, profiles=profiles) as lab:
        lab.calibrated("sub-06")
        lab.calibrated("sub-07")
        assert lab.ask("forget", participant="07")["people"] == ["p1"]
        lab.wait(12)
        assert (lab.person.participant, lab.person.calibration.held) == ("sub-07", [])
        (profiles / ".sub-06.json+cut-by-a-crash").write_text("{")
        assert lab.ask("forget", participant="sub-06")["erased"]
        with pytest.raises(CommandError, match="sub-06 is in no seat, and has no profile"):
            lab.ask("forget", participant="sub-06")
    assert not list(profiles.iterdir())


@pytest.mark.parametrize("name", ["../x", "a b.c", "Zoë", "*", ".."])
def test_any_name_stays_in_the_folder(profiles, name):
    write_profile(profile_path(profiles, name), {}, date.today())
    assert list(profiles.parent.rglob("*.json")) == list(profiles.iterdir()) != []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"format": 1, "day": "2027-01', "is not valid JSON"),
        ("[" * 100_000, "is not valid JSON"),
        ('{"format": 2}', "is not in profile format 1"),
        ("[]", "is no profile"),
        ('{"format": 1, "day": "2027-01-01", "memory": {"mood": {"arousal": [NaN, 1]}}}', "mood"),
        (" " * (5 << 20), "larger than the 4 MB"),
    ],
    ids=range(6),
)
def test_a_profile_that_cannot_be_read_is_told_of_and_left_alone(
    tmp_path, profiles, content, cause
):
    profiles.mkdir()
    (path := profiles / "sub-07.json").write_text(content)
    with lab_in(tmp_path, profiles=profiles) as lab:
        (warning,) = lab.ask("participant", participant="sub-07")["warnings"]
        lab.wait(7)
    assert cause in warning
    assert (lab.person.participant, path.read_text()) == ("sub-07", content)


def await_alarms(lab, is_met):
    deadline = time.monotonic() + 20
    while not is_met(alarms := lab.session.keeper.alarms(lab.script.now)):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return alarms


def test_a_full_disk_leaves_the_old_profile_whole_and_the_new_one_waits(tmp_path, profiles):
    write_profile(path := profiles / "sub-07.json", {}, date.today())
    old = path.read_text()
    with lab_in(tmp_path, profiles=profiles) as lab:
        with patch("os.fsync", side_effect=OSError(28, "No space left on device")):
            lab.calibrated()
            lab.ask("participant", participant="sub-08")
            await_alarms(lab, lambda alarms: "No space" in str(alarms))
            assert path.read_text() == old
        lab.wait(6)
    assert sorted(file.name for file in profiles.iterdir()) == ["sub-07.json", "sub-08.json"]
    assert read_profile(path)["baselines"]["ecg"]["parts"]["heart.baseline"][2]


def test_a_stalled_disk_raises_an_alarm_and_stops_no_estimate(tmp_path, profiles):
    freed = threading.Event()
    with lab_in(tmp_path, profiles=profiles) as lab:
        lab.ask("participant", participant="sub-07")
        lab.session.keeper.fetch("sub-08")  # It waits for all earlier disk work.
        with patch.object(keeper, "write_profile", lambda *_: freed.wait(60)):
            lab.wait(20)
            assert "has stalled" in lab.session.keeper.alarms(lab.script.now)[0]
            assert lab.person.present_at > lab.script.now - 2
            freed.set()
        await_alarms(lab, lambda alarms: not alarms)


@pytest.mark.parametrize(
    ("command", "keys", "cause"),
    [
        ("label", {"person": "p1"}, "needs an emotion, or a rating"),
        ("label", {"person": "p1", "emotion": "glee"}, "'glee' is none of anger, "),
        ("label", {"person": "p1", "arousal": 7}, "arousal: it should be less than or equal to 1"),
        ("label", {"person": "p1", "arousal": np.nan}, "arousal: "),
        ("label", {"person": "p1", "arousal": 0, "t": np.nan}, "not in the last hour"),
        ("label", {"emotion": "fear"}, "say which person's seat it is: p1, p2"),
        ("calibrate", {"duration_s": 1}, "greater than or equal to 5"),
        ("calibrate", {"person": "p2"}, "p2 has no heart, "),
        ("prefer", {"person": "p1", "ignore": ["eeg"]}, "no channel 'eeg', only: ecg"),
        ("forget", {"person": "p1", "participant": "07"}, "either the participant or the seat"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(tmp_path, command, keys, cause):
    with (
        lab_in(tmp_path, {"people": ["p1", "p2"]}) as lab,
        pytest.raises(CommandError, match=cause),
    ):
        lab.ask(command, **keys)
