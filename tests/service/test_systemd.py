"""The shipped units, put in place by ``hsdaemon install`` and run by real systemd."""

import stat
import subprocess
from contextlib import closing
from http.client import HTTPConnection

import pytest

from tests.support import service_trials as trials
from tests.support.daemon import COMMAND, lsl_source
from tests.support.every_device import PERCEIVED, await_channels, every_device
from tests.support.sound import Pulse, models, require  # noqa: F401
from tests.support.systemd import private_systemd
from tests.support.video import all_models
from tests.support.waiting import wait_for

pytestmark = pytest.mark.timeout(400)

CONFIG = "/etc/hsdaemon/hsdaemon.toml"


@pytest.fixture
def rig():
    with private_systemd() as rig:
        rig.skip_compiling()
        yield rig


@pytest.mark.parametrize("unit", trials.UNITS, ids=lambda unit: f"{unit.parent.name}/{unit.name}")
def test_each_unit_is_hardened(unit):
    require("systemd-analyze")
    assert trials.exposure(unit) <= 2.5


def test_the_service_outlives_a_partition_a_kill_and_a_hang_but_not_a_mistake(rig):
    trials.start_far_sender(rig)
    rig.install(trials.FAR_SOURCES)
    assert rig.show("ActiveState") == "active"
    parted = trials.partition(rig, 6)
    assert (parted.was_noticed, parted.lost_s) == (True, 0)
    for errors_s in (parted.live_marker_errors_s, parted.sample_errors_s, parted.marker_errors_s):
        assert abs(errors_s).max() < 0.005

    first = rig.hsdaemon("record", "start", "--participant", "Zelda", "--task", "talk")
    wait_for(lambda: rig.show("StatusText") == "2 of 2 sources streaming; recording")
    _, killed = trials.outage(rig, "KILL")
    _, hung = trials.outage(rig, "USR1")  # Only the engine's thread stops.
    assert killed["recording"]["resumes"] == first
    last = hung["recording"]["path"]
    assert last == "/var/lib/hsdaemon/recordings/sub-Zelda/sub-Zelda_task-talk_run-003_physio.xdf"
    assert "sitecustomize.py" in rig.log()  # The stack of the hang.

    rig.status(trials.are_streaming)
    rig.write(CONFIG, "rate_hz = fast")
    rig.run("systemctl", "reload", "hsdaemon")
    assert rig.status(lambda m: m["alarms"])["run"] == hung["run"]
    wait_for(lambda: "ALARM" in rig.show("StatusText"))
    trials.stop(rig)
    assert rig.show("Result") == "success"
    assert all("footer" in stream for stream in rig.load(last).values())
    assert stat.S_IMODE(rig.path(last).stat().st_mode) == 0o660
    assert "Zelda" not in rig.log()

    rig.run("systemctl", "start", "hsdaemon", check=False)
    assert (rig.show("ActiveState"), rig.show("ExecMainStatus")) == ("failed", "78")
    assert "not valid TOML" in rig.show("StatusText")


def test_another_machine_needs_a_key_and_an_open_control_socket(rig):
    far = trials.join_far_machine(rig)

    def afar(key, *arguments):
        address = f"HSDAEMON_ADDRESS=tcp://10.9.0.1:5570?key={key}"
        return rig.run(
            *far, "sh", "-c", '"$@" 2>&1; true', "sh", "env", address, *COMMAND, *arguments
        )

    rig.run(*COMMAND, "keys", "stranger", "--folder", "/run/keys")
    rig.path("/run/keys/stranger.pub").unlink()
    settings = f'{lsl_source("Absent")}[zmq]\nkeys = "keys"\npublish = "tcp://*:5570"\n'
    rig.install(settings, publish=None)
    rig.run(*COMMAND, "keys", "laptop", "--folder", "/etc/hsdaemon/keys")
    assert "does not know that key" in afar("/run/keys/stranger.key", "status")
    assert "only on its own machine" in afar("/etc/hsdaemon/keys/laptop.key", "mark", "go")
    rig.write(CONFIG, f'{settings}control = "tcp://*:5571"')
    rig.run("systemctl", "restart", "hsdaemon")
    assert afar("/etc/hsdaemon/keys/laptop.key", "record", "start", "--force").endswith(".xdf")


