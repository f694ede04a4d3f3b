"""Unmodified pyserial against the emulators on pseudo-terminals."""

import grp
import json
import subprocess
import time
from contextlib import ExitStack, closing
from pathlib import Path
from threading import Event

import numpy as np
import pytest

from hsdaemon.config.file import load_config
from hsdaemon.errors import ConfigError
from hsdrivers import serial_port, serial_sensor
from hsdrivers.bitalino import Bitalino
from hsdrivers.cyton import Cyton
from hsdrivers.driver import find_driver
from hsdrivers.emulators.cyton import CytonFirmware
from hsdrivers.emulators.terminal import FIRMWARES, Emulator
from hsdrivers.emulators.waves import Wave
from hsdrivers.errors import DriverError
from hsdrivers.shimmer3 import Shimmer3
from hsdrivers.stream import Link
from tests.support.data import CACHE
from tests.support.devices import Tap, made_up_waves, resources

WAVES = made_up_waves()


def driver_for(firmware, port):
    kinds = {signal["column"]: signal["kind"] for signal in firmware.signals()}
    return find_driver(firmware.driver)(port=str(port)).wired(kinds)


def read(driver, count):
    with Tap(driver) as tap:
        tap.data()
        [stream] = tap.streams.values()
        return stream, *tap.samples(stream.type, count)


@pytest.mark.parametrize(
    ("name", "rate_hz", "column", "kind", "scale", "zero", "step"),
    [
        ("bitalino", 1000, 1, "eda", 1, 0, 25 / 1024),
        ("chords", 500, 0, "ecg", 2**14 / 6, 2**13, 1),
        ("cyton", 250, 0, "ecg", 1000, 0, 0.03),
        ("cyton-daisy", 125, 0, "ecg", 1000, 0, 0.03),
        ("lines", 250, 0, "ecg", 2**10 / 6, 2**9, 1),
        ("shimmer3", 128, 1, "eda", 1, 0, 0.006),
    ],
)
def test_a_device_left_streaming_gives_its_signal_and_is_stopped(
    name, rate_hz, column, kind, scale, zero, step
):
    level = {"ecg": 0.5, "eda": 5.0}
    firmware = FIRMWARES[name]([Wave(k, 1, np.array([value])) for k, value in level.items()])
    firmware.hear({"bitalino": b"\xfd", "chords": b"START\n", "shimmer3": b"\x07"}.get(name, b"b"))
    with Emulator(firmware) as emulator:
        driver = driver_for(firmware, emulator.port)
        stream, stamps, values = read(driver, rate_hz)
        deadline = time.monotonic() + 5
        while name != "lines" and firmware.is_streaming:
            assert time.monotonic() < deadline
            time.sleep(0.02)
    assert values[:, column] == pytest.approx(zero + scale * level[kind], abs=step)
    assert np.median(np.diff(stamps)) == pytest.approx(1 / rate_hz, rel=0.15)
    assert driver.delivers(stream)
    assert not driver_for(firmware, "/dev/another").delivers(stream)


def refereed(referee, firmware):
    python = CACHE / "device-referees/bin/python"
    if not python.exists():
        pytest.skip("the referees are absent; .ci/fetch/device-referees.sh installs them")
    script = Path(__file__).with_name("referees.py")
    with Emulator(firmware) as emulator:
        command = [python, script, referee, emulator.port]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
        return np.array(json.loads(done.stdout.splitlines()[-1]))


def our_values(firmware, make_driver, count):
    with Emulator(firmware) as emulator:
        return read(make_driver(port=emulator.port), count)[2]


@pytest.mark.parametrize(("name", "skipped"), [("cyton", 0), ("cyton-daisy", 1)])
def test_brainflow_gets_our_values(name, skipped):
    noise = np.random.default_rng(0).normal(0, 30_000, (16, 1000))
    waves = [Wave("eeg", 250, row) for row in noise]
    theirs = refereed(name, FIRMWARES[name](waves))[skipped:]  # A Daisy's first packet is void.
    ours = our_values(FIRMWARES[name](waves), lambda port: Cyton(port=port).wired({16: "acc"}), 100)
    assert ours[:100, :-3] == pytest.approx(theirs[:100, :-3])
    assert ours[99, -3:] == pytest.approx(theirs[np.argmax(theirs[:, -1]), -3:])


def test_the_makers_bitalino_package_gets_our_values():
    waves = [*WAVES, WAVES[0]]
    theirs = refereed("bitalino", FIRMWARES["bitalino"](waves))
    ours = our_values(FIRMWARES["bitalino"](waves), Bitalino, 500)
    assert (ours[:499] == theirs[1:500] * [1, 1, 1, 1, 16, 16]).all()


def test_pyshimmer_gets_our_values():
    ppg, gsr = refereed("shimmer3", FIRMWARES["shimmer3"](WAVES))[:100].T
    ohms = np.array([40.2e3, 287e3, 1e6, 3.3e6])[gsr >> 14] / ((gsr & 4095) * 3 / 4095 / 0.5 - 1)
    ours = our_values(FIRMWARES["shimmer3"](WAVES), Shimmer3, 100)
    assert ours[:100] == pytest.approx(np.c_[ppg * 3000 / 4095, 1e6 / ohms])


