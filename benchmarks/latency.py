"""From an LSL push to a subscriber: the daemon, and a bare relay at the same message rate."""

import math
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import msgpack
import numpy as np
import pylsl
import zmq

from benchmarks.common import report
from benchmarks.cpu import simulate
from tests.support import waves
from tests.support.daemon import Daemon, Listener, free_address, lsl_source, running
from tests.support.outlets import outlet

RATE_HZ, CHUNK, TICKS_HZ = 500, 10, 10
SETTLING_S, MEASURED_S, ROUNDS = 12, 30, 2


def relay(address):
    """Pull, and publish the newest stamp when it passes a tick. Nothing else."""
    inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", "Bench")[0])
    socket = zmq.Context().socket(zmq.PUB)
    socket.bind(address)
    last = 0
    while True:
        _, stamps = inlet.pull_chunk(1.0, min_samples=1, as_numpy=True)
        if len(stamps) and (tick := math.floor(stamps[-1] * TICKS_HZ)) > last:
            last = tick
            socket.send_multipart([b"emotion/p1/", msgpack.packb({"t": tick / TICKS_HZ})])


@contextmanager
def bare_relay():
    address = free_address()
    with running([sys.executable, "-m", __spec__.name, address]):
        yield address


@contextmanager
def daemon(settings=""):
    config = lsl_source("Bench") + settings
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder), config) as up:
        yield up.address


def recording():
    return daemon("[recording]\nautostart = true")


def measure(system, values):
    """Time each tick from just before the push of the chunk that passes it."""
    target = outlet("Bench", "", RATE_HZ, (("ECG", ""), ("EDA", ""), ("RESP", ""), ("EMG", "")))
    delays = []
    with system() as address, Listener(address, "emotion/p1/") as listener:
        target.wait_for_consumers(60)
        start = math.ceil(pylsl.local_clock()) + 0.005
        for first in range(0, (SETTLING_S + MEASURED_S) * RATE_HZ, CHUNK):
            newest = start + (first + CHUNK) / RATE_HZ
            time.sleep(max(newest - pylsl.local_clock(), 0))
            pushed = time.perf_counter()
            target.push_chunk(values[first : first + CHUNK], newest)
            if (first + CHUNK) % (RATE_HZ // TICKS_HZ) == 0 and first > 4 * RATE_HZ:
                while msgpack.unpackb(listener.socket.recv_multipart()[1])["t"] < newest - 0.05:
                    pass
                delays += [time.perf_counter() - pushed] * (first > SETTLING_S * RATE_HZ)
    return delays


def main():
    t = waves.clock(60, RATE_HZ)
    columns = [np.interp(t, np.linspace(0, 60, len(v)), v) for v in simulate(60).values()]
    values = np.column_stack(columns).astype(np.float32)
    systems = bare_relay, daemon, recording
    rounds = [[measure(system, values) for system in systems] for _ in range(ROUNDS)]
    (floor, floor_tail), (ours, tail), while_recording = (
        np.percentile(np.concatenate(delays), [50, 99]) * 1e3
        for delays in zip(*rounds, strict=True)
    )
    report(
        "Push to subscriber",
        [
            ("bare relay: median, 99th percentile", f"{floor:.2f} ms, {floor_tail:.2f} ms", ""),
            ("daemon: median", f"{ours:.2f} ms, {ours / floor:.2f} times the relay's", "2"),
            (
                "daemon: 99th percentile",
                f"{tail:.2f} ms, {tail / floor:.1f} times that median",
                "6",
            ),
            ("while recording", "{:.2f} ms, {:.2f} ms".format(*while_recording), ""),
        ],
    )


if __name__ == "__main__":
    relay(sys.argv[1]) if len(sys.argv) > 1 else main()
