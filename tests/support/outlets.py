"""Real LSL outlets. As a program, it plays a recording: FILE START_S BACKLOG_S."""

import sys
import time
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

import numpy as np
import pylsl

from hsdaemon.learning.corpus import read_signals


def outlet(name, kind, rate_hz, columns=(("", ""),), *, source_id="test", format="float32"):
    info = pylsl.StreamInfo(name, kind, len(columns), rate_hz, format, source_id)
    described = info.desc().append_child("channels")
    for label, unit in columns:
        described.append_child("channel").append_child_value("label", label).append_child_value(
            "unit", unit
        )
    return pylsl.StreamOutlet(info)


@contextmanager
def playing(name, kind, rate_hz, values, *, stamp=lambda times: times, **options):
    """Push values in real time, round and round. The outlet goes when the block ends."""

    def play(stop):
        target, start, sent = outlet(name, kind, rate_hz, **options), pylsl.local_clock(), 0
        while not stop.wait(0.02):
            numbers = np.arange(sent, int((pylsl.local_clock() - start) * rate_hz))
            if len(numbers):
                rows = values[numbers % len(values)].reshape(len(numbers), -1)
                target.push_chunk(rows.tolist(), stamp(start + numbers / rate_hz).tolist())
            sent += len(numbers)

    with sending(play):
        yield


@contextmanager
def sending(play):
    """Run ``play(stop)`` on a thread until the block ends."""
    stop = Event()
    thread = Thread(target=play, args=(stop,))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def play_recording(path, start_s, backlog_s):
    """Send the wrist's signals in real time, starting with the last ``backlog_s`` at once."""
    signals = read_signals(path)
    outlets = {
        kind: outlet("Wristband", kind.upper(), rate_hz, (("", ""),) * values.shape[1])
        for kind, (rate_hz, values) in signals.items()
    }
    for target in outlets.values():
        target.wait_for_consumers(60)
    time.sleep(1)
    origin = pylsl.local_clock() - start_s
    sent = {kind: int((start_s - backlog_s) * rate_hz) for kind, (rate_hz, _) in signals.items()}
    while True:
        for kind, (rate_hz, values) in signals.items():
            numbers = np.arange(sent[kind], int((pylsl.local_clock() - origin) * rate_hz))
            if len(numbers):
                outlets[kind].push_chunk(
                    values[numbers].tolist(), (origin + numbers / rate_hz).tolist()
                )
            sent[kind] += len(numbers)
        time.sleep(0.02)


if __name__ == "__main__":
    play_recording(Path(sys.argv[1]), float(sys.argv[2]), float(sys.argv[3]))
