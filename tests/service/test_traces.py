import time

import numpy as np
import pytest

from hsdrivers.stream import Column, Stream
from tests.support.daemon import Listener
from tests.support.session import ECG, START, scripted


def watch(script):
    """Subscribe, and wait until the daemon knows of it."""
    daemon = script.session.daemon
    listener = Listener(daemon.publisher._socket.last_endpoint.decode(), "trace/p1/")
    while not daemon.publisher.is_wanted("trace/p1/"):
        time.sleep(0.01)
        daemon.do_chores(script.now)
    return listener


def test_samples_are_sent_as_they_came_and_only_while_watched(tmp_path):
    times, values = START + np.arange(1, 261) / 130, np.arange(260.0)
    values[200] = np.nan
    with scripted(tmp_path, ECG) as script:
        script.play(ECG, times[:130], values[:130])
        script.session.daemon.do_chores(script.now)
        with watch(script) as listener:
            script.play(ECG, times[130:], values[130:], offset_s=lambda t: 50.0)
            script.session.daemon.do_chores(script.now)
            messages = listener.until(lambda message: message["t"][-1] > times[-2] + 1e-3)
    assert messages[0]["seq"] == 0
    assert [t for message in messages for t in message["t"]] == pytest.approx(times[130:], abs=1e-6)
    sent = [value for message in messages for value in message["channels"]["ecg"]["values"]]
    assert sent == [*range(130, 200), None, *range(201, 260)]
    assert messages[0]["channels"]["ecg"]["unit"] == "mV"


def test_a_fast_stream_is_thinned_and_only_analysed_columns_are_sent(tmp_path):
    stream = Stream("Strap", "", 2000, (Column("counter"), Column("EMG")))
    rows = np.column_stack([np.zeros(200), np.arange(200)])
    with scripted(tmp_path, stream) as script, watch(script) as listener:
        script.play(stream, START + np.arange(200) / 2000, rows, size=200)
        script.session.daemon.do_chores(script.now)
        channels = listener.first()["channels"]
    assert channels == {"emg": {"kind": "emg", "unit": "", "values": list(range(0, 200, 4))}}
