"""Real outlets that are still there when their connection or discovery fails."""

from contextlib import closing
from itertools import islice
from threading import Event

from hsdrivers import lsl, lsl_inlet
from hsdrivers.stream import Condition, Link, Stream
from tests.support.outlets import outlet


def test_an_outlet_that_was_too_slow_to_open_is_tried_again(monkeypatch):
    _busy, attempts = outlet("Busy", "ECG", 250), []

    def impatient_at_first(info):
        attempts.append(info)
        monkeypatch.setattr(lsl_inlet, "TIMEOUT_S", 0.0 if len(attempts) == 1 else 5.0)
        return lsl_inlet.Inlet(info)

    monkeypatch.setattr(lsl, "Inlet", impatient_at_first)
    monkeypatch.setattr(lsl, "RETRY_S", 0.5)
    with closing(lsl.Lsl(stream="Busy").read(Event())) as deliveries:
        assert next(deliveries).link == Link.WAITING
        assert any(isinstance(delivery, Stream) for delivery in islice(deliveries, 60))
    assert len(attempts) == 2


def test_a_marker_sent_while_its_outlet_is_out_of_sight_arrives(monkeypatch):
    cues = outlet("Hidden", "Markers", 0, format="string")
    monkeypatch.setattr(lsl, "UNSEEN_SILENCE_S", 0.5)
    with closing(lsl.Lsl(stream="Hidden").read(Event())) as deliveries:
        assert any(isinstance(delivery, Stream) for delivery in islice(deliveries, 60))
        with monkeypatch.context() as fault:
            fault.setattr(lsl, "listing", dict)
            assert next(deliveries).link == Link.WAITING
            cues.push_sample(["go"])
            news = (d for d in islice(deliveries, 40) if not isinstance(d, Condition))
            assert next(news).values.tolist() == [["go"]]
        assert next(news).name == "Hidden"
