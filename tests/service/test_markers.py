"""Markers are few, and each one matters."""

import time
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from threading import Event, Thread

import numpy as np
import pylsl

from hsdaemon.service.commands import Commands
from hsdrivers.lsl import Lsl
from hsdrivers.lsl_inlet import Inlet
from hsdrivers.stream import Chunk, Column, Stream
from tests.support.outlets import outlet
from tests.support.session import START, scripted
from tests.support.xdf import load


def test_a_trigger_line_is_pulled_as_fast_as_it_comes():
    line = outlet("Line", "Trigger", 500, format="int32")
    with closing(Inlet(pylsl.resolve_byprop("name", "Line", timeout=20)[0])) as inlet:
        line.push_chunk([[number] for number in range(2000)])
        pulls, values = 0, []
        while len(values) < 2000:
            time.sleep(0.05)
            pulls += 1
            values += [value for chunk in inlet.pull(5) for value in chunk.values[:, 0]]
            assert pulls < 100
    assert values == list(range(2000))


def test_a_marker_stream_in_another_form_replaces_its_namesake():
    old = outlet("Reformed", "Markers", 0, format="string")
    with closing(Lsl(stream="Reformed").read(Event())) as deliveries:
        news = (delivery for delivery in deliveries if isinstance(delivery, Stream | Chunk))
        assert next(news).format == "string"
        new = outlet("Reformed", "Markers", 0, (("", ""),) * 2, format="int32")
        assert next(news).format == "int32"
        old.push_sample(["stale"])
        time.sleep(0.2)
        new.push_sample([1, 2])
        assert next(news).values.tolist() == [[1, 2]]


def test_a_marker_that_a_stop_overtakes_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("hsdaemon.service.commands.IN_FLIGHT_S", 1.5)
    cues = Stream("Cues", "Markers", 0, (Column(),), "string")
    with scripted(tmp_path, cues) as script:
        path, jobs = script.start(), SimpleQueue()
        stop = Thread(target=Commands(script.session, jobs.put).stop_recording)
        stop.start()
        time.sleep(0.05)
        jobs.put(lambda: script.play(cues, np.array([START]), np.array(["end"], object)))
        while stop.is_alive():
            with suppress(Empty):
                jobs.get(timeout=0.1)()
    assert load(path)["Cues"]["time_series"] == [["end"]]
