"""Real systemd as process 1 of private namespaces, in which the service can be installed."""

import ctypes
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest

from hsdaemon.dsp.kernel import _CACHE
from tests.support.bluez import BUS
from tests.support.daemon import COMMAND, Listener
from tests.support.waiting import wait_for
from tests.support.xdf import load

PROJECT = Path(__file__).parents[2]
CGROUPS = [Path("/sys/fs/cgroup/unified"), Path("/sys/fs/cgroup")]
PUBLISH = "/run/hsdaemon/publish"
"""A test reaches an ipc socket from outside the namespaces."""
HANG_ON_USR1 = """import signal, time
signal.signal(signal.SIGUSR1, lambda *_: time.sleep(1000))
"""
USER_MANAGER = """[Service]
Type=notify
User=ann
Delegate=yes
RuntimeDirectory=user/1500
Environment=XDG_RUNTIME_DIR=/run/user/1500 PYTHONPATH={self.environment[PYTHONPATH]}
Environment=SYSTEMD_UNIT_PATH={units} SYSTEMD_GENERATOR_PATH=/run/empty
Environment=SYSTEMD_ENVIRONMENT_GENERATOR_PATH=/run/empty
ExecStart=/lib/systemd/systemd --user --log-target=console
"""


class Rig:
    def __init__(self, pid):
        self.pid = pid
        self.enter = ["nsenter", "-t", str(pid), "-m", "-p", "-n", "-u", "-i", "-C"]
        self.environment = {
            "HOME": "/tmp",
            "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
            "PYTHONPATH": f"/etc/rig:{PROJECT}:{PROJECT}/drivers",
            "PYTHONDONTWRITEBYTECODE": "1",
        }

    def path(self, inside):
        return Path(f"/proc/{self.pid}/root{inside}")

    def write(self, inside, text):
        self.path(inside).parent.mkdir(parents=True, exist_ok=True)
        self.path(inside).write_text(text)

    def run(self, *words, check=True):
        command = [*self.enter, *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, env=self.environment)
        assert not (check and done.returncode), done.stdout + done.stderr + self.log()
        return done.stdout.strip()

    def start(self, *words):
        """Leave a program running. It ends with the rig."""
        self.run("sh", "-c", '"$@" </dev/null >>/run/others.log 2>&1 &', "sh", *words)

    def hsdaemon(self, *arguments):
        return self.run(*COMMAND, *arguments, "-c", "/etc/hsdaemon/hsdaemon.toml")

    def install(self, settings, *options, publish=PUBLISH, **environment):
        settings += f'\n[zmq]\npublish = "ipc://{publish}"\n' if publish else ""
        self.write("/run/lab.toml", settings)
        self.write("/etc/rig/sitecustomize.py", HANG_ON_USR1)
        environment["PYTHONPATH"] = self.environment["PYTHONPATH"]
        lines = [f"Environment={name}={value}" for name, value in environment.items()]
        self.write("/etc/systemd/system/service.d/test.conf", "\n".join(["[Service]", *lines]))
        return self.run(*COMMAND, "install", "-c", "/run/lab.toml", "--yes", *options)

    def skip_compiling(self, cache="/var/cache/hsdaemon"):
        """Give the service what Numba has compiled for the tests."""
        shutil.copytree(_CACHE, self.path(f"{cache}/{_CACHE.name}"))

    def load(self, recording):
        with self.path(recording).open("rb") as file:
            return load(file)

    def log_in(self):
        """Start a manager for the user ann, and give the words that run a command as her."""
        self.run("systemd-sysusers", "--inline", "u ann 1500 - /home/ann")
        units = "/home/ann/.config/systemd/user"
        self.write(f"{units}/default.target", "[Unit]\nDefaultDependencies=no")
        rig_conf = self.path("/etc/systemd/system/service.d/rig.conf").read_text()
        self.write(f"{units}/service.d/rig.conf", rig_conf.replace("/run/", "/run/user/1500/"))
        self.run("chown", "-R", "ann:", "/home/ann")
        self.write("/etc/systemd/system/ann.service", USER_MANAGER.format(self=self, units=units))
        self.path("/run/systemd/unit-root").mkdir(0o700)  # Any hardened service would make it.
        self.run("systemctl", "start", "ann")
        as_ann = ("setpriv", "--reuid=1500", "--regid=1500", "--clear-groups")
        return *as_ann, "env", "HOME=/home/ann", "XDG_RUNTIME_DIR=/run/user/1500"

    def show(self, name, unit="hsdaemon"):
        return self.run("systemctl", "show", "--value", "-p", name, unit)

    def log(self):
        logs = (
            self.path(f"/run/{name}.log") for name in ("services", "user/1500/services", "others")
        )
        return "".join(log.read_text() for log in logs if log.exists())

    def listen(self, *topics, publish=PUBLISH):
        return Listener(f"ipc://{self.path(publish)}", *topics)

    def status(self, is_met=lambda message: True, publish=PUBLISH):
        with self.listen("status/", publish=publish) as status:
            return status.first(is_met, 90)

    @contextmanager
    def network(self):
        """Have this thread's new sockets belong to the rig."""
        setns = ctypes.CDLL(None).setns
        with Path("/proc/thread-self/ns/net").open() as own:
            with Path(f"/proc/{self.pid}/ns/net").open() as rigs:
                assert setns(rigs.fileno(), 0) == 0
            try:
                yield
            finally:
                setns(own.fileno(), 0)

    @contextmanager
    def system_bus(self):
        """Start the rig's D-Bus, which must know its users, and point this process at it."""
        socket = "/run/dbus/system_bus_socket"
        self.write("/run/dbus/bus.conf", BUS.format(socket))
        self.start("dbus-daemon", "--config-file=/run/dbus/bus.conf", "--nofork")
        wait_for(self.path(socket).exists)
        with patch.dict(os.environ, DBUS_SYSTEM_BUS_ADDRESS=f"unix:path={self.path(socket)}"):
            yield

    def bring_in(self, outside, inside):
        """Show a socket from the temporary folder at a path of the rig."""
        self.write(inside, "")
        source = Path("/run/outer", Path(outside).relative_to(tempfile.gettempdir()))
        self.run("mount", "--bind", source, inside)


