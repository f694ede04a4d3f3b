"""Every system call by which the daemon could reach another program, with every channel on."""

import os
import re
from urllib.parse import urlsplit

import numpy as np
import pytest

from hsdrivers.emulators.cyton import CytonFirmware
from hsdrivers.emulators.terminal import Emulator
from tests.support.daemon import COMMAND, Daemon, lsl_source
from tests.support.devices import made_up_waves
from tests.support.every_device import PERCEIVED, await_channels, every_device
from tests.support.outlets import outlet, playing
from tests.support.ports import free_port
from tests.support.sound import models, require  # noqa: F401
from tests.support.video import all_models

pytestmark = [pytest.mark.usefixtures("data", "models"), pytest.mark.timeout(400)]

CALLS = "connect,sendto,sendmsg,sendmmsg,bind,execve"
BIOSIGNALS = {"acc", "ecg", "eda", "eeg", "emg", "ppg", "rr", "rsp", "temp"}
LSL_PORTS = range(16571, 16605)
BOARD = """
[[source]]
driver = "cyton"
port = "{}"
signals = [
    {{ kind = "ecg", column = 0 }}, {{ kind = "emg", column = 1 }}, {{ kind = "rsp", column = 2 }},
    {{ kind = "eda", column = 3, unit = "raw" }}, {{ kind = "ppg", column = 4 }},
    {{ kind = "eeg", column = [5, 6] }}, {{ kind = "acc", column = [5, 6, 7] }},
    {{ kind = "temp", column = 7, unit = "C" }},
]
"""


def traced(folder, settings):
    require("strace")
    tracer = ["strace", "-Dfqq", "--seccomp-bpf", "-s0", "-e", CALLS, "-o", folder / "trace"]
    return Daemon(folder, settings, command=[*tracer, *COMMAND])


def finish(daemon):
    """Give what was reached and what was bound, as ``HOST:PORT`` or a path."""
    daemon.process.terminate()
    assert daemon.process.wait(60) == 0
    reached, bound = set(), set()
    for line in (daemon.config.parent / "trace").read_text().splitlines():
        found = re.findall(r'sun_path=(@?"[^"]*)"', line)
        hosts = re.findall(r'sin6?_port=htons\((\d+)\).*?"([^"]+)"', line)
        places = {path.replace('"', "") for path in found} | {f"{h}:{port}" for port, h in hosts}
        (bound if re.match(r"\d+\s+bind\(", line) else reached).update(places)
    return reached, bound


def test_with_every_channel_only_what_is_configured_is_reached(tmp_path, monkeypatch):
    monkeypatch.setenv("HSDAEMON_MODELS", str(all_models(tmp_path / "models")))
    osc_port = free_port()
    with (
        every_device(tmp_path) as (settings, pulse, camera),
        Emulator(CytonFirmware(made_up_waves())) as board,
    ):
        for name, value in pulse.environment.items():
            monkeypatch.setenv(name, value)
        settings += BOARD.format(board.port) + f"[outputs.osc]\nport = {osc_port}\n"
        with traced(tmp_path, settings) as daemon, daemon.listen("status/") as statuses:
            statuses.first(timeout_s=200)
            with daemon.control() as control:
                control.start_recording(participant="ann", force=True)
                await_channels(daemon.listen, BIOSIGNALS | PERCEIVED)
                control.mark("go")
                control.stop_recording()
            reached, bound = finish(daemon)
        bus = os.environ["DBUS_SYSTEM_BUS_ADDRESS"].removeprefix("unix:path=").partition(",")[0]
    own = daemon.address.removeprefix("tcp://")
    named = {urlsplit(camera.address).netloc, f"127.0.0.1:{osc_port}", own, bus, str(pulse.socket)}
    assert named <= reached
    [control] = bound - {own}
    assert control.endswith("/control")
    # PortAudio looks for JACK beside PulseAudio, and the C library for a cache of user names.
    assert all(re.search("^/.*/(jack|nscd)", place) for place in reached - named - {control})


def test_lsl_stays_where_its_own_configuration_says(tmp_path):
    _markers = outlet("Cues", "Markers", 0, format="string")
    with (
        playing("Probe", "TEMP", 4, np.full(9, 33.0)),
        traced(tmp_path, lsl_source("Probe") + lsl_source("Cues", "room")) as daemon,
    ):
        daemon.source("streaming"), daemon.source("streaming", 1)
        reached, _ = finish(daemon)
    addresses = {place.rpartition(":")[::2] for place in reached if not place.startswith("/")}
    assert {host for host, _ in addresses} == {"127.0.0.1"}
    assert all(int(port) in LSL_PORTS for _, port in addresses)
