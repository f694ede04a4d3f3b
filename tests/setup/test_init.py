"""``scan`` and ``init``."""

import tomllib
from pathlib import Path

import pylsl
import pytest
from serial.tools.list_ports_common import ListPortInfo
from typer.testing import CliRunner

from hsdaemon.cli.main import app
from hsdaemon.config.file import load_config
from hsdaemon.errors import ConfigError
from hsdaemon.setup import binding, discovery
from hsdaemon.setup.config_text import source_text
from hsdrivers.emulators.cyton import CytonFirmware
from hsdrivers.emulators.terminal import Emulator
from tests.support.bluez import Bluez
from tests.support.peripherals import H10, Headband, Peripheral, Strap, standard


class Classic(Peripheral):
    advertised = [standard(0x1101)]  # noqa: RUF012


class Untouched(CytonFirmware):
    heard = b""

    def hear(self, data):
        self.heard += data
        return b""


@pytest.fixture(autouse=True)
def _no_other_hardware(monkeypatch, tmp_path):
    monkeypatch.setattr(discovery, "comports", list)
    monkeypatch.setattr(discovery, "list_inputs", list)
    monkeypatch.setattr(discovery, "VIDEO_CLASS", tmp_path / "video4linux")
    monkeypatch.setattr(discovery, "DEV", tmp_path / "dev")
    monkeypatch.setattr(discovery, "LSL_S", 0)
    monkeypatch.setattr(binding, "UNITS", tmp_path)


def invoke(*arguments, answers=()):
    typed = "".join(f"{answer}\n" for answer in answers)
    return CliRunner().invoke(app, [*arguments, "--seconds", "0.5"], input=typed)


def test_init_pins_what_is_chosen_and_touches_nothing():
    neighbour = H10("A0:9E:1A:00:00:02", 'Polar H10 "x"\n[[source]]\x1b[2J')
    board = Classic("20:16:00:00:00:01", "BITalino-00-01")
    lamp = Classic("11:00:00:00:00:01", "Lamp")
    radios = neighbour, H10(), Headband(), Strap(), board, lamp
    cyton = [" p 2", "p2", "eda", "ecg - EMG:brow eeg:F3 eeg:F4"]
    bitalino = ["p3", "emg emg emg emg eda", "ecg, eda"]
    link = discovery.emulated_ports() / "cyton"
    with Bluez(*radios), Emulator(firmware := Untouched([]), link):
        done = invoke("init", answers=["9", "1 3 4 5 6", *cyton, "", "p2", "p4", *bitalino])
    assert done.exit_code == 0, done.output
    assert firmware.heard == b""
    assert not any(device.connections for device in radios)
    assert tomllib.loads(Path("hsdaemon.toml").read_text())["source"] == [
        {
            "driver": "cyton",
            "port": str(link),
            "person": "p2",
            "labels": ["CH1", "CH2", "CH3", "F3", "F4"],
            "signals": [
                {"kind": "ecg", "column": 0},
                {"kind": "emg", "column": 2, "site": "brow"},
                {"kind": "eeg", "column": [3, 4]},
            ],
        },
        {"driver": "polar", "address": "A0:9E:1A:00:00:01", "person": "p1"},
        {"driver": "muse", "address": "00:55:DA:00:00:01", "person": "p2"},
        {"driver": "heart-rate", "address": "C0:00:00:00:00:01", "person": "p4"},
        {
            "driver": "bitalino",
            "port": board.address,
            "person": "p3",
            "signals": [{"kind": "ecg", "column": 0}, {"kind": "eda", "column": 1}],
        },
    ]
    assert len(load_config(Path("hsdaemon.toml")).source) == 5
    for words in ("from 1 to 6", "name a seat", "six bits", f"rfcomm bind 0 {board.address} 1"):
        assert words in done.output
    assert "\x1b" not in done.output
    assert "Lamp" not in done.output


def test_init_keeps_an_existing_file_and_writes_none_if_left_half_way():
    Path("hsdaemon.toml").write_text("mine")
    assert isinstance(invoke("init").exception, ConfigError)
    assert invoke("init", "--force", "--port", "/dev/x", answers=["1", "lines"]).exit_code == 1
    assert Path("hsdaemon.toml").read_text() == "mine"
    answers = ["1", "arduino", "lines", "fast", "9600", "", "ppg"]
    assert invoke("init", "--force", "--port", "/dev/x", answers=answers).exit_code == 0
    assert load_config(Path("hsdaemon.toml")).source[0].device.baud == 9600


def test_scan_gives_stable_names_and_says_what_it_could_not_search(tmp_path, monkeypatch):
    def node(name, *links):
        for link in links:
            (tmp_path / "dev" / link).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "dev" / link).symlink_to(tmp_path / "dev" / name)
        return str(tmp_path / "dev" / name)

    def usb(name, vendor, product, serial_number):
        port = ListPortInfo(node(name, f"serial/by-id/id-{name}", f"serial/by-path/at-{name}"))
        port.vid, port.pid, port.serial_number, port.hwid = vendor, product, serial_number, "USB"
        return port

    ports = [usb("ttyUSB0", 0x0403, 0x6015, "DM01"), usb("ttyUSB1", 0x1A86, 0x7523, None)]
    monkeypatch.setattr(discovery, "comports", lambda: ports)
    monkeypatch.setattr(discovery, "list_inputs", lambda: ["USB Mic: Audio (hw:2,0)"])
    monkeypatch.setattr(discovery, "LSL_S", 2)
    for index in range(2):
        node(f"video{index}", f"v4l/by-id/cam-index{index}")
        (folder := tmp_path / f"video4linux/video{index}").mkdir(parents=True)
        (folder / "index").write_text(f"{index}\n")
        (folder / "name").write_text("Webcam\n")
    outlet = pylsl.StreamOutlet(pylsl.StreamInfo("Amp", "ECG", 1, 250, "float32", "amp-7"))
    output = invoke("scan").output.replace(str(tmp_path), "")
    del outlet
    for line in (
        'driver = "cyton" or "lines", port = "/dev/serial/by-id/id-ttyUSB0"',
        'driver = "lines" or "chords", port = "/dev/serial/by-path/at-ttyUSB1"',
        'driver = "lsl", stream = "Amp", source_id = "amp-7"',
        "Amp (ecg; from",
        'device = "/dev/v4l/by-id/cam-index0"',
        'device = "USB Mic: Audio"',
        "not searched: BlueZ is not running",
    ):
        assert line in output
    assert "index1" not in output


@pytest.mark.parametrize("name", ['a"b\\c', "line\n[zmq]\x7f", "Ünï 💓\u2028"])
def test_a_devices_name_stays_text(name):
    assert tomllib.loads(source_text(name, {"stream": name})) == {"source": [{"stream": name}]}


def test_each_classic_device_gets_a_port_of_its_own_until_it_has_a_unit(tmp_path):
    first, second, third = (f"20:16:00:00:00:0{letter}" for letter in "ABC")
    (tmp_path / "hsdaemon-rfcomm0.service").write_text(f"ExecStart=rfcomm bind 0 {first} 1")
    guides = binding.binding_guides([first.lower(), second, third, "/dev/ttyUSB0"])
    assert list(guides) == [second, third]
    assert f"bind 1 {second}" in guides[second]
    assert f"bind 2 {third}" in guides[third]