def test_two_rooms_run_side_by_side_and_one_has_a_dashboard(rig):
    for room in ("a", "b"):
        settings = f"{lsl_source('Absent', room)}[recording]\nautostart = true\n"
        settings += 'directory = "/var/my data"' * (room == "b")
        rig.install(
            settings,
            "--room",
            room,
            *["--web"] * (room == "a"),
            publish=f"/run/hsdaemon@{room}/publish",
        )
    for room, folder in [("a", "/var/lib/hsdaemon@a/recordings"), ("b", "/var/my data")]:
        status = rig.status(
            lambda m: m["alarms"] or m["recording"]["bytes"], f"/run/hsdaemon@{room}/publish"
        )
        assert (status["sources"][0]["person"], status["alarms"]) == (room, [])
        assert status["recording"]["path"].startswith(f"{folder}/sub-unnamed/")
    token = rig.path("/var/lib/hsdaemon-web@a/token")
    wait_for(lambda: token.exists() and "5580" in rig.log())
    with rig.network(), closing(HTTPConnection("127.0.0.1", 5580, timeout=60)) as browser:
        browser.request(
            "GET", "/", headers={"Authorization": f"Bearer {token.read_text().strip()}"}
        )
        assert browser.getresponse().status == 200
    assert token.read_text().strip() not in rig.log()
    units = rig.run("sh", "-c", "ls /etc/systemd/system/*.service").split()
    rig.run("systemd-analyze", "verify", "--recursive-errors=no", "--man=no", *units)


@pytest.mark.usefixtures("data", "models")
def test_serial_bluetooth_camera_and_sound_work_under_the_restrictions(rig, tmp_path):
    folder = rig.path("/usr/local/share/hsdaemon/models")
    subprocess.run(["mkdir", folder.parent], check=True)
    subprocess.run(["cp", "-rL", "--no-preserve=mode", all_models(tmp_path / "m"), folder])
    rig.start(*COMMAND, "emulate", "lines", "--link", "/run/port")
    serial = (
        '[[source]]\ndriver = "lines"\nport = "/run/port"\nsignals = [{ kind = "ecg", column = 0 }]'
    )
    with every_device(tmp_path, camera_network=rig.network, bus=rig.system_bus) as devices:
        settings, pulse, _ = devices
        rig.bring_in(pulse.socket, "/run/pulse/native")
        rig.install(settings + serial, PULSE_SOURCE="mic.monitor")
        await_channels(rig.listen, {"ecg", "rr", *PERCEIVED})
        trials.stop(rig)
    assert rig.show("Result") == "success"


def test_the_user_unit_hears_the_sound_server_of_its_login(rig, tmp_path):
    pulse, publish = Pulse(tmp_path), "/run/user/1500/hsdaemon/publish"
    rig.skip_compiling("/home/ann/.cache/hsdaemon")
    as_ann = rig.log_in()
    source = '[[source]]\ndriver = "microphone"\ndevice = "pulse"\nsignals = []\n'
    rig.write(
        "/run/lab.toml",
        f'{source}[recording]\nautostart = true\n[zmq]\npublish = "ipc://{publish}"',
    )
    with pulse.plugged():
        rig.bring_in(pulse.socket, "/run/user/1500/pulse/native")
        rig.run("chown", "ann:", "/run/user/1500/pulse")
        rig.run(*as_ann, *COMMAND, "install", "--user", "-c", "/run/lab.toml", "--yes")
        status = rig.status(lambda m: trials.are_streaming(m) and m["recording"]["bytes"], publish)
        rig.run(*as_ann, "systemctl", "--user", "stop", "hsdaemon")
    path = status["recording"]["path"]
    assert path.startswith("/home/ann/.local/share/hsdaemon/recordings/")
    assert "footer" in rig.load(path)["hsdaemon.journal"]
