"""Our own files, with pyxdf at its defaults as the referee."""

import csv
import json
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import av
import numpy as np
import pylsl
import pytest
import pyxdf

from hsdaemon.config.file import Config
from hsdaemon.engine.inputs import Seat
from hsdaemon.errors import RecordingError
from hsdaemon.recording.names import Naming, create_within
from hsdaemon.recording.verify import verify
from hsdaemon.recording.xdf import open_xdf
from hsdaemon.recording.xdf_chunks import frame
from hsdaemon.recording.xdf_headers import file_header
from hsdaemon.recording.xdf_index import FILE_HEADER, MAGIC
from hsdrivers.stream import Column, Stream
from tests.support.daemon import hsdaemon
from tests.support.session import ECG, START, heartbeat, scripted
from tests.support.xdf import load

T, BEATS = heartbeat(40)
FORMAT_1 = Path(__file__).with_name("format-1.xdf")


@pytest.mark.parametrize(
    "offset_s",
    [
        lambda t: 0.0,
        lambda t: 500 + 1e-4 * (t - START),
        lambda t: -1.8e9,
        lambda t: -3e5 * (t > START + 12),
        lambda t: 0.7 * (t > START + 3) + 900 * (t > START + 30),
    ],
    ids=["local", "drifting", "unix", "days forward", "back twice"],
)
def test_times_and_holes_are_right_whatever_the_senders_clock_does(tmp_path, offset_s):
    kept = (T < START + 20) | (T >= START + 23)
    with scripted(tmp_path, ECG) as script:
        path = script.start()
        script.play(ECG, T[kept], BEATS[kept], offset_s=offset_s)
    stream = load(path)["Strap"]
    np.testing.assert_allclose(stream["time_stamps"], T[kept], rtol=0, atol=1e-4)
    np.testing.assert_array_equal(stream["time_series"][:, 0], BEATS[kept])
    verdict = verify(path)
    assert (verdict.problems, verdict.estimates.largest_difference) == ([], 0)
    assert (verdict.streams[0].lost, len(verdict.streams[0].gaps)) == (390, 1)
    assert verdict.streams[0].rate_hz == pytest.approx(130, abs=0.01)


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("int8", np.array([[-128, 127]], np.int8)),
        ("int16", np.array([[-32768, 1]], np.int16)),
        ("int32", np.array([[2**31 - 1, 1]], np.int32)),
        ("int64", np.array([[2**63 - 1, 1]], np.int64)),
        ("double64", np.array([[np.nan, 0.1]])),
        ("string", np.array([["größe <&>\n", "x" * 70_000]], object)),
    ],
)
def test_a_sparse_stream_of_any_format_is_kept_unanalysed(tmp_path, kind, values):
    gaze = Stream("Eye <&>\x01", "Gaze", 4, (Column("x"), Column("y")), kind)
    times, rows = START + np.array([0, 0.25, 0.5, 20, 20.25]), values.repeat(5, axis=0)
    with scripted(tmp_path, gaze, source={"signals": []}) as script:
        path = script.start()
        script.play(gaze, times, rows, size=1)
    stream = load(path)["Eye <&>\ufffd"]
    np.testing.assert_allclose(stream["time_stamps"], times, rtol=0, atol=1e-9)
    np.testing.assert_array_equal(stream["time_series"], rows)
    assert stream["footer"]["info"]["sample_count"] == ["5"]


def test_a_stream_that_comes_back_goes_on_unless_its_shape_has_changed(tmp_path):
    wider = replace(ECG, columns=(Column("nSeq"), *ECG.columns))
    with scripted(tmp_path) as script:
        path = script.start()
        for stream, part in ((ECG, 0), (replace(ECG, source_id="new"), 1), (wider, 2)):
            script.session.deliver(0, stream)
            own = slice(part * 1500, part * 1500 + 1300)
            script.play(stream, T[own], np.tile(BEATS[own, None], len(stream.columns)))
    straps = [s for s in pyxdf.load_xdf(path)[0] if s["info"]["name"] == ["Strap"]]
    assert [s["time_series"].shape for s in straps] == [(2600, 1), (1300, 2)]
    assert not verify(path).problems


def test_analyze_needs_no_configuration_for_people_participants_and_declared_signals(tmp_path):
    unlabelled = Stream("Strap", "EXG", 130, (Column(),))
    source = {"person": "ann", "signals": [{"kind": "ecg", "name": "chest"}]}
    with scripted(tmp_path, unlabelled, source=source) as script:
        path = script.start(Naming("sub-07", "1", "rest"))
        script.play(unlabelled, T, BEATS)
        script.session.mark("go", "room", START + 30)
    assert path == tmp_path / "sub-07/ses-1/sub-07_ses-1_task-rest_run-001_physio.xdf"
    with open_xdf(path, Config()) as recording:
        assert [(t.stream.name, t.person) for t in recording.tracks] == [
            ("Strap", "ann"),
            ("hsdaemon.marks", "room"),
        ]
    hsdaemon("analyze", path, "--out", tmp_path / "out", "--no-report").check_returncode()
    with (tmp_path / "out" / path.stem / "features.csv").open(encoding="utf-8-sig") as file:
        last = list(csv.DictReader(file))[-1]
    live = load(path)["ann.chest.features"]
    labels = [c["label"][0] for c in live["info"]["desc"][0]["channels"][0]["channel"]]
    rate = live["time_series"][-1, labels.index("heart_rate_bpm")]
    assert (last["person"], float(last["chest.heart_rate_bpm"])) == (
        "ann",
        pytest.approx(rate, 0.02),
    )
    assert "sub-07" in (tmp_path / "out" / "epochs.csv").read_text()