def test_a_port_that_vanishes_and_returns_under_another_name_is_reopened(tmp_path):
    link, counts = tmp_path / "by-id", []
    with Tap(Cyton(port=str(link))) as tap, ExitStack() as others:
        assert "plug the device in" in tap.condition().detail
        for _ in range(3):
            with Emulator(CytonFirmware(WAVES), link):
                tap.data()
                counts.append(np.array(resources()[:2]) - np.array([1, 2]) * len(counts))
            assert tap.condition().link == Link.WAITING
            others.enter_context(Emulator(CytonFirmware(WAVES)))  # Takes the old name.
    assert (counts[-1] <= counts[0]).all()
    assert (np.diff(np.concatenate([chunk.stamps for chunk in tap.chunks["EXG"]])) > 0).all()


def test_a_device_that_falls_silent_is_started_again():
    firmware = CytonFirmware(WAVES)
    with Emulator(firmware) as emulator, Tap(Cyton(port=emulator.port)) as tap:
        tap.data()
        firmware.is_streaming = False
        assert tap.condition().link == Link.SILENT
        tap.data()
    assert firmware.starts == 2


class LoneDongle(CytonFirmware):
    def hear(self, data):
        return b"Failure: Communications timeout - Device failed to poll Host$$$"


def test_a_backlog_is_read_without_pausing_for_each_bufferful(monkeypatch):
    pauses = []
    monkeypatch.setattr(serial_sensor, "sleep", pauses.append)
    firmware = CytonFirmware(WAVES)
    with (
        Emulator(firmware) as emulator,
        closing(driver_for(firmware, emulator.port).connect(Event())) as arrivals,
    ):
        next(arrivals)
        time.sleep(1.5)  # Three times the 4095 bytes that Linux hands over at once.
        next(arrivals)
        pauses.clear()
        next(arrivals)
    assert not pauses


def failure(driver):
    with pytest.raises(DriverError) as raised:
        next(driver.read(Event()))
    return str(raised.value)


def test_each_failure_names_its_cause(tmp_path):
    with Emulator(LoneDongle(WAVES)) as emulator:
        assert "board is off" in failure(Cyton(port=emulator.port))
        assert "no BITalino answers" in failure(Bitalino(port=emulator.port))
        with serial_port.Port(emulator.port, 9600, Event()):
            assert "in use" in failure(Cyton(port=emulator.port))
    (file := tmp_path / "notes.txt").write_text("mine")
    assert "no serial port" in failure(Cyton(port=str(file)))
    assert file.read_text() == "mine"
    assert f"usermod -aG {grp.getgrgid(file.stat().st_gid).gr_name}" in serial_port.why_denied(file)


def test_a_bluetooth_address_finds_the_port_that_is_bound_to_it(tmp_path, monkeypatch):
    monkeypatch.setattr(serial_port, "TTY_CLASS", tmp_path)
    for number in (0, 3):
        (tmp_path / f"rfcomm{number}").mkdir()
        (tmp_path / f"rfcomm{number}/address").write_text(f"20:16:ab:00:00:0{number}\n")
    assert serial_port.locate("20:16:AB:00:00:03") == "/dev/rfcomm3"
    assert serial_port.locate("20:16:AB:00:00:04") is None


def test_a_bitalino_enables_only_wired_ports_and_keeps_their_numbers():
    firmware = FIRMWARES["bitalino"]([WAVES[0]] * 5 + [Wave("eda", 1, np.array([5.1]))])
    values = our_values(firmware, lambda port: Bitalino(port=port).wired({"A6": "eda"}), 10)
    assert np.isnan(values[:, :5]).all()
    assert values[:, 5] == pytest.approx(5.1, abs=0.02)
    with pytest.raises(ValueError, match="six bits"):
        Bitalino(port="-").wired(dict.fromkeys(range(4), "emg") | {4: "eda"})
    with pytest.raises(ValueError, match="no column 'A7'"):
        Bitalino(port="-").wired({"A7": "ecg"})


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('driver = "cyton"', "port: this key is needed"),
        ('driver = "cyton"\nport = "x"\nkinds = {}', "no such key"),
        ('driver = "bitalino"\nport = "x"\nrate_hz = 500', "10, 100 or 1000"),
        ('driver = "lines"\nport = "x"\nbaud = 0', "baud should be"),
        ('driver = "cyton"\nport = "x"\nsignals = [{ kind = "ecg", column = 30 }]', "no column 30"),
        ('driver = "polar"', "give the device's address"),
        ('driver = "polar"\naddress = "Polar H10"', "should look like"),
        ('driver = "muse"\nname = "Muse-1"\nstreams = ["ecg"]', "it has eeg, ppg, acc"),
    ],
)
def test_a_mistake_in_the_keys_is_named_on_loading(keys, words, tmp_path):
    (path := tmp_path / "c.toml").write_text(f"[[source]]\n{keys}")
    with pytest.raises(ConfigError, match=words):
        load_config(path)
