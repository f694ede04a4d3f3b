"""Whole files. The rooms are composed from acted clips."""

import json

import av
import numpy as np
import pandas as pd
import pytest

from hsdaemon.analysis.analyze import analyze
from hsdaemon.analysis.overlay import COLOURS
from hsdaemon.config.file import Config
from hsdaemon.group.tone import KEYS
from tests.support.daemon import Daemon, hsdaemon
from tests.support.rooms import CALM, HAPPY, UNHAPPY, Room, Seat, turns_of, write_room
from tests.support.video import scene, smiling_head, write_video

pytestmark = pytest.mark.usefixtures("models")


def results(folder):
    return json.loads((folder / "summary.json").read_text()), pd.read_csv(folder / "group.csv")


def test_one_command_gives_tone_speakers_report_and_overlay(tmp_path):
    room = Room([Seat(((0, clip),)) for clip in (HAPPY[0], UNHAPPY[0])], 7.5, sound="listening")
    video = write_room(tmp_path / "meeting.mp4", room, rate_hz=10)
    done = hsdaemon("analyze", video, "--out", tmp_path, "--overlay")
    assert done.returncode == 0, done.stderr
    summary, group = results(folder := tmp_path / "meeting")
    assert tuple(group.columns) == KEYS
    assert (summary["group"]["tone"], summary["group"]["people"]) == ("mixed", 2)
    assert (summary["group"]["basis"], summary["group"]["faces_only"]) == ("face+voice", False)
    speech = pd.read_csv(folder / "events.csv").query("kind == 'speech'")
    for seat, start, end in turns_of(room):
        own = speech[speech.person == f"p{seat + 1}"]
        assert own.t.between(start - 0.5, end).all()
        assert (
            0.6 * (end - start)
            < summary["people"][f"p{seat + 1}"]["speaking_s"]
            < end - start + 0.5
        )
    assert "mixed" in (folder / "report.html").read_text(encoding="utf-8")
    face = pd.read_csv(folder / "features.csv").query("person == 'p1' and t == 2").iloc[0]
    with av.open(folder / "overlay.mp4") as overlay:
        assert float(overlay.streams.audio[0].duration / 48_000) == pytest.approx(7.5, abs=0.2)
        frames = list(overlay.decode(video=0))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(75) / 10, abs=0.03)
    left = round(face["face.x_px"] - face["face.size_px"] / 2)
    edge = frames[20].to_ndarray(format="rgb24")[round(face["face.y_px"]), left]
    assert edge.tolist() == pytest.approx(COLOURS["happiness"], abs=40)


def test_a_silent_room_warns_of_faces_alone_and_lists_its_changes(tmp_path):
    cheered = Seat(((0, CALM[0]), (2.5, HAPPY[2])))
    video = write_room(tmp_path / "a.mp4", Room([cheered, cheered], 8), rate_hz=5)
    (tmp_path / "overlay.mp4").touch()
    config = Config.model_validate({"source": [{"driver": "file", "person": "room"}]})
    outcome = analyze(video, tmp_path, config, with_report=False)
    summary = results(tmp_path)[0]
    assert (summary["group"]["tone"], summary["group"]["faces_only"]) == ("positive", True)
    assert any("faces alone" in note for note in outcome.notes)
    assert summary["people"]["p1"]["speaking_s"] is None
    changes = pd.read_csv(tmp_path / "changes.csv")
    assert sorted(changes.person) == ["group", "p1", "p2"]
    assert set(changes.emotion) == {"happiness"}
    assert (changes.t.between(2.5, 4.5) & (changes.strength > 0.45)).all()
    assert not (tmp_path / "overlay.mp4").exists()
    with Daemon(tmp_path, "", "--replay", video) as daemon, daemon.listen("event/group/") as events:
        change = events.first(lambda m: m["kind"] == "change", 90)
    assert (change["person"], change["value"]) == ("group", "happiness")


def test_one_person_has_no_tone_and_a_turned_video_of_odd_size_has_its_overlay(tmp_path):
    stored = np.rot90(scene((smiling_head(), 100), size=(401, 301)), -1)
    video = write_video(
        tmp_path / "a.mov", [stored] * 5, np.arange(5) / 5, rotation=90, codec="mpeg4"
    )
    assert not analyze(video, tmp_path, Config.model_validate({"video": {"overlay": True}})).error
    summary, group = results(tmp_path)
    assert summary["group"]["tone"] is None
    assert group.empty
    with av.open(tmp_path / "overlay.mp4") as overlay:
        assert [(f.width, f.height) for f in overlay.decode(video=0)] == [(400, 300)] * 5
