"""The live daemon beside its peers and a bare relay, for one person and for a crowd."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pylsl

from benchmarks.common import table
from benchmarks.rig import System, daemon, measure, spread
from tests.support.data import CACHE
from tests.support.ports import free_address

PEERS = Path(__file__).with_name("peers")
CROWD = 32
FULL_WINDOW_S = 62
"""The peers' work grows until their window is full."""
COLUMNS = "Latency: median, 99th percentile", "Share of a core", "Memory", "First message", "Ticks"


@contextmanager
def other(python, script, people=1):
    # The pylsl that Timeflux needs comes without its library.
    library = Path(pylsl.__file__).with_name("lib") / "liblsl.so"
    environment = os.environ | {"PYLSL_LIB": str(library), "PYTHONWARNINGS": "ignore"}
    address = free_address()
    command = [python, PEERS / script, address, str(people)]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, start_new_session=True
    ) as process:
        try:
            yield System(address, process.pid)
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def row(name, system, **options):
    figures = measure(system, **options)
    lost = "" if figures.lost is None else f"; {figures.lost} samples lost"
    return (
        name,
        spread(figures.delays_ms),
        f"{100 * figures.core_share:.1f} %",
        f"{figures.memory_mb:.0f} MB",
        f"{figures.first_message_s:.2f} s",
        f"{len(figures.delays_ms)} of {figures.ticks}{lost}",
    )


def one_person():
    yield row("bare relay", partial(other, sys.executable, "relay.py"))
    yield row("hsdaemon", daemon)
    yield row("hsdaemon, recording", partial(daemon, "[recording]\nautostart = true"))
    for name in ("ezmsg", "Timeflux"):
        python = CACHE / name.lower() / "bin/python"
        if not python.exists():
            sys.exit(f"{name} is not installed; run {PEERS / 'install.sh'}")
        system = partial(other, python, f"on_{name.lower()}.py")
        yield row(f"{name} with NeuroKit2", system, settling_s=FULL_WINDOW_S)


def crowd():
    yield row("bare relay", partial(other, sys.executable, "relay.py", CROWD), people=CROWD)
    yield row("hsdaemon", partial(daemon, people=CROWD), people=CROWD)


def main():
    measure(daemon, settling_s=45, measured_s=1)  # Outlasts the first compilation.
    table(("One person", *COLUMNS), one_person())
    table((f"{CROWD} people", *COLUMNS), crowd())


if __name__ == "__main__":
    main()
