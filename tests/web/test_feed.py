import time

from websockets.sync.client import connect

from hsdaemon.config.web import Server
from hsdaemon.service.publisher import Publisher
from hsdaemon.web.dashboard import open_dashboard
from tests.support.ports import free_address
from tests.support.web import json_until, socket_address


def test_a_client_that_stops_reading_is_let_go_and_others_are_served(monkeypatch):
    monkeypatch.setattr("hsdaemon.web.feed.PATIENCE_S", 1.0)
    daemon = free_address()

    def send_until_wanted(topic, is_wanted):
        while publisher.is_wanted(topic) != is_wanted:
            publisher.send(topic, {"filler": "x" * 100_000})
            publisher.new_subscriptions()
            time.sleep(0.01)

    def client(topic):
        target = socket_address(address, f"topic={topic}", "/feed")
        return connect(target, proxy=None, close_timeout=0.1)

    with (
        Publisher(daemon) as publisher,
        open_dashboard(Server(), daemon) as address,
        client("trace/"),
        client("group/") as awake,
    ):
        send_until_wanted("trace/p1/", True)
        send_until_wanted("trace/p1/", False)
        send_until_wanted("group/", True)
        publisher.send("group/", {"tone": "mixed"})
        assert json_until(awake, lambda message: "tone" in message)["tone"] == "mixed"
