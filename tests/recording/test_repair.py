from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from hsdaemon.errors import RecordingError
from hsdaemon.recording.repair import repair
from hsdaemon.recording.verify import verify
from hsdaemon.recording.xdf import open_indexed
from tests.support import waves
from tests.support.daemon import hsdaemon
from tests.support.files import play
from tests.support.session import ECG, heartbeat, scripted
from tests.support.xdf import Recorded, load, write_xdf


def ours(folder, span_s=0.6, size=13):
    t, beats = heartbeat(span_s)
    with scripted(folder, ECG) as script:
        path = script.start()
        for first in range(0, len(t), 2 * size):
            script.play(ECG, t[first:][: 2 * size], beats[first:][: 2 * size], size=size)
            script.session.mark("go", "room", script.now)
            script.await_writing()
    return path


def theirs(folder):
    t = 1000 + waves.clock(6, 8)
    words = Recorded("words", "Markers", 0, t[::4], ["go"] * 12)
    return write_xdf(folder / "a.xdf", Recorded("Strap", "", 8, t, t), words)


def check_cuts(path, cuts):
    """Cut a file, with and without the zeros of a power cut, and compare its repair with it."""
    content, crashed = path.read_bytes(), path.with_name("crashed.xdf")
    whole = load(path, synchronize_clocks=False, dejitter_timestamps=False)
    with open_indexed(path) as (_, index):
        ends = next(s for s in index.streams if s.stream.name == "Strap").spans[:, 1]
    counts = set()
    for cut in cuts:
        for tail in (b"", bytes(4096)):
            crashed.write_bytes(content[:cut] + tail)
            copy = repair(crashed).path
            streams = load(copy, synchronize_clocks=False, dejitter_timestamps=False)
            for name, stream in streams.items():
                count = len(stream["time_stamps"])
                assert stream["footer"]["info"]["sample_count"] == [str(count)]
                for part in ("time_stamps", "time_series", "clock_times", "clock_values"):
                    np.testing.assert_array_equal(
                        stream[part], whole[name][part][: len(stream[part])]
                    )
            if not tail:
                counts.add((int(np.sum(ends <= cut)), len(streams["Strap"]["time_stamps"])))
            copy.unlink()
    assert len(counts) == len({chunks for chunks, _ in counts}) == len({n for _, n in counts})


def test_a_file_like_labrecorders_cut_at_any_byte_repairs_with_nothing_invented(tmp_path):
    size = (path := theirs(tmp_path)).stat().st_size
    check_cuts(path, range(size - 260, size + 1))


def test_our_file_cut_in_its_tail_repairs_with_nothing_invented(tmp_path):
    size = (path := ours(tmp_path)).stat().st_size
    check_cuts(path, range(size - 4200, size + 1, 37))


def test_damage_in_the_middle_is_named_and_the_rest_replays(tmp_path):
    content = bytearray((path := ours(tmp_path, 4, 65)).read_bytes())
    with open_indexed(path) as (_, index):
        start = index.streams[1].spans[1, 0]
    content[start - 11 : start + 50] = b"\xff" * 61
    path.write_bytes(content)
    assert "damaged" in verify(path).problems[0]
    done = hsdaemon("repair", path)
    assert "'Strap': 390 samples" in done.stdout
    assert path.read_bytes() == content
    assert verify(Path(done.stdout.splitlines()[-1])).estimates.compared == 6  # Of 8.
    with pytest.raises(RecordingError, match="never overwritten"):
        repair(path, path)


def test_a_stream_whose_route_is_damaged_is_recognised_afresh(tmp_path):
    content = (path := ours(tmp_path)).read_bytes()
    whole = play(path)[0]["ecg"]
    path.write_bytes(content.replace(b'{"route"', b'{"rXute"', 1))
    played, [note] = play(path)
    assert "'Strap' is damaged" in note
    np.testing.assert_array_equal(played["ecg"].values, whole.values)


def test_random_damage_never_crashes_repair_or_verify(tmp_path):
    whole, random = np.fromfile(ours(tmp_path, 3, 65), np.uint8), np.random.default_rng(0)
    for trial in range(60):
        content, path = whole.copy(), tmp_path / f"{trial}.xdf"
        content[random.integers(4, len(content), 5)] = random.integers(32, 127, 5)
        content.tofile(path)
        with suppress(RecordingError):
            assert len(verify(repair(path).path).streams) == len(verify(path).streams)


@pytest.mark.parametrize("name", ["clock_resets", "empty_streams", "polar_h10_ecg_acc"])
def test_labrecorders_own_files_repair(data, tmp_path, name):
    content = (data / "xdf" / f"{name}.xdf").read_bytes()
    (tmp_path / "cut.xdf").write_bytes(content[: len(content) * 9 // 10])
    whole = load(data / "xdf" / f"{name}.xdf")
    copy = repair(tmp_path / "cut.xdf").path
    for key, stream in load(copy).items():
        count = len(stream["time_stamps"])
        assert count >= 0.8 * len(whole[key]["time_stamps"]) - 10
        np.testing.assert_array_equal(stream["time_series"], whole[key]["time_series"][:count])
    assert not verify(copy).problems


@pytest.mark.parametrize("command", ["repair", "verify"])
def test_the_empty_file_that_labrecorder_leaves_gets_one_line(tmp_path, command):
    (tmp_path / "a.xdf").touch()
    done = hsdaemon(command, tmp_path / "a.xdf")
    assert (done.returncode, done.stderr) == (
        1,
        f"hsdaemon: cannot read {tmp_path}/a.xdf: it is empty\n",
    )
