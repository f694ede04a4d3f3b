"""How long the quick commands take, and how many estimates a client can take in."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.common import report
from hsdaemon.client import Subscriber
from tests.support.daemon import COMMAND, Daemon

ROUNDS = 15
LISTENING_S = 10


def wall_s(*command):
    times = []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - began)
    return f"{median(times):.2f} s"


def simulated(people):
    return "".join(f'[[source]]\ndriver = "simulated"\nperson = "p{n}"\n' for n in range(people))


def client_us(folder, people):
    with Daemon(folder, simulated(people)) as daemon:
        daemon.source("streaming")
        with Subscriber(daemon.address) as estimates:
            began_s = time.process_time()
            count = len(list(zip(range(10 * people * LISTENING_S), estimates, strict=False)))
            return f"{1e6 * (time.process_time() - began_s) / count:.0f} µs"


def rows(folder):
    yield "Python alone", wall_s(sys.executable, "-c", ""), ""
    yield "`--help`", wall_s(*COMMAND, "--help"), "0.25 s"
    yield "importing the client", wall_s(sys.executable, "-c", "import hsdaemon.client"), "0.25 s"
    with Daemon(folder, simulated(1)) as daemon:
        daemon.source("streaming")
        yield "`status -c FILE`", wall_s(*COMMAND, "status", "-c", daemon.config), "0.25 s"
        yield "`mark -c FILE`", wall_s(*COMMAND, "mark", "a", "-c", daemon.config), "0.25 s"
    for people in (2, 20):
        yield f"a client's CPU per estimate, {people} people", client_us(folder, people), ""


def main():
    with tempfile.TemporaryDirectory() as folder:
        report("Commands", rows(Path(folder)))


if __name__ == "__main__":
    main()
