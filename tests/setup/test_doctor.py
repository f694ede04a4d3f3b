"""``emulate`` and ``doctor``."""

import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from hsdaemon.config.file import Config, load_config
from hsdaemon.setup.doctor import examine
from hsdaemon.setup.emulation import recorded_waves
from hsdaemon.setup.machine_checks import UDEV_RULES
from tests.support import waves
from tests.support.bluez import Bluez
from tests.support.daemon import COMMAND, Daemon, hsdaemon, running
from tests.support.peripherals import Strap
from tests.support.ports import free_address

EXAMPLES = Path(__file__).parents[2] / "config"


@pytest.fixture
def recording(tmp_path):
    t = waves.clock(30, 250)
    ecg_uv = 1000 * waves.ecg(t, waves.beat_times(30)) + 50_000
    table = np.c_[t, ecg_uv, np.zeros(len(t))]
    np.savetxt(tmp_path / "r.csv", table, "%.4f", ",", header="time,ECG (uV),EMG (mV)", comments="")
    return tmp_path / "r.csv"


def findings(text):
    Path("c.toml").write_text(text)
    return "\n".join(" ".join(f) for f in examine(load_config(Path("c.toml")), 0))


def test_a_recording_is_played_in_the_emulators_units(recording):
    ecg, emg = recorded_waves(recording, Config())
    assert (ecg.kind, emg.kind, ecg.rate_hz) == ("ecg", "emg", pytest.approx(250))
    assert ecg.values.max() == pytest.approx(1, abs=0.1)


def test_doctor_tells_a_good_lead_from_a_flat_one_on_an_emulated_board(recording):
    command = [*COMMAND, "emulate", "cyton", "--play", recording, "--link", "port"]
    with running(command, stdout=subprocess.PIPE, text=True) as emulator:
        source = "".join(iter(emulator.stdout.readline, "\n"))
        Path("hsdaemon.toml").write_text(f'{source}[zmq]\npublish = "{free_address()}"\n')
        done = hsdaemon("doctor", "--seconds", 12)
    assert (emulator.returncode, Path("port").is_symlink()) == (0, False)
    assert (done.returncode, done.stderr) == (1, "")
    for line in (
        "/port: streaming",
        "ok       p1 ecg: quality",
        "problem  p1 emg: quality 0.00; check that the electrodes",
        "p1: this set-up can estimate arousal; pleasure needs",
    ):
        assert line in done.stdout
    assert "can read low" not in done.stdout
    assert not Path("recordings").exists()


def test_a_trial_too_short_to_judge_a_signal_says_so():
    command = [*COMMAND, "emulate", "cyton", "--link", "port"]
    with running(command, stdout=subprocess.PIPE, text=True) as emulator:
        source = "".join(iter(emulator.stdout.readline, "\n"))
        Path("hsdaemon.toml").write_text(f'{source}[zmq]\npublish = "{free_address()}"\n')
        done = hsdaemon("doctor", "--seconds", 4)
    is_low = any(f"{verdict} p1 e" in done.stdout for verdict in ("problem ", "warning "))
    assert ("trial: a good signal can read low after only 4 s" in done.stdout) == is_low


def test_a_missing_model_is_named_once(monkeypatch):
    monkeypatch.setenv("HSDAEMON_MODELS", "none")
    config = {"source": [{"driver": "camera"}], "zmq": {"publish": free_address()}}
    texts = [finding.text for finding in examine(Config.model_validate(config), 1)]
    assert sum("the face model" in text for text in texts) == 1


@pytest.mark.parametrize("arguments", [["doctor", "--seconds", "1"], ["run"]])
def test_python_is_not_wound_up_under_a_model_at_work_and_no_output_is_opened(arguments):
    """Winding up aborts here, as it does while a model's thread is in native code."""
    code = "import atexit, os, hsdaemon.cli.main as m; atexit.register(os.abort); m.main()"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        Path("c.toml").write_text(
            f'[[source]]\ndriver = "cyton"\nport = "gone"\n[zmq]\npublish = "{free_address()}"\n'
            f"[outputs.metrics]\nport = {taken.getsockname()[1]}"
        )
        command = [sys.executable, "-c", code, *arguments, "-c", "c.toml"]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert ("in use" in done.stdout + done.stderr) == (arguments == ["run"])


def test_doctor_listens_to_a_daemon_that_is_running(tmp_path):
    strap = Strap()
    strap.read = lambda _: bytes([9])
    source = f'[[source]]\ndriver = "heart-rate"\naddress = "{strap.address}"'
    with Bluez(strap), Daemon(tmp_path, source) as daemon:
        daemon.source("streaming")
        text = "\n".join(" ".join(f) for f in examine(load_config(daemon.config), 1))
    assert "battery is at 9 %" in text
    assert "ok Bluetooth" in text
    assert strap.connections == 1


def test_each_lack_comes_with_its_fix(monkeypatch):
    monkeypatch.setenv("HSDAEMON_MODELS", "none")
    sources = [(EXAMPLES / f"{name}.toml").read_text() for name in ("bitalino", "wearables")]
    text = findings(
        "".join(sources)
        + '[[source]]\ndriver = "microphone"\nperson = "p4"\n'
        + '[[source]]\ndriver = "cyton"\nport = "/dev/gone"\nperson = "p5"\n'
        + '[recording]\ndirectory = "unmounted/study"\nautostart = true'
    )
    for words in (
        "problem 20:16:07:18:12:34 no port is bound to it",
        "pair 20:16:07:18:12:34",
        "problem /dev/gone there is no port /dev/gone; plug",
        "problem Bluetooth BlueZ is not running",
        "hsdaemon models fetch voice",
        "PortAudio",
        "problem disk there is no folder",
        "p1 this set-up can estimate arousal, pleasure; stance needs",
        "p2 this set-up can estimate arousal, pleasure;",
        "p3 this set-up can estimate arousal; pleasure needs",
        "p4 this set-up can estimate arousal, pleasure, stance",
        "warning p5 no signal is known",
    ):
        assert words in text
    assert UDEV_RULES.is_file()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["emulate", "muse"], "there are bitalino"), (["doctor"], "hsdaemon init")],
)
def test_a_mistake_gives_one_message(arguments, words):
    done = hsdaemon(*arguments)
    assert done.returncode == 1
    assert words in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_the_drivers_import_nothing_heavy():
    code = "import sys, hsdrivers.cyton, hsdrivers.polar; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "hsdrivers.polar" in loaded
    assert not {"scipy", "pandas", "neurokit2", "numba"} & set(loaded.split())
