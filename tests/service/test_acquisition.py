from hsdaemon.service.acquisition import Acquisition
from hsdrivers.driver import Driver
from hsdrivers.stream import Condition, Link


class Flaky(Driver):
    title = "flaky"
    calls = 0

    def read(self, stop):
        self.calls += 1
        yield Condition(Link.WAITING, f"call {1 / (self.calls - 1):g}")
        stop.wait()


def test_a_driver_with_a_bug_is_reported_and_tried_again():
    with Acquisition([Flaky()]) as acquisition:
        (_, failure), (_, recovery) = acquisition.take(10), acquisition.take(10)
    assert failure.link == Link.FAILED
    assert "ZeroDivisionError" in failure.detail
    assert recovery.detail == "call 1"
