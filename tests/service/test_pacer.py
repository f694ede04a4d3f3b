from hsdaemon.engine.inputs import Tick
from hsdaemon.service.pacer import Pacer


def test_a_tick_fires_once_on_the_first_chunk_past_it():
    pacer = Pacer(["p1", "p2"], 10, 100.01)
    assert pacer.on_data("p1", 100.09, 100.09) is None
    assert pacer.on_data("p1", 100.11, 100.11) == Tick(100.1, "p1")
    assert pacer.on_data("p1", 100.13, 100.13) is None
    assert pacer.on_timer(100.14) == []
    assert pacer.deadline() == 100.15
    assert pacer.on_timer(100.151) == [Tick(100.1, "p2")]


def test_ticks_missed_in_a_stall_are_counted_and_not_made_up():
    pacer = Pacer(["p1"], 10, 100.01)
    assert pacer.on_timer(101.06) == [Tick(101.0, "p1")]
    assert pacer.skipped == 9


def test_a_stamp_from_the_future_fires_nothing():
    assert Pacer(["p1"], 10, 100.01).on_data("p1", 5000, 100.02) is None