@contextmanager
def private_systemd():
    top = next((folder for folder in CGROUPS if (folder / "cgroup.controllers").exists()), None)
    if not (top and os.access(top, os.W_OK) and Path("/lib/systemd/systemd").exists()):
        pytest.skip("private namespaces need root, systemd and a writable cgroup2")
    cgroup = top / f"hsdaemon-test-{secrets.token_hex(4)}"
    cgroup.mkdir()
    with tempfile.NamedTemporaryFile("a") as console:
        command = [
            *("sh", "-c", 'echo $$ > "$0" && exec "$@"', cgroup / "cgroup.procs"),
            *("unshare", "-C", "-m", "-p", "-n", "-u", "-i", "-f", "--kill-child", "--mount-proc"),
            *("sh", Path(__file__).with_name("systemd_rig.sh")),
            *(console.name, tempfile.gettempdir(), sys.base_prefix, PROJECT, sys.prefix),
        ]
        with subprocess.Popen(command, stderr=console) as unshare:
            rig = None
            try:
                rig = Rig(wait_for(lambda: _systemd_under(unshare, console.name)))
                wait_for(
                    lambda: rig.run("systemctl", "is-system-running", check=False) == "running"
                )
                yield rig
            finally:
                if rig:
                    print(rig.log(), Path(console.name).read_text(), file=sys.stderr)
                    os.kill(rig.pid, signal.SIGKILL)
                else:
                    unshare.kill()
                unshare.wait()
                wait_for(lambda: "populated 0" in (cgroup / "cgroup.events").read_text())
                for folder, _, _ in os.walk(cgroup, topdown=False):
                    Path(folder).rmdir()


def _systemd_under(unshare, console):
    """Nothing may enter before every mount is in place, which is when systemd has begun."""
    assert unshare.poll() is None, Path(console).read_text()
    for pid in Path(f"/proc/{unshare.pid}/task/{unshare.pid}/children").read_text().split():
        if Path(f"/proc/{pid}/comm").read_text() == "systemd\n":
            return int(pid)
    return None
