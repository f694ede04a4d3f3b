import asyncio
import itertools
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from hsdaemon.client import GroupSubscriber, Rooms, Subscriber
from hsdaemon.service.publisher import Publisher
from tests.support.daemon import Daemon, lsl_source
from tests.support.ports import free_address


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    config = "rate_hz = 200\n" + lsl_source("a", "p1") + lsl_source("b", "p10")
    with Daemon(tmp_path_factory.mktemp("client"), config) as daemon:
        daemon.source("waiting")
        yield daemon.address


def test_iterating_gives_one_person_in_order(address):
    with Subscriber(address, person="p1") as subscriber:
        estimates = list(itertools.islice(subscriber, 50))
    assert {(e.person, e.state, e.arousal, e.missed) for e in estimates} == {
        ("p1", "no_signal", None, 0)
    }
    assert estimates[-1].seq - estimates[0].seq == 49


def test_asyncio(address):
    async def everyone():
        people = set()
        with Subscriber(address) as subscriber:
            async for estimate in subscriber:
                if len(people := people | {estimate.person}) == 2:
                    return people
        return None

    assert asyncio.run(everyone()) == {"p1", "p10"}


@pytest.mark.parametrize("sleep_s", [1, 30])
def test_a_sleeper_gets_the_latest_and_sees_what_it_missed_while_others_go_on(address, sleep_s):
    with Subscriber(address, person="p1") as sleeper, Subscriber(address, person="p1") as awake:
        before = sleeper.latest(timeout_s=10)
        for estimate in awake:
            assert estimate.missed == 0
            if estimate.t > before.t + sleep_s:
                break
        after = sleeper.latest()
    assert after.seq >= estimate.seq - 20
    assert after.missed == after.seq - before.seq - 1 > 50 * sleep_s


def test_latest_needs_a_name_among_several_people(address):
    with Subscriber(address) as subscriber:
        assert subscriber.latest("p10").person == "p10"
        time.sleep(0.2)
        with pytest.raises(ValueError, match="p1, p10"):
            subscriber.latest()


def test_without_a_daemon_there_is_no_estimate():
    with Subscriber(free_address()) as subscriber:
        assert subscriber.latest(timeout_s=0.1) is None
        assert subscriber.receive(0.1) is None


@pytest.mark.parametrize("opening", [Subscriber, GroupSubscriber, lambda at: Rooms({"a": at})])
def test_a_deadline_that_has_passed_is_not_waited_for(opening):
    with opening(free_address()) as client:
        assert client.receive(-0.01) is None


def test_an_estimate_has_every_key_that_the_manual_lists():
    page = (Path(__file__).parents[1] / "docs/messages.md").read_text()
    section = page.partition("## `emotion/PERSON/`")[2].partition("\n## ")[0]
    keys = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|([^|]*)\|", section, re.MULTILINE)))
    assert {"arousal", "class"} < set(keys)
    with Publisher(address := free_address()) as publisher, Subscriber(address) as subscriber:
        while not (estimate := subscriber.receive(0.05)):
            publisher.send("emotion/p1/", {key: key for key in keys})
    assert [getattr(estimate, "class_" if key == "class" else key) for key in keys] == keys


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("import hsdaemon.client, hsdaemon.cli.main", {"numpy", "pydantic"}),
        (
            "import hsdaemon.service.live as live, hsdrivers.lsl; live.warm_up()",
            {"neurokit2", "pandas", "sklearn", "scipy.signal"},
        ),
    ],
)
def test_nothing_heavy_is_loaded(code, heavy):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    assert not heavy & set(subprocess.check_output(command, text=True).split())
