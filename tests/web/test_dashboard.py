"""The real daemon, ``hsdaemon web`` and Chromium."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import pyxdf
from selenium.webdriver import Keys
from websockets.sync.client import connect

from tests.support.daemon import Daemon, hsdaemon, lsl_source
from tests.support.page import Page
from tests.support.web import dashboard, fetch, json_until, socket_address, token_of

MARKUP = '<img src=x onerror="document.title=1">'
SOURCES = f'[[source]]\ndriver = "simulated"\n{lsl_source("<b>Absent</b>", "p2")}'
P1 = "[data-person=p1]"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dashboard")
    with Daemon(folder, SOURCES) as daemon, dashboard(daemon.config) as (web, address):
        with daemon.listen("emotion/p1/") as listener:
            listener.first(lambda message: message["state"] == "ok", 120)
        yield SimpleNamespace(daemon=daemon, address=address, folder=folder)
    assert web.returncode == 0


@pytest.fixture
def page(browser, lab):
    page = Page(browser, lab.address)
    page.shows(f"{P1} .sd", "±")
    yield page
    assert not page.errors()


def test_it_shows_a_live_person_an_absent_one_and_loads_only_from_itself(page, lab):
    page.shows(f"{P1} .pulse", "bpm")
    page.shows("[data-person=p2] .state", "NO SIGNAL")
    page.shows("#sources .troubled", "<b>Absent</b> WAITING")
    assert page.texts(f"{P1} .rows .name") == ["ecg", "eda", "rsp", "emg"]
    weights = [int(text[:-1]) for text in page.texts(f"{P1} .weight b")]
    assert sum(weights) == pytest.approx(100, abs=3)
    assert page.texts(f"{P1} [data-axis=stance] .trend") == ["unknown"]

    def beats():
        dots = np.array(page.painted(f"{P1} [data-channel=ecg] canvas", "arousal")).reshape(-1, 2)
        return dots if (np.diff(np.unique(dots[:, 0])) > 0.05).sum() >= 2 else ()

    assert np.median(np.array(page.until(lambda: list(beats())))[:, 1]) < 0.3  # On the R peaks.
    script = "return performance.getEntriesByType('resource').map(entry => entry.name)"
    home = lab.address.partition("?")[0]
    assert all(name.startswith(home) for name in page.browser.execute_script(script))
    assert page.browser.current_url == home


def test_an_operator_records_and_marks(page, lab):
    page.press("#details")  # Less to draw.
    page.shows("#recording-word", "NOT RECORDING")
    page.press("#record")
    page.answer("start", task="two words")
    page.shows("dialog[open] .error", "letters, digits")
    page.answer("start", task="stroop")
    page.shows("dialog[open] .error", "is absent")
    page.answer("force")
    page.shows("#recording-detail", "task-stroop")
    assert page.texts("#recording-word") == ["RECORDING"] and "REC" in page.browser.title

    page.press("header [data-action=mark]")
    pressed_by = lab.daemon.status()["t"]
    page.answer("mark", text=MARKUP)
    page.shows("#toasts", MARKUP)
    page.press("header [data-action=mark]")
    page.press("#recent button")
    page.until(lambda: not page.texts("dialog[open]"))
    page.press("#record")
    page.answer("stop")
    page.shows("#recording-word", "NOT RECORDING")

    (path,) = lab.folder.rglob("*.xdf")
    marks = next(s for s in pyxdf.load_xdf(path)[0] if s["info"]["name"] == ["hsdaemon.marks"])
    assert marks["time_series"] == [[MARKUP]] * 2 and not page.texts("img")
    assert marks["time_stamps"][0] < pressed_by < marks["time_stamps"][1] + 1
    with connect(socket_address(lab.address, path="/feed"), proxy=None, max_size=None) as client:
        assert MARKUP in [past.get("value") for past in json.loads(client.recv(30))["messages"]]


def test_a_self_report_holds_only_what_was_touched(page, lab):
    with lab.daemon.listen("event/p1/") as events:
        page.press(f"{P1} [data-action=report]")
        page.answer("report")
        page.shows("dialog[open] .error", "Choose a feeling")
        page.press("#feelings [value=fear]")
        page.find("#sliders [name=arousal]").send_keys(Keys.END)
        page.answer("report")
        said = events.first(lambda event: event["kind"] == "label")["value"]
    assert said.startswith("fear arousal=1") and "pleasure" not in said


def test_an_operator_calibrates_seats_and_forgets(page):
    page.press(f"{P1} [data-action=calibrate]")
    page.answer("begin", seconds="600")
    page.shows(f"{P1} .calibration", "calibrating")
    page.press(f"{P1} [data-action=participant]")
    page.answer("seat", participant="sub-07")
    page.shows(f"{P1} .participant", "sub-07")
    assert page.texts(f"{P1} .calibration") == [""]
    page.press(f"{P1} [data-action=participant]")
    page.press("#forget")
    page.answer("forget")
    page.shows("#toasts", "p1 starts afresh")


@pytest.mark.parametrize(
    ("name", "body", "status"),
    [
        ("reboot", b"{}", 404),
        ("mark", b"\xff", 400),
        ("mark", b"[]", 400),
        ("mark", b"[" * 50_000, 400),
        ("mark", b'{"text": "a", "self": 1}', 400),
        ("mark", b'{"text": "a", "\\ud800": 1}', 400),
        ("mark", b'{"text": "a", "t": 100000000000000000000000}', 400),
        ("mark", b'{"text": "a", "t": NaN}', 409),
        ("mark", b'{"text": ["a"]}', 409),
        ("mark", b" " * 70_000, 413),
    ],
    ids=range(10),
)
def test_a_bad_command_gets_an_error_and_all_goes_on(lab, name, body, status):
    bearer = {"Authorization": f"Bearer {token_of(lab.address)}"}
    assert fetch(lab.address, f"/command/{name}", body=body, **bearer).status == status
    assert fetch(lab.address, "/command/mark", body={"text": "fine"}, **bearer).status == 200


def test_the_page_and_the_buttons_need_the_token(lab):
    assert fetch(lab.address).status == 401
    assert fetch(lab.address, "/command/record_start", body={"force": True}).status == 401
    assert not lab.daemon.status()["recording"]


def test_a_lasting_token_stays_out_of_a_log_and_a_second_server_says_why_not(lab):
    path = lab.folder / "web.token"
    with dashboard(lab.daemon.config, "--token-file", path) as (_, address):
        assert token_of(address) == "TOKEN"
        assert fetch(address, f"/?token={path.read_text().strip()}").status == 200
        done = hsdaemon("web", "--port", address.split(":")[2].split("/")[0])
    assert done.returncode and done.stderr.count("\n") == 1 and "in use" in done.stderr


def test_the_environment_names_the_daemon_as_for_other_commands(lab, monkeypatch):
    monkeypatch.setenv("HSDAEMON_ADDRESS", lab.daemon.address)
    with (
        dashboard(None) as (_, address),
        connect(socket_address(address, "topic=status/", "/feed")) as client,
    ):
        assert json_until(client, lambda m: "process" in m)["run"] == lab.daemon.status()["run"]
    monkeypatch.setenv("HSDAEMON_ADDRESS", f"{lab.daemon.address}?key=absent.key")
    done = hsdaemon("web", "--port", 0)
    assert (done.returncode, done.stderr.count("\n"), "absent.key" in done.stderr) == (1, 1, True)
