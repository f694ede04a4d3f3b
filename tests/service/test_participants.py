"""Nothing of one participant reaches the next, or anyone else on the machine."""

import os
import socket
import stat
from dataclasses import replace

import numpy as np
import pytest

from hsdaemon.channels.voice import Voice
from hsdaemon.channels.words import Words
from hsdaemon.config.file import Config
from hsdaemon.errors import CommandError
from hsdaemon.recording.manifest import make_manifest
from hsdaemon.recording.names import Naming
from hsdaemon.recording.playback import Playback
from hsdaemon.recording.repair import repair
from hsdaemon.recording.verify import verify
from hsdaemon.service.commands import Commands
from hsdaemon.service.remote import serve_remote
from hsdrivers.stream import Chunk, Column, Condition, Link, Stream
from tests.support.ports import free_port
from tests.support.session import ECG, START, heartbeat, scripted
from tests.support.xdf import load

T, BEATS = heartbeat(30)
GONE = Condition(Link.WAITING, "no LSL stream matches")


def commands_of(script):
    return Commands(script.session, lambda job: job())


def test_other_users_cannot_read_recordings_or_their_names(tmp_path):
    before = os.umask(0o022)
    try:
        with scripted(tmp_path / "recordings", ECG) as script:
            path = script.start(Naming("07", "1"))
        repair(path)
    finally:
        os.umask(before)
    modes = [stat.S_IMODE(made.stat().st_mode) for made in sorted(tmp_path.rglob("*"))]
    assert modes == [0o750, 0o750, 0o750, 0o640, 0o640]


def test_a_cameras_password_is_not_recorded():
    camera = {"driver": "camera", "device": "rtsp://ann:secret@camera.invalid/live?key=secret"}
    manifest = make_manifest(Config(source=[camera]), {})
    assert "secret" not in str(manifest)
    assert "camera.invalid/live" in manifest["config"]["source"][0]["device"]["device"]


def test_a_passer_by_does_not_keep_the_last_participant_in_the_seat(tmp_path):
    with scripted(tmp_path, ECG) as script:
        session, people = script.session, script.session.daemon.engine.people
        session.seat(None, "07")
        script.play(ECG, T, BEATS)
        session.deliver(0, Voice.stream("voice", "Passing", "p2"))
        passer_by = people["p2"]
        script.start(Naming("08"))
        assert (people["p1"].participant, people["p1"].newest) == ("08", -np.inf)
        assert people["p2"] is not passer_by
        assert session.seat(None, "09")[0] == "p1"
        assert not session.recorder.take
        session.seat("p2", "10")
        with pytest.raises(CommandError, match="p1, p2"):
            session.seat(None, "11")


def test_the_one_face_that_a_rooms_camera_has_found_can_be_named(tmp_path):
    with scripted(tmp_path, Voice.stream("voice", "Found", "p1"), source={"person": "room"}) as lab:
        lab.session.seat("p1", "07")
        assert lab.session.participants == ["07"]


def test_a_name_that_seats_nobody_is_warned_of(tmp_path):
    with scripted(tmp_path, ECG, source={"people": ["p1", "p2"]}) as script:
        reply = commands_of(script).start_recording(Naming("08"), force=True)
    assert any("08 only names the file" in warning for warning in reply["warnings"])


def test_one_name_in_two_seats_is_warned_of(tmp_path):
    with scripted(tmp_path, ECG, source={"people": ["p1", "p2"]}) as script:
        script.session.seat("p1", "sub-07")
        request = {"command": "participant", "participant": "07", "person": "p2"}
        reply = commands_of(script).obey(request, script.now)
    assert "07 is now in p1 and p2" in reply["warnings"][0]


def test_words_that_are_scored_late_stay_out_of_the_next_participants_file(tmp_path):
    words = Words.stream("words", "Mic words", "p1")
    with scripted(tmp_path, words) as script:
        script.now = START + 20
        path = script.start(Naming("08"))
        for t, since_s in [(12, 3), (19, np.nan), (22, 4), (23, np.nan), (28, 4)]:
            row = np.full((1, len(words.columns)), np.nan)
            row[0, :2] = 0, since_s
            script.session.deliver(0, Chunk(words.key, np.array([START + t]), row))
    assert load(path)["Mic words"]["time_stamps"] - START == pytest.approx([23, 28])


def test_a_file_does_not_describe_the_last_participants_streams(tmp_path):
    cues = Stream("Cues", "Markers", 0, (Column(),), "string", source_id="ann-smith")
    gaze = Stream("Gaze of ann-smith", "Gaze", 0, (Column(),))
    with scripted(tmp_path, cues, gaze) as script:
        script.session.deliver(0, GONE)
        path = script.start(Naming("08"))
        script.session.deliver(0, replace(cues, source_id="bob"))
        script.play(cues, T[:1], np.array(["go"], object))
    assert b"ann-smith" not in path.read_bytes()
    assert load(path)["Cues"]["info"]["source_id"] == ["bob"]


def test_a_stream_that_goes_on_after_a_complaint_is_recorded(tmp_path):
    with scripted(tmp_path, ECG) as script:
        script.session.deliver(0, GONE)
        path = script.start()
        script.play(ECG, T, BEATS)
    assert len(load(path)["Strap"]["time_stamps"]) == len(T)
    assert not verify(path).problems


@pytest.mark.parametrize("source", [{}, {"signals": [{"kind": "ecg"}]}])
def test_a_swapped_strap_takes_the_last_ones_place_and_starts_afresh(tmp_path, source):
    spare = replace(ECG, name="Spare")
    with scripted(tmp_path, ECG, source=source) as script:
        session, person = script.session, script.session.daemon.engine.people["p1"]
        path = script.start()
        script.play(ECG, T[:1500], BEATS[:1500])
        learned = person.channels["ecg"]
        session.deliver(0, GONE)
        session.deliver(0, spare)
        script.play(spare, T[2200:], BEATS[2200:])
        assert session.absences() == []
        assert list(person.channels) == ["ecg"]
        assert learned is not person.channels["ecg"]
        assert person.channels["ecg"].features["heart_rate_bpm"] > 40
    assert [len(load(path)[name]["time_stamps"]) for name in ("Strap", "Spare")] == [1500, 1700]
    assert not verify(path).problems
    with Playback(path, Config()) as playback:
        assert sum(len(i.stamps) for i in playback.play(1) if isinstance(i, Chunk)) == 3200


def test_a_script_never_records_one_participant_under_anothers_name(tmp_path):
    port = free_port()
    with (
        scripted(tmp_path, ECG, remote_port=port) as script,
        serve_remote(script.session.config.recording, commands_of(script)),
        socket.create_connection(("127.0.0.1", port)) as remote,
    ):
        script.session.seat(None, "sub-07")
        # The first script crashes before its stop.
        for line in ("start", "start", "filename {participant:08}", "start"):
            remote.sendall(f"{line}\n".encode())
            assert remote.recv(2) == b"OK"
        assert script.session.participants == ["08"]
    assert [path.name[:6] for path in sorted(tmp_path.rglob("*.xdf"))] == ["sub-07", "sub-08"]
