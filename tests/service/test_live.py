"""The daemon in its own process, between real LSL outlets and real subscribers."""

import json
import signal
import sys
import time
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from subprocess import PIPE

import numpy as np
import pylsl
import pytest

from tests.support import waves
from tests.support.daemon import COMMAND, Daemon, hsdaemon, lsl_source, running
from tests.support.outlets import outlet, playing

T = waves.clock(60, 250)
ECG = waves.ecg(T, np.arange(0.4, 60, 0.8))


def strap(name, **options):
    return playing(name, "ECG", 250, ECG, **options)


def is_ok(message):
    return message["state"] == "ok"


def test_a_real_recording_rises_under_stress(data, tmp_path):
    # A minute into S03's public speech, as the sweating sets in.
    player = [
        sys.executable,
        "-m",
        "tests.support.outlets",
        data / "physio/wesad_wrist/S03.npz",
        2080,
        25,
    ]
    with (
        Daemon(tmp_path, lsl_source("Wristband")) as daemon,
        daemon.listen("emotion/p1/") as listener,
        running(player, cwd=Path(__file__).parents[2]),
    ):
        start = listener.first(is_ok)["t"]
        messages = listener.until(lambda message: message["t"] > start + 50, 70)
    arousal = np.array([message["arousal"] for message in messages])
    assert arousal[-80:].mean() > max(arousal[:200].mean() + 0.1, 0.35)
    assert set(messages[-1]["channels"]) == {"acc", "ppg", "eda", "temp"}


def test_messages_as_documented_from_a_stream_that_comes_late_and_restarts(tmp_path):
    with Daemon(tmp_path, lsl_source("Late")) as daemon, daemon.listen("emotion/p1/") as listener:
        assert listener.first()["state"] == "no_signal"
        with strap("Late"):
            messages = listener.until(is_ok)
            with daemon.listen("features/p1/") as features, daemon.listen("event/p1/") as events:
                assert features.first()["features"]["ecg.heart_rate_bpm"] == pytest.approx(
                    75, abs=1
                )
                assert events.first()["value"] == pytest.approx(800, abs=5)
            status = json.loads(hsdaemon("status", "--json", "-c", daemon.config).stdout)
            assert status["sources"][0]["streams"][0]["rate_hz"] == pytest.approx(250, rel=0.1)
            assert "streaming" in hsdaemon("status", "-c", daemon.config).stdout
        assert "no LSL stream matches 'Late'" in daemon.source("waiting")["detail"]
        listener.first(lambda message: message["state"] == "no_signal")
        wider = np.column_stack((T, ECG))
        with daemon.listen("event/p1/") as events, strap("Late", source_id="new"):
            assert events.first(lambda message: message["kind"] == "gap")["value"] > 5
            listener.first(is_ok)
        with playing("Late", "ECG", 250, wider, columns=(("nSeq", ""), ("ECG", "mV"))):
            listener.first(lambda message: message["state"] == "warming")
            listener.first(is_ok)
    last = messages[-1]
    assert np.diff([message["seq"] for message in messages]).tolist() == [1] * (len(messages) - 1)
    assert "warming" in {message["state"] for message in messages}
    assert (last["v"], last["person"], last["stance"], last["emotion"]) == (1, "p1", None, None)
    assert last["t"] * 10 == pytest.approx(round(last["t"] * 10), abs=1e-6)
    assert last["unix"] - last["t"] == pytest.approx(time.time() - pylsl.local_clock(), abs=0.5)
    assert last["newest"] == pytest.approx(last["t"], abs=0.5)
    assert last["channels"]["ecg"]["weight"] == 1
    assert 0 < last["channels"]["ecg"]["sd"]["arousal"] <= last["sd"]["arousal"] + 1e-9 < 0.6


