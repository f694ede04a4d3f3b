"""The live daemon's session and recorder, driven by a script in place of devices and a clock."""

import time
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np

from hsdaemon.config.file import Config
from hsdaemon.recording.names import Naming
from hsdaemon.service.daemon import Daemon
from hsdaemon.service.publisher import Publisher
from hsdaemon.service.recorder import Recorder
from hsdaemon.service.session import Session
from hsdrivers.stream import Chunk, Column, Stream
from tests.support import waves
from tests.support.ports import free_address

START = 1000.0
ECG = Stream("Strap", "ECG", 130, (Column("ECG", "mV"),), "float32")


class Scripted:
    """``now`` is the time that the session sees."""

    def __init__(self):
        self.now = START

    def play(self, stream, times, values, *, offset_s=lambda t: 0.0, size=13):
        """Deliver samples at their times, stamped by a clock that is ``offset_s`` behind."""
        values = np.asarray(values).reshape(len(times), *np.shape(values)[1:] or (1,))
        for first in range(0, len(times), size):
            part = slice(first, first + size)
            self.now, offset = float(times[part][-1]), offset_s(times[first])
            self.session.keep_time(self.now - 0.01)
            self.session.deliver(0, Chunk(stream.key, times[part] - offset, values[part], offset))

    def start(self, naming=None):
        self.take = self.session.start_recording(naming or Naming(), force=True)
        return self.take.spool.opened.result(30)

    def await_writing(self):
        while self.take.spool.load:
            time.sleep(0.01)


@contextmanager
def scripted(folder, *streams, source=(), person=(), **recording):
    sources = [{"driver": "lsl", "stream": "Strap", **dict(source)}]
    config = Config(
        source=sources, person=dict(person), recording={"directory": folder, **recording}
    )
    script = Scripted()
    with (
        patch("hsdaemon.service.session.local_clock", lambda: script.now),
        patch("hsdaemon.service.take.local_clock", lambda: script.now),
        Publisher(free_address()) as publisher,
    ):
        daemon = Daemon(config, publisher)
        with Recorder(config, daemon.engine) as recorder:
            script.session = Session(daemon, recorder)
            for stream in streams:
                script.session.deliver(0, stream)
            yield script


def heartbeat(span_s):
    t = waves.clock(span_s, ECG.rate_hz)
    return START + t, waves.ecg(t, waves.beat_times(span_s)).astype(np.float32)
