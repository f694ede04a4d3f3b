import signal

import numpy as np
import pytest

from hsdaemon.analysis.analyze import analyze
from hsdaemon.config.file import Config
from hsdaemon.service.acquisition import Acquisition
from hsdaemon.service.reloading import Reloader
from hsdrivers.stream import Chunk
from tests.support import waves
from tests.support.daemon import Daemon, hsdaemon, lsl_source
from tests.support.outlets import playing
from tests.support.session import ECG, heartbeat, scripted
from tests.support.xdf import load

COUNTS = np.arange(100_000.0)
STEADY = lsl_source("Steady", more="signals = []")


def reload(daemon, settings, is_met):
    daemon.config.write_text(f'{settings}\n[zmq]\npublish = "{daemon.address}"\n')
    daemon.process.send_signal(signal.SIGHUP)
    return daemon.status(is_met)


def flowing(*names):
    def is_met(status):
        sources = status["sources"]
        have_come = all(s["streams"] and s["streams"][0]["samples"] > 100 for s in sources)
        return have_come and tuple(s["name"] for s in sources) == names

    return is_met


def test_sources_come_and_go_within_one_recording(tmp_path):
    ecg = waves.ecg(waves.clock(60, 250), waves.beat_times(60))
    declared = 'signals = [{ kind = "ecg", name = "chest" }]'
    with (
        playing("Steady", "Counter", 100, COUNTS),
        playing("Strap", "ECG", 250, ecg),
        Daemon(tmp_path, STEADY) as daemon,
        daemon.control() as control,
    ):
        run = daemon.status(flowing("Steady"))["run"]
        path = control.start_recording().path
        added = reload(daemon, lsl_source("Strap", "p2") + STEADY, flowing("Strap", "Steady"))
        assert added["sources"][0]["streams"][0]["channels"] == ["ecg"]
        control.mark("hello", person="p2")

        for mistake, words in [("rate_hz = [", "not valid TOML"), ("", "no [[source]]")]:
            kept = reload(daemon, mistake, lambda m, words=words: words in "".join(m["alarms"]))
            assert flowing("Strap", "Steady")(kept)

        moved = reload(
            daemon,
            "rate_hz = 5\n" + STEADY + lsl_source("Strap", "p3", declared),
            flowing("Steady", "Strap"),
        )
        assert moved["sources"][1]["streams"][0]["channels"] == ["chest"]
        assert (moved["rate_hz"], moved["alarms"]) == (
            10,
            ["the changes to rate_hz wait for a restart"],
        )
        last = reload(daemon, STEADY, lambda m: flowing("Steady")(m) and not m["alarms"])
        with daemon.listen("emotion/") as estimates:
            assert {estimates.first()["person"] for _ in range(6)} == {"p1"}
        assert (last["run"], control.stop_recording().path) == (run, path)

    assert set(np.diff(load(path)["Steady"]["time_series"][:, 0])) == {1}
    verified = hsdaemon("verify", path)
    assert verified.returncode == 0, verified.stdout + verified.stderr
    assert "Traceback" not in daemon.log.read_text()


@pytest.fixture
def replace_source(tmp_path):
    def replace(script, source):
        (path := tmp_path / "new.toml").write_text(source)
        with Acquisition([]) as acquisition:
            acquisition.remove = acquisition.add = lambda _: None  # The script is the only device.
            acquisition.submit = lambda job: job()
            Reloader(script.session, acquisition).reload(path)

    return replace


def test_a_replaced_source_hands_on_its_channel_in_the_file_too(tmp_path, replace_source):
    t, ecg = heartbeat(60)
    half = len(t) // 2
    with scripted(tmp_path, ECG) as script:
        path = script.start()
        script.play(ECG, t[:half], ecg[:half])
        replace_source(script, lsl_source("Strap", more='type = "ECG"'))
        script.session.deliver(0, Chunk(ECG.key, t[:1], ecg[:1, None]))  # It is slow to stop.
        script.session.deliver(1, ECG)
        for first in range(half, len(t), 13):
            script.now = t[first:][:13][-1]
            script.session.deliver(1, Chunk(ECG.key, t[first:][:13], ecg[first:][:13, None]))
        assert list(script.session.daemon.engine.people["p1"].channels) == ["ecg"]
    assert analyze(path, tmp_path / "out", Config(), with_report=False).error is None
    events = (tmp_path / "out/events.csv").read_text()
    assert events.count(",beat,") > 0.8 * len(waves.beat_times(60))


def test_a_named_participant_keeps_a_seat_that_loses_its_source(tmp_path, replace_source):
    with scripted(tmp_path, ECG) as script:
        script.session.seat("p1", "ann")
        replace_source(script, lsl_source("Other", "p2"))
        assert (script.session.seats, script.session.participants) == (["p1", "p2"], ["ann"])
