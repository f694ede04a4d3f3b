import io

import numpy as np
import pytest
import pyxdf

from hsdaemon.errors import RecordingError
from hsdaemon.recording.xdf_clock import RecorderClock, StreamClock
from hsdaemon.recording.xdf_index import read_index
from hsdaemon.recording.xdf_samples import read_batches
from tests.support import waves
from tests.support.xdf import Recorded, write_xdf


def read(path):
    streams = {}
    with path.open("rb") as file:
        index = read_index(file)
        recorder = RecorderClock(index.streams)
        for recorded in index.streams:
            clock = StreamClock(recorded, recorder, index.notes)
            if runs := list(clock.synchronise(read_batches(file, recorded, index.notes))):
                streams[recorded.stream.name] = [
                    np.concatenate(part) for part in zip(*runs, strict=True)
                ]
    return streams, index.notes


class CountingFile(io.BytesIO):
    count = 0

    def read(self, size):
        self.count += size
        return super().read(size)


@pytest.mark.parametrize(
    "name", ["minimal", "empty_streams", "clock_resets", "polar_h10_ecg_acc", "openbci_gui_markers"]
)
def test_files_of_other_programs_read_as_in_pyxdf(data, name):
    ours, notes = read(data / "xdf" / f"{name}.xdf")
    theirs, _ = pyxdf.load_xdf(data / "xdf" / f"{name}.xdf", dejitter_timestamps=False)
    theirs = {stream["info"]["name"][0]: stream for stream in theirs if len(stream["time_stamps"])}
    assert ours.keys() == theirs.keys()
    for key, (times, values) in ours.items():
        np.testing.assert_allclose(times, theirs[key]["time_stamps"], rtol=0, atol=0.001)
        np.testing.assert_array_equal(values, theirs[key]["time_series"])
    assert not notes


def test_real_streams_on_other_clocks_are_brought_beside_the_rest(data):
    streams, notes = read(data / "xdf/muse_athena_opensignals.xdf")
    assert streams["Muse_EEG"][0][0] == pytest.approx(streams["OpenSignals"][0][0], abs=1.5)
    assert any("'Muse_EEG'" in note for note in notes)


T = 1000 + waves.clock(60, 20)


@pytest.mark.parametrize(
    "stamps",
    [T + 1.8e9, T + 3e5 * (T >= 1030), T - 20 * (T >= 1030), np.where(T == 1030, 1e9, T)],
    ids=["unix", "days forward", "back", "one wild stamp"],
)
def test_stamps_that_cannot_be_true_are_mended(tmp_path, stamps):
    wild, sound = Recorded("wild", "", 20, T, T, stamps=stamps), Recorded("sound", "", 20, T, T)
    streams, [note] = read(write_xdf(tmp_path / "a.xdf", wild, sound))
    np.testing.assert_allclose(streams["wild"][0], T, rtol=0, atol=1)
    assert "'wild'" in note


def test_many_streams_do_not_each_read_the_whole_file(tmp_path):
    t, counts = 1000 + waves.clock(40, 100), np.arange(4000 * 8.0).reshape(-1, 8)
    streams = [Recorded(f"s{n}", "", 100, t, counts + n) for n in range(40)]
    path = write_xdf(tmp_path / "a.xdf", *streams, Recorded("m", "", 0, t[::50], ["go"] * 80))
    file = CountingFile(path.read_bytes())
    for recorded in read_index(file).streams:
        list(read_batches(file, recorded, []))
    assert file.count < 3 * path.stat().st_size
    found, notes = read(path)
    assert (notes, found["m"][1].tolist()) == ([], [["go"]] * 80)
    for stream in streams:
        np.testing.assert_array_equal(found[stream.name][0], t)
        np.testing.assert_array_equal(found[stream.name][1], stream.values)


def test_a_file_cut_anywhere_gives_what_came_before_and_invents_nothing(tmp_path):
    path = write_xdf(tmp_path / "a.xdf", Recorded("s", "", 20, T[:200], T[:200]))
    whole = path.read_bytes()
    for cut in range(1, 300):
        for tail in (b"", bytes(4096)):
            path.write_bytes(whole[:-cut] + tail)
            times, values = read(path)[0]["s"]
            assert len(times) >= 160
            np.testing.assert_allclose(values[:, 0], T[: len(times)], atol=1e-3)


def test_damage_in_the_middle_is_skipped_and_named(tmp_path):
    path = write_xdf(tmp_path / "a.xdf", Recorded("s", "", 20, T, T))
    content = bytearray(path.read_bytes())
    content[8000:8400] = bytes(400)
    path.write_bytes(content)
    streams, notes = read(path)
    np.testing.assert_allclose(streams["s"][0], streams["s"][1][:, 0], rtol=0, atol=1e-3)
    assert streams["s"][0][-1] == T[-1]
    assert "damaged" in notes[0]


@pytest.mark.parametrize("seed", range(30))
def test_random_damage_never_crashes(tmp_path, seed):
    words = Recorded("words", "Markers", 0, T[::50], ["go"] * 24)
    path = write_xdf(tmp_path / "a.xdf", Recorded("s", "", 20, T, T), words)
    content, random = np.fromfile(path, np.uint8), np.random.default_rng(seed)
    content[random.integers(600, len(content), 40)] = random.integers(256, size=40)
    content.tofile(path)
    assert np.isfinite(read(path)[0]["s"][0]).all()


@pytest.mark.parametrize("content", [b"", b"t,ecg\n0,1\n", b"XDF:", b"XDF:\x08" + b"\xff" * 20])
def test_what_is_no_recording_is_refused(tmp_path, content):
    (tmp_path / "a.xdf").write_bytes(content)
    with pytest.raises(RecordingError):
        read(tmp_path / "a.xdf")
