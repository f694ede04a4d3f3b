"""Drivers under the daemon's own acquisition, and waves for emulators to play."""

import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from hsdaemon.service.acquisition import Acquisition
from hsdrivers.emulators.waves import Wave
from hsdrivers.stream import Chunk, Condition, Stream, Vitals
from tests.support import waves


def made_up_waves(bpm=72.0):
    t, beats = waves.clock(60, 500), waves.beat_times(60, bpm, sway_s=0)
    signals = {
        "ecg": waves.ecg(t, beats),
        "eda": waves.eda(t, [5, 20]),
        "rsp": waves.rsp(t),
        "emg": waves.emg(t),
        "ppg": waves.ppg(t, beats),
    }
    return [Wave(kind, 500, values) for kind, values in signals.items()]


def real_ecg(data):
    """Give a patient's ECG, and the beats that cardiologists marked in it."""
    with np.load(data / "physio/mitdb/100.npz") as record:
        ecg = record["ecg"] * float(record["ecg_scale"])
        return Wave("ecg", float(record["ecg_rate"]), ecg), record["beats"]


class Tap(Acquisition):
    """Keeps what the devices deliver."""

    def __init__(self, *devices):
        super().__init__(devices)
        self.streams, self.chunks, self.vitals = {}, {}, Vitals()

    def until(self, is_met, timeout_s=20):
        """Give the first delivery that meets the condition."""
        deadline, last = time.monotonic() + timeout_s, None
        while time.monotonic() < deadline:
            if not (taken := self.take(0.1)):
                continue
            self.number, last = taken[:2]
            if isinstance(last, Stream):
                self.streams[last.type] = last
            elif isinstance(last, Chunk):
                self.chunks.setdefault(last.stream.partition("/")[2], []).append(last)
            elif isinstance(last, Vitals):
                self.vitals = last
            if is_met(last):
                return last
        raise TimeoutError(f"the last delivery was {last}")

    def data(self, number=0):
        return self.until(lambda news: isinstance(news, Chunk) and self.number == number)

    def condition(self, words=""):
        return self.until(lambda news: isinstance(news, Condition) and words in news.detail)

    def samples(self, stream_type, count):
        """Wait for so many samples of a stream, and give all its stamps and values."""

        def has_enough(_):
            return sum(len(chunk.stamps) for chunk in self.chunks.get(stream_type, ())) >= count

        self.until(has_enough)
        chunks = self.chunks[stream_type]
        return np.concatenate([c.stamps for c in chunks]), np.vstack([c.values for c in chunks])


def resources(pid="self"):
    """Count a process's threads, descriptors and resident kilobytes."""
    folder = Path("/proc", str(pid))
    status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
    # LSL's search, once any test has begun it, opens and closes network sockets all the time.
    local = {f"socket:[{row.split()[6]}]" for row in (folder / "net/unix").read_text().splitlines()}
    descriptors = 0
    for link in (folder / "fd").iterdir():
        with suppress(FileNotFoundError):
            target = str(link.readlink())
            descriptors += target in local or not target.startswith("socket:")
    return int(status["Threads"]), descriptors, int(status["VmRSS"].split()[0])
