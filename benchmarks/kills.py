"""SIGKILL at 200 random moments while a lone 4 Hz stream is recorded; pyxdf loads what is left."""

import math
import multiprocessing
import tempfile
import time
from pathlib import Path
from threading import Event

import numpy as np
import pylsl

from benchmarks.common import report
from hsdaemon.config.file import Config
from hsdaemon.engine.warm_up import warm_up
from hsdaemon.service.live import run_live
from tests.support.outlets import outlet
from tests.support.xdf import load

KILLS, AT_ONCE, RATE_HZ = 200, 10, 4
LONGEST_LIFE_S = 4.0
FORK = multiprocessing.get_context("fork")  # A fresh start for each would take ten minutes.


def send():
    """Each value is the number of the quarter second at which it is pushed."""
    target = outlet("Slow", "EDA", RATE_HZ, format="double64")
    while True:
        number = math.floor(pylsl.local_clock() * RATE_HZ) + 1
        time.sleep(max(number / RATE_HZ - pylsl.local_clock(), 0))
        target.push_sample([number], number / RATE_HZ)


def serve(folder):
    config = Config(
        source=[{"driver": "lsl", "stream": "Slow", "signals": []}],
        zmq={"publish": f"ipc://{folder}/publish", "control": f"ipc://{folder}/control"},
        recording={"directory": folder, "autostart": True},
    )
    run_live(config, Event())


def kill_some(root, random):
    """Kill each daemon some time after the stream has reached it. Give the files and moments."""
    folders = [Path(tempfile.mkdtemp(dir=root)) for _ in range(AT_ONCE)]
    daemons = {
        folder: FORK.Process(target=serve, args=(folder,), daemon=True) for folder in folders
    }
    for daemon in daemons.values():
        daemon.start()
    due, killed = {}, {}
    while len(killed) < AT_ONCE:
        time.sleep(0.01)
        for folder in daemons.keys() - killed.keys():
            if folder not in due:
                if any(b"<name>Slow<" in path.read_bytes() for path in folder.rglob("*.xdf")):
                    due[folder] = pylsl.local_clock() + random.uniform(0.3, LONGEST_LIFE_S)
            elif pylsl.local_clock() > due[folder]:
                daemons[folder].kill()
                killed[folder] = pylsl.local_clock()
                daemons[folder].join()
    return [(next(folder.rglob("*.xdf")), moment) for folder, moment in killed.items()]


def loss_s(path, killed_at):
    """Give the time from the last sample in the file to the kill."""
    numbers = load(path)["Slow"]["time_series"][:, 0]
    is_unbroken = len(numbers) and (np.diff(numbers) == 1).all()
    return killed_at - numbers[-1] / RATE_HZ if is_unbroken else math.inf


def main():
    warm_up()
    random = np.random.default_rng(0)
    FORK.Process(target=send, daemon=True).start()
    with tempfile.TemporaryDirectory() as root:
        kills = [kill for _ in range(KILLS // AT_ONCE) for kill in kill_some(root, random)]
        losses = [loss_s(*kill) for kill in kills]
    spread = f"{np.median(losses):.2f} s, {max(losses):.2f} s"
    report(
        "SIGKILL",
        [
            ("files that pyxdf loads as they are", f"{len(losses)} of {KILLS}", "all"),
            ("from the last sample kept to the kill: median, worst", spread, "1 s"),
        ],
    )


if __name__ == "__main__":
    main()
