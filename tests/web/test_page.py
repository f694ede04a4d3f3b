"""What the page makes of messages that a simulated participant never gives."""

import time
from urllib.parse import urlsplit

import numpy as np
import pytest

from hsdaemon.affect import Decision, Estimate, State, Vote
from hsdaemon.config.web import Server
from hsdaemon.service.messages import estimate_message
from hsdaemon.service.publisher import Publisher
from hsdaemon.web.dashboard import open_dashboard
from tests.support.page import Page
from tests.support.ports import free_address

MARKUP = "<img src=x onerror=alert(1)>"
AXES = {"arousal": (0.6, 0.2), "pleasure": (-0.4, 0.3), "stance": (0.25, 0.1)}
CONTRAST = """
const light = name => getComputedStyle(document.body).getPropertyValue(name).match(/\\w\\w/g)
  .map(hex => ((parseInt(hex, 16) / 255 + 0.055) / 1.055) ** 2.4)
  .reduce((sum, level, at) => sum + level * [0.2126, 0.7152, 0.0722][at], 0.05);
return arguments[0].map(name => Math.exp(Math.abs(Math.log(light(name) / light("--card")))));
"""
OVERFLOWING = """
return [...document.querySelectorAll(".axis > *, button")].some(e => e.scrollWidth > e.clientWidth);
"""


class Room:
    """Publishes what its attributes say, each time that it is called."""

    def __init__(self, publisher):
        self.publisher, self.people, self.axes, self.age_s = publisher, 1, AXES, 0
        self.participant = MARKUP

    def __call__(self):
        t, unix, send = time.monotonic(), time.time(), self.publisher.send
        vitals = {"battery_pct": 9, "has_contact": False, "streams": []}
        source = {"person": "p1", "name": MARKUP, "state": "streaming", "detail": MARKUP, **vitals}
        status = {"t": t, "unix": unix, "rate_hz": 10, "sources": [source], "alarms": [MARKUP]}
        more = {"disk": None, "control": "ipc://none", "channel_failures": {}}
        send("status/", status | more | {"recording": {"path": MARKUP, "duration_s": 3700}})
        shares = {"positive": 0.4, "negative": 0.3, "people": self.people, "faces_only": True}
        send("group/", {"t": t, "tone": "mixed", **shares})
        for person in (f"p{number + 1}" for number in range(self.people)):
            votes = [Vote("face", "", 0.3, self.age_s, Decision(self.axes))]
            known = State.OK, self.axes, {"anger": 0.7}, votes, {"face": 1.0}
            trend = {"arousal": 0.9, "pleasure": 0.1, "stance": 0.5}
            estimate = Estimate(t, person, self.participant, t, *known, trend, MARKUP)
            send(f"emotion/{person}/", estimate_message(estimate, unix))


@pytest.fixture
def daemon():
    return free_address()


@pytest.fixture
def room(daemon):
    with Publisher(daemon) as publisher:
        yield Room(publisher)


@pytest.fixture
def page(browser, room, daemon):
    with open_dashboard(Server(), daemon) as address:
        page = Page(browser, address, room)
        page.resize(1280, 1000)
        page.shows(".value", "+0.60")
        yield page
        assert not page.errors()


def test_everything_is_shown_and_text_stays_text(page):
    for selector, text in {
        ".axes": "\u22120.40",
        "[data-axis=stance]": "+0.25",
        "[data-axis=arousal]": "▲ rising",
        "[data-axis=pleasure]": "▼ falling",
        ".emotion": "anger 70%",
        ".channel .note": "poor signal",
        ".channel .says": "arousal +0.60",
        "#tone": "mixed",
        "#group-detail": "from faces alone",
        "#sources .troubled": "NO CONTACT · battery 9%",
        "#recording-time": "01:01:4",
    }.items():
        page.shows(selector, text)
    for selector in (".participant", ".why", "#alarms", "#sources .name", "#recording-detail"):
        page.shows(selector, MARKUP)
    assert not page.texts("img")


def test_the_plane_places_a_dot_only_when_both_axes_are_known(page, room):
    dot = page.until(lambda: page.painted(".plane", "ink"))
    assert np.mean(dot, axis=0) == pytest.approx([0.5 - 0.47 * 0.4, 0.5 - 0.47 * 0.6], abs=0.01)
    room.axes, room.participant = {"arousal": (-0.5, 0.2)}, "next"
    page.until(lambda: not page.painted(".plane", "ink"))
    band = np.array(page.painted(".plane", "arousal"))
    assert np.median(band[:, 1]) == pytest.approx(0.5 + 0.47 * 0.5, abs=0.01)
    assert np.ptp(band[:, 0]) > 0.95
    assert not page.painted(".timeline", "pleasure")  # That was the last participant's.


def test_stale_data_looks_stale_until_the_daemon_is_back(page, room):
    room.age_s = 5
    page.shows(".channel.stale", "5 s old")
    page.meanwhile = lambda: None
    page.shows(".state", "STALE")
    page.shows("#recording-word", "RECORDING UNKNOWN")
    page.shows("#alarms", "silent for")
    page.shows("#tone", "stale")
    assert page.texts(".value") == ["?"] * 3 and page.texts(".why") == [""]
    assert not page.painted(".plane", "ink") and not page.find("#record").is_enabled()
    room.publisher.run, page.meanwhile = "restarted", room
    page.shows(".value", "+0.60")


def test_a_seat_that_a_reload_has_removed_leaves_the_page(page, room):
    room.people = 2
    page.until(lambda: page.texts(".person h2") == ["p1", "p2"])
    room.people = 1
    page.until(lambda: page.texts(".person h2") == ["p1"])


def test_the_page_outlasts_its_server_and_says_when_the_token_has_changed(browser, room, daemon):
    with open_dashboard(Server(), daemon) as address:
        page = Page(browser, address, room)
        page.shows(".value", "+0.60")
    page.shows("#alarms", "No connection")
    with open_dashboard(Server(port=urlsplit(address).port), daemon):
        page.shows("#alarms", "token has changed")


def test_a_crowd_gets_the_overview_and_the_daemon_is_spared_the_traces(page, room):
    def is_traced():
        room.publisher.new_subscriptions()
        return room.publisher.is_wanted("trace/p1/")

    page.until(is_traced)
    room.people = 12
    page.until(lambda: page.texts(".person h2") == [f"p{number}" for number in range(1, 13)])
    page.until(lambda: not is_traced())
    assert not page.browser.execute_script(OVERFLOWING)
    page.press("#details")
    page.until(is_traced)


def test_it_fits_a_tablet_with_buttons_for_fingers_and_strong_contrast(page):
    run = page.browser.execute_script
    for width, height, scheme in ((768, 1024, "light"), (1024, 768, "dark"), (390, 800, "dark")):
        page.resize(width, height)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        assert run("return document.documentElement.scrollWidth") <= width
        page.until(lambda: not run(OVERFLOWING))
        heights = "return [...document.querySelectorAll('button')].map(b => b.offsetHeight)"
        assert min(filter(None, run(heights))) >= 44
        inks = ("ink", "faint", "arousal", "pleasure", "stance", "good", "bad")
        assert min(run(CONTRAST, [f"--{ink}" for ink in inks])) >= 4.5
