"""Sending people's signals over LSL to a system, and timing what it publishes."""

import math
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgpack
import numpy as np
import psutil
import pylsl

from tests.support import waves
from tests.support.daemon import Daemon, Listener, lsl_source
from tests.support.outlets import outlet

RATE_HZ, CHUNK, TICKS_HZ = 500, 10, 10
COLUMNS = ("ECG", ""), ("EDA", ""), ("RESP", ""), ("EMG", "")


class System(NamedTuple):
    address: str
    pid: int
    lost: object = lambda: None


class Figures(NamedTuple):
    delays_ms: list
    """From just before the push of the chunk that passes a tick, to that tick's message."""
    ticks: int
    core_share: float
    memory_mb: float
    first_message_s: float
    lost: int | None


@cache
def four_signals():
    t = waves.clock(60, RATE_HZ)
    emg = waves.emg(t) * np.where(t % 15 > 13, 10, 1)
    columns = waves.ecg(t, waves.beat_times(60)), waves.eda(t, [5, 17, 30]), waves.rsp(t), emg
    return np.column_stack(columns).astype(np.float32)


@contextmanager
def daemon(settings="", people=1):
    sources = "".join(lsl_source(f"Bench{n}", f"p{n}") for n in range(1, people + 1))
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder), sources + settings) as up:

        def lost():
            return sum(s["lost"] for source in up.status()["sources"] for s in source["streams"])

        yield System(up.address, up.process.pid, lost)


def family(pid):
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def cpu_s(pid):
    return sum(sum(process.cpu_times()[:2]) for process in family(pid))


def memory_mb(pid):
    return sum(process.memory_info().rss for process in family(pid)) / 1e6


def measure(system, *, people=1, settling_s=15, measured_s=30):
    """Start a system beside running outlets, let it settle, and then time it."""
    names = [f"Bench{n}" for n in range(1, people + 1)]
    outlets = [outlet(name, "", RATE_HZ, COLUMNS, source_id=name) for name in names]
    values, pushed, received = four_signals(), {}, []
    launched = pylsl.local_clock()
    with system() as up, Listener(up.address, "emotion/", reconnect_ms=5) as listener:
        start = math.floor(pylsl.local_clock() * TICKS_HZ) / TICKS_HZ + 0.005
        for first in range(0, (settling_s + measured_s + 1) * RATE_HZ, CHUNK):
            if first == settling_s * RATE_HZ:
                before_s = cpu_s(up.pid)
            newest = start + (first + CHUNK) / RATE_HZ
            _receive(listener.socket, newest, received)
            is_timed = 0 <= first - settling_s * RATE_HZ < measured_s * RATE_HZ
            for number, target in enumerate(outlets):
                if is_timed and (first + CHUNK) % (RATE_HZ // TICKS_HZ) == 0:
                    pushed[f"p{number + 1}", round(newest * TICKS_HZ)] = pylsl.local_clock()
                at = (first + 730 * number) % len(values)
                target.push_chunk(values[at : at + CHUNK], newest)
        share = (cpu_s(up.pid) - before_s) / (measured_s + 1)
        used_mb, lost = memory_mb(up.pid), up.lost()
    delays = []
    for arrived, packed in received:
        message = msgpack.unpackb(packed)
        if sent := pushed.get((message["person"], round(message["t"] * TICKS_HZ))):
            delays.append(1e3 * (arrived - sent))
    return Figures(delays, len(pushed), share, used_mb, received[0][0] - launched, lost)


def _receive(socket, until, received):
    while (left_s := until - pylsl.local_clock()) > 0:
        if socket.poll(math.ceil(1e3 * left_s)):
            packed = socket.recv_multipart()[1]
            received.append((pylsl.local_clock(), packed))


def spread(delays_ms):
    """Give the median and the 99th percentile."""
    return "{:.2f} ms, {:.2f} ms".format(*np.percentile(delays_ms, [50, 99]))