def test_troubled_sources_are_named_and_never_stop_a_sound_one(tmp_path):
    names = ["Sound", "Mute", "Unlabelled", "Absent", "Twins", "Unix", "Jumping"]
    config = "".join(lsl_source(name, f"p{at}") for at, name in enumerate(names))
    jump_at = [np.inf]
    with ExitStack() as stack:
        _mute = outlet("Mute", "ECG", 250)
        stack.enter_context(strap("Sound"))
        stack.enter_context(playing("Unlabelled", "EXG", 250, ECG))
        stack.enter_context(strap("Twins", source_id="left"))
        stack.enter_context(strap("Twins", source_id="right"))
        stack.enter_context(strap("Unix", stamp=lambda times: times + 1.8e9))
        stack.enter_context(
            strap("Jumping", stamp=lambda times: times - 3e5 * (times > jump_at[0]))
        )
        daemon = stack.enter_context(Daemon(tmp_path, config))
        assert "sends nothing" in daemon.source("silent", 1)["detail"]
        assert "signals = [{" in daemon.source("failed", 2)["detail"]
        assert "'Sound'" in daemon.source("waiting", 3)["detail"]
        assert 'source_id = "left" or source_id = "right"' in daemon.source("failed", 4)["detail"]
        jump_at[0] = pylsl.local_clock()
        for person in ("p0", "p5", "p6"):
            with daemon.listen(f"emotion/{person}/") as listener:
                message = listener.first(lambda m: is_ok(m) and m["t"] > jump_at[0] + 8)
            assert message["newest"] == pytest.approx(message["t"], abs=1)
    assert "Traceback" not in daemon.log.read_text()


def test_a_neighbours_stream_of_the_same_name_never_takes_over(tmp_path):
    with Daemon(tmp_path, lsl_source("Shared")) as daemon, ExitStack() as neighbour:
        with strap("Shared", source_id="ours"):
            daemon.source("streaming")
            neighbour.enter_context(strap("Shared", source_id="theirs"))
            time.sleep(3)
        time.sleep(2)
        assert "theirs" in daemon.source("waiting")["detail"]
        with strap("Shared", source_id="ours"):
            assert daemon.source("streaming")["detail"] == ""


def test_marker_streams_may_be_silent_and_be_made_anew(tmp_path):
    with (
        Daemon(tmp_path, lsl_source("Task", "room")) as daemon,
        daemon.listen("event/room/") as events,
    ):
        standing = []
        for number, silence_s in enumerate([6, 1, 1]):
            standing = standing[: number % 2]  # The first stays beside the second; both then go.
            standing.append(
                outlet("Task", "Markers", 0, source_id=f"sub-{number}", format="string")
            )
            assert standing[-1].wait_for_consumers(20)
            time.sleep(silence_s)
            assert daemon.source("streaming")["detail"] == ""
            stamp = pylsl.local_clock()
            standing[-1].push_sample([f"größe {number}"], stamp)
            marker = events.first()
            assert (marker["value"], marker["t"]) == (
                f"größe {number}",
                pytest.approx(stamp, abs=0.01),
            )


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_cleanly(tmp_path, number):
    with strap("Stopping"), Daemon(tmp_path, lsl_source("Stopping")) as daemon:
        daemon.source("streaming")
        daemon.process.send_signal(number)
        assert daemon.process.wait(10) == 0
    assert "Traceback" not in daemon.log.read_text()


def test_a_second_daemon_and_an_absent_one_get_a_message(tmp_path):
    with Daemon(tmp_path, lsl_source("None")) as daemon:
        daemon.source("waiting")
        second = hsdaemon("run", "-c", daemon.config)
    absent = hsdaemon("status", "-c", daemon.config)
    assert (second.returncode, absent.returncode) == (1, 1)
    assert "in use" in second.stderr
    assert "no daemon answers" in absent.stderr


def test_watch_does_not_show_a_dead_daemon_as_recording(tmp_path):
    with (
        Daemon(tmp_path, f"{lsl_source('Absent')}[recording]\nautostart = true") as daemon,
        running([*COMMAND, "watch", "-c", daemon.config], stdout=PIPE, text=True) as watch,
    ):
        next(line for line in watch.stdout if line.startswith("recording"))
        daemon.process.kill()
        next(line for line in watch.stdout if line == "the daemon is silent\n")
        assert list(islice(watch.stdout, 2)) == ["p1 stale\n", "the daemon is silent\n"]