def test_verify_notices_a_changed_sample(tmp_path):
    with scripted(tmp_path, ECG) as script:
        path = script.start()
        script.play(ECG, T, BEATS)
    content = path.read_bytes()
    for value in BEATS[2000:2400]:
        content = content.replace(value.tobytes(), np.float32(0.5).tobytes())
    path.write_bytes(content)
    done = hsdaemon("verify", path)
    assert done.returncode == 1
    assert "estimates differ" in done.stdout
    assert "'Strap' ('ECG') of p1: " in done.stdout


def test_a_name_is_never_taken_twice_and_stays_in_the_folder(tmp_path):
    folder = tmp_path / "recordings"
    for run in (1, 2):
        path, file = create_within(folder, Naming().paths(["a", None, "sub-b"]))
        file.close()
        assert path == folder / f"sub-a+b/sub-a+b_run-00{run}_physio.xdf"
    (folder / "link").symlink_to(tmp_path)
    for name in ("../a.xdf", "link/a.xdf", tmp_path / "a.xdf", "a\0.xdf", path):
        with pytest.raises(RecordingError):
            create_within(folder, [Path(name)])
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.parametrize("is_asked", [False, True])
def test_sound_and_pictures_are_stored_only_if_asked_and_then_beside_it(tmp_path, is_asked):
    microphone = Stream("Mic", "Audio", 16000, (Column(),), "float32")
    camera = Stream("../Cam", "Video", 30, (Column(),), "int8")
    sound_times = START + np.r_[0:3200, 16000:19200] / 16000
    sound = np.sin(sound_times * 2000).astype(np.float32)
    picture_times = START + np.array([0.5, 0.533, 2.1])
    pictures = np.zeros((3, 48, 64, 3), np.uint8) + np.array([200, 40, 90], np.uint8)
    with scripted(tmp_path, microphone, camera, raw_media=is_asked) as script:
        path = script.start()
        script.play(microphone, sound_times, sound, size=320)
        script.play(camera, picture_times, pictures, size=1)
    assert not {"Mic", "../Cam"} & load(path).keys()
    assert len(list(path.parent.iterdir())) == (3 if is_asked else 1)
    if is_asked:
        times, frames = decode(path.with_name(f"{path.stem}_p1_Mic.mka"))
        np.testing.assert_allclose(times, sound_times[::320], rtol=0, atol=0.001)
        np.testing.assert_array_equal(np.hstack([f.to_ndarray() for f in frames])[0], sound)
        times, frames = decode(path.with_name(f"{path.stem}_p1_Cam.mkv"))
        np.testing.assert_allclose(times, picture_times, rtol=0, atol=0.001)
        np.testing.assert_allclose(frames[2].to_ndarray(format="rgb24"), pictures[2], atol=4)


def test_a_video_recorders_frame_numbers_are_kept(tmp_path):
    info = pylsl.StreamInfo("Frames", "Video", 1, 30, "int32", "camera")
    frames = Stream.from_header(ElementTree.fromstring(info.as_xml()))
    with scripted(tmp_path, frames, source={"signals": []}) as script:
        path = script.start()
        script.play(frames, START + np.arange(9) / 30, np.arange(9))
    assert load(path)["Frames"]["time_series"][:, 0].tolist() == list(range(9))


def decode(path):
    with av.open(path) as container:
        frames = list(container.decode())
        return [float(container.metadata["LSL_ORIGIN_S"]) + f.time for f in frames], frames


def test_a_file_of_format_1_stays_readable(tmp_path):
    """It holds 20 s of a simulated heart. Never record it again: it is the format's promise."""
    with open_xdf(FORMAT_1, Config()) as recording:
        strap, marks = recording.tracks
        assert (strap.person, strap.signals[0].kind, recording.seats[0][1]) == (
            "p1",
            "ecg",
            Seat("p1", "07"),
        )
        assert next(marks.runs())[1].tolist() == [["go"]]
    verdict = json.loads(hsdaemon("verify", FORMAT_1, "--json").stdout)
    assert (verdict["streams"][0]["samples"], verdict["problems"]) == (2600, [])
    replay = hsdaemon("run", "--replay", FORMAT_1, "--speed", "inf", "-c", quiet_config(tmp_path))
    assert (replay.returncode, replay.stderr.splitlines()[-1]) == (
        0,
        "INFO the recording has ended",
    )


def test_a_later_format_is_refused_by_name(tmp_path):
    later = tmp_path / "later.xdf"
    later.write_bytes(
        MAGIC + frame(FILE_HEADER, file_header({"format": 2})) + FORMAT_1.read_bytes()[4:]
    )
    with pytest.raises(RecordingError, match="format 2; install a newer"):
        verify(later)


def quiet_config(folder):
    (folder / "c.toml").write_text('[zmq]\npublish = "ipc://out"')
    return folder / "c.toml"
