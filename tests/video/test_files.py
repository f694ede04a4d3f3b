import json
import subprocess
import sys

import av
import numpy as np
import pytest

from hsdaemon.analysis.analyze import analyze
from hsdaemon.config.file import Config
from tests.support.files import play, table
from tests.support.video import all_models, calm_head, clip, scene, smiling_head, write_video

SPOKEN = "video/ravdess/01-01-07-02-02-01-01.mp4"


def run(path, folder):
    outcome = analyze(path, folder, Config(), with_report=False)
    assert outcome.error is None
    return json.loads((folder / "summary.json").read_text())


def test_two_people_in_a_silent_video_get_their_own_emotions(models, tmp_path):
    frames = [scene((smiling_head(), 100), (calm_head(), 500))] * 10
    summary = run(write_video(tmp_path / "two.mkv", frames, np.arange(10) / 10), tmp_path)
    emotions = {person: found["emotion"] for person, found in summary["people"].items()}
    assert emotions == {"p1": "happiness", "p2": "neutral"}
    assert summary["people"]["p1"]["pleasure"] > 0.4
    assert "no sound" in summary["notes"][0]
    assert float(table(tmp_path / "features.csv")[8]["face.mouth_smile_left_score"]) > 0.5


@pytest.mark.parametrize("rotation", [90, -90, 180])
def test_a_phone_s_video_is_turned_upright_and_keeps_its_uneven_times(models, tmp_path, rotation):
    stored = np.rot90(clip("head_pose/male", 31)[30], -rotation // 90)
    times = [0, 0.25, 0.4, 1.5, 1.75]
    path = write_video(tmp_path / "phone.MOV", [stored] * 5, times, rotation=rotation)
    face = play(path)[0]["face"]
    assert face.times == pytest.approx(times, abs=0.001)
    row = dict(zip(face.signal.labels, face.values[-1], strict=True))
    assert (row["x_px"], row["y_px"], row["tilt_deg"]) == pytest.approx((248, 96, 0), abs=8)


def test_sound_that_starts_late_stays_in_step_with_the_pictures(data, tmp_path, monkeypatch):
    folder = all_models(tmp_path / "models")
    if not list(folder.glob("voice*")):
        pytest.skip("the voice model is absent; .ci/fetch/models.sh fetches it")
    monkeypatch.setenv("HSDAEMON_MODELS", str(folder))
    with av.open(data / SPOKEN) as source, av.open(late := tmp_path / "late.mkv", "w") as target:
        copies = [target.add_stream_from_template(stream) for stream in source.streams]
        for packet in source.demux():
            if packet.dts is not None:
                shift = round((12 if packet.stream.type == "audio" else 10) / packet.time_base)
                packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                packet.stream = copies[packet.stream.index]
                target.mux(packet)
    before, after = play(data / SPOKEN)[0], play(late)[0]
    assert after["face"].times[0] == pytest.approx(before["face"].times[0], abs=0.05)
    assert after["voice"].times[0] == pytest.approx(before["voice"].times[0] + 2, abs=0.05)


def test_without_the_voice_model_the_pictures_are_still_read(models, data, tmp_path):
    summary = run(data / SPOKEN, tmp_path)
    assert summary["people"]["p1"]["pleasure"] < 0
    assert "models fetch voice" in summary["notes"][0]


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})])
def test_a_truncated_video_gives_what_it_has_and_says_so(models, tmp_path, name, options):
    frames = clip("head_pose/male", 20)
    path = write_video(tmp_path / name, frames, np.arange(20) / 3, options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    summary = run(path, tmp_path)
    assert summary["people"]["p1"]["emotion"] == "happiness"
    assert "cut off" in summary["notes"][0]


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_video_that_lost_its_index_is_refused_by_name(models, tmp_path, kept):
    path = write_video(tmp_path / "a.mp4", clip("head_pose/male", 20), np.arange(20) / 10)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    error = analyze(path, tmp_path, Config()).error
    assert "a.mp4" in error
    assert "damaged" in error


def test_a_dark_video_has_no_emotion_and_says_why(models, tmp_path):
    frames = [frame // 40 for frame in clip("head_pose/male", 10)]
    summary = run(write_video(tmp_path / "dark.mp4", frames, np.arange(10) / 10), tmp_path)
    assert summary["people"]["p1"]["emotion"] is None
    assert "dark" in " ".join(summary["notes"])


@pytest.mark.parametrize("command", [("analyze", "a.mp4", "--out", "."), ("run", "-c", "c.toml")])
def test_without_the_extra_the_message_names_it(tmp_path, command):
    (tmp_path / "a.mp4").touch()
    (tmp_path / "c.toml").write_text('[[source]]\ndriver = "camera"\n')
    hidden = "import sys; sys.modules |= dict.fromkeys(['av', 'cv2', 'ai_edge_litert'])"
    program = f"{hidden}; from hsdaemon.cli.main import main; main()"
    arguments = [sys.executable, "-c", program, *command]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.returncode
    assert "'.[video]'` in the clone, on Python 3.14" in done.stderr
    assert "Traceback" not in done.stderr
