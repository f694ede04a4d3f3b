import os
import pty
import re
import subprocess
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import uv

from hsdaemon.client import SocketError, read_status
from hsdaemon.wire import DEFAULT_ADDRESS
from hsdrivers.simulated import RATE_HZ, simulate_cycle
from tests.support.daemon import COMMAND, Listener, running
from tests.support.engine import run_engine, track
from tests.support.web import fetch, token_of

ROOT = Path(__file__).parents[1]


def read_until(terminal, *words):
    screen = b""
    while not all(word.encode() in screen for word in words):
        screen += os.read(terminal, 4096)
    return screen


def test_the_simulated_cycle_reads_as_rest_stress_and_recovery():
    values = np.tile(simulate_cycle(0), (3, 1))
    t = np.arange(len(values)) / RATE_HZ
    kinds = enumerate(["ecg", "eda", "rsp"])
    arousal = run_engine(*(track(kind, t, values[:, at], RATE_HZ) for at, kind in kinds)).axis()
    for start in (0, 380):
        assert arousal[start + 65] < 0.15 < 0.35 < arousal[start + 120]
        assert arousal[start + 185] < arousal[start + 120] - 0.2


def test_the_demo_runs_from_a_wheel_and_watch_shows_it(tmp_path):
    with suppress(SocketError):
        read_status(timeout_s=0.3)
        pytest.skip("a daemon already holds the default address")
    build = [
        uv.find_uv_bin(),
        "build",
        "--wheel",
        "--offline",
        "--no-build-isolation",
        "-o",
        tmp_path,
        ROOT,
    ]
    subprocess.run([*build, "--python", COMMAND[0]], check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    (screen, terminal), (other_screen, other) = pty.openpty(), pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    with (
        running(
            [*COMMAND, "demo"], cwd=tmp_path / "site", stdout=terminal, env=environment
        ) as demo,
        Listener(DEFAULT_ADDRESS, "emotion/p1/") as listener,
    ):
        messages = listener.until(lambda message: message["state"] == "ok", 150)
        assert len(messages) < 50
        shown = read_until(screen, "p1", "p2", "arousal", "±")
        assert b"Simulated" in shown
        dashboard = re.search(rb"Dashboard: (\S+)", shown)[1].decode()
        assert "main.js" in fetch(dashboard, f"/?token={token_of(dashboard)}").text
        with running([*COMMAND, "watch"], stdout=other, env=environment):
            assert b"Traceback" not in read_until(other_screen, "p2", "±")
        demo.terminate()
        os.close(terminal)
        with suppress(OSError):
            while os.read(screen, 4096):
                pass
        assert demo.wait(10) == 0
    for descriptor in (screen, other_screen, other):
        os.close(descriptor)
