import json
import math
import re
import select
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pylsl
import pytest
import pyxdf
from prometheus_client.parser import text_string_to_metric_families
from pythonosc.osc_packet import OscPacket
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from hsdaemon.config.file import load_config
from hsdaemon.errors import CommandError, ConfigError
from hsdrivers.lsl import Lsl
from hsdrivers.lsl_inlet import describe
from tests.support import waves
from tests.support.daemon import Daemon, hsdaemon, lsl_source, running
from tests.support.ports import free_port
from tests.support.web import fetch, json_until, socket_address
from tests.support.xdf import Recorded, write_xdf

ROOT = Path(__file__).parents[2]
PEOPLE = "".join(f'[[source]]\ndriver = "simulated"\nperson = "{p}"\n' for p in ("p1", "p2"))
TEXT = '<b>"é"</b>, =1+1'


def documented(**ports):
    """The page's own configuration, on other ports."""
    settings = re.search(r"```toml\n(.*?)```", (ROOT / "docs/outputs.md").read_text(), re.S)[1]
    for table, port in ports.items():
        settings = re.sub(
            rf"({table}\].*?port = )\d+", rf"\g<1>{port}", settings, count=1, flags=re.S
        )
    return settings


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder, websocket, metrics = tmp_path_factory.mktemp("outputs"), free_port(), free_port()
    with socket.socket(type=socket.SOCK_DGRAM) as osc:
        osc.bind(("127.0.0.1", 0))
        osc.settimeout(30)
        outputs = documented(osc=osc.getsockname()[1], websocket=websocket, metrics=metrics)
        with Daemon(folder, PEOPLE + outputs) as daemon, daemon.listen("emotion/p1/") as p1:
            p1.first(lambda message: message["state"] == "ok", 120)
            token = (folder / "websocket.token").read_text().strip()
            yield SimpleNamespace(
                daemon=daemon,
                osc=osc,
                websocket=f"http://127.0.0.1:{websocket}/?token={token}",
                metrics=f"http://127.0.0.1:{metrics}",
            )
        assert daemon.process.returncode == 0
        assert "Traceback" not in daemon.log.read_text() and token not in daemon.log.read_text()


def inlet_of(name):
    inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", name, timeout=30)[0])
    inlet.open_stream(30)
    return inlet


def eventually(check):
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        try:
            if found := check():
                return found
        except ConnectionError:
            pass
        time.sleep(0.1)
    raise TimeoutError


def health(address):
    answer = fetch(address, "/health")
    return answer.status, json.loads(answer.text)["health"]


def test_lsl_carries_the_published_estimate_at_its_time_with_metadata(lab):
    with lab.daemon.listen("emotion/p1/") as listener:
        listener.first()
        inlet = inlet_of("hsdaemon.p1.estimates")
        sample, stamp = inlet.pull_sample(30)
        published = listener.first(lambda message: message["t"] == stamp)
    info = inlet.info(30)
    row = dict(zip(info.get_channel_labels(), sample, strict=True))
    assert (info.type(), info.nominal_srate(), row["state"]) == ("Affect", 10, 2)
    assert all(info.get_channel_units()) and "2 ok" in info.as_xml()
    assert row["arousal"] == pytest.approx(published["arousal"], abs=1e-6)
    assert row["arousal_sd"] == pytest.approx(published["sd"]["arousal"], abs=1e-6)
    assert published["stance"] is None and math.isnan(row["stance"])
    assert inlet_of("hsdaemon.group.tone").pull_sample(30)[0][-1] == 2


def test_a_mark_reaches_lsl_and_osc_and_does_not_come_back(lab):
    inlet = inlet_of("hsdaemon.p2.events")
    with lab.daemon.control() as control:
        osc_until(lab.osc, "/hsdaemon/p2/state", fresh=True)
        t = control.mark(TEXT, person="p2").t
    while list(osc_until(lab.osc, "/marker").values()) != [TEXT]:
        pass
    while (pulled := inlet.pull_sample(30))[0][2] != TEXT:
        pass
    assert (pulled[0][0], pulled[1]) == ("marker", pytest.approx(t, abs=1e-6))
    assert not Lsl(type="Markers").delivers(describe(inlet.info(30)))


def osc_until(receiver, ending, *, fresh=False):
    """Give the first bundle with an address that ends so, as a map."""
    while fresh and select.select([receiver], [], [], 0)[0]:
        receiver.recv(65536)
    while True:
        messages = [timed.message for timed in OscPacket(receiver.recv(65536)).messages]
        if any(message.address.endswith(ending) for message in messages):
            return {message.address: message.params[0] for message in messages}


def test_osc_sends_what_is_known_and_says_what_is_not(lab):
    with lab.daemon.listen("emotion/p1/") as listener:
        listener.first()
        osc_until(lab.osc, "/p1/state", fresh=True)
        bundle = osc_until(lab.osc, "/p1/state")
        arousal = pytest.approx(bundle["/hsdaemon/p1/arousal"], abs=1e-6)
        assert listener.first(lambda message: message["arousal"] == arousal)["stance"] is None
    assert (bundle["/hsdaemon/p1/arousal_known"], bundle["/hsdaemon/p1/stance_known"]) == (1, 0)
    assert "/hsdaemon/p1/stance" not in bundle
    assert osc_until(lab.osc, "/group/people")["/hsdaemon/group/people"] == 2
    assert 400 < osc_until(lab.osc, "/p1/ecg/beat")["/hsdaemon/p1/ecg/beat"] < 1200


def test_the_websocket_gives_the_published_message_as_json(lab):
    address = socket_address(lab.websocket, "topic=emotion/p2/")
    with lab.daemon.listen("emotion/p2/") as listener:
        listener.first()
        with connect(address, origin="http://localhost:8000", proxy=None) as client:
            messages = [json.loads(client.recv(30)) for _ in range(3)]
        published = listener.first(lambda message: message["seq"] == messages[0]["seq"])
    assert messages[0] == {"topic": "emotion/p2/", **published}
    assert [message["seq"] - published["seq"] for message in messages] == [0, 1, 2]
    with connect(socket_address(lab.websocket), proxy=None) as client:
        assert json_until(client, lambda message: message["topic"] == "group/")["people"] == 2


def test_the_websocket_refuses_strangers_and_mistaken_topics(lab):
    good = socket_address(lab.websocket)
    for address, origin in ((good.partition("?")[0], None), (good, "http://localhost:8001")):
        with pytest.raises(InvalidStatus), connect(address, origin=origin, proxy=None):
            pass
    mistaken = connect(f"{good}topic=emotions/", proxy=None)
    with mistaken as client, pytest.raises(ConnectionClosed, match="beginning with one of"):
        client.recv(30)


def test_metrics_tell_of_the_machinery_and_name_nobody(lab):
    with lab.daemon.control() as control:
        warnings = control.start_recording(participant="Ada").warnings
        text = eventually(
            lambda: "hsdaemon_recording 1" in (t := fetch(lab.metrics, "/metrics").text) and t
        )
        control.stop_recording()
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert (
        samples["hsdaemon_up",] == samples["hsdaemon_source_streaming", "simulated", "p2", "2"] == 1
    )
    assert samples["hsdaemon_estimates_total", "p1", "ok"] > 0
    assert samples["hsdaemon_channel_quality_ratio", "ecg", "p1"] > 0.8
    assert "Ada" not in text and "arousal" not in text
    assert not [warning for warning in warnings if "hsdaemon.p1" in warning]
    page = (ROOT / "docs/outputs.md").read_text()
    assert all(f"`{name.removeprefix('hsdaemon_')}`" in page for name, *_ in samples)
    assert fetch(lab.metrics, "/metrics", Host="other.example").status == 403


def first_match(command, pattern):
    with running(command, stdout=subprocess.PIPE, text=True) as process:
        return next(filter(None, (re.fullmatch(pattern, line) for line in process.stdout)))


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("plain.py", r"p2 arousal [+-]0\.\d\d \+/- 0\.\d\d\n"),
        ("game_loop.py", r"\d+ [+-]0\.\d\d\n"),
    ],
)
def test_the_plain_python_examples_print_estimates(lab, name, line):
    assert first_match([sys.executable, ROOT / "examples" / name, lab.daemon.address], line)


def test_the_example_experiment_records_its_trials(lab):
    command = [sys.executable, ROOT / "examples/experiment.py", "sub-07", lab.daemon.address]
    told = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    streams, _ = pyxdf.load_xdf(re.search("saved (.*)", told)[1])
    marks = next(s for s in streams if s["info"]["name"] == ["hsdaemon.marks"])["time_series"]
    assert [mark for (mark,) in marks] == re.findall(r"trial \d \w+(?= arousal -?0)", told)
    assert len(marks) == 3


@pytest.mark.skipif(not shutil.which("node"), reason="node is not on the PATH")
def test_the_javascript_example_prints_estimates(lab):
    script, address = ROOT / "examples/newest.mjs", lab.websocket.replace("http", "ws", 1)
    command = ["node", script, address]
    assert first_match(command, r"p1 arousal -?0\.\d\d\n")


def test_a_replay_feeds_the_outputs_of_a_daemon_with_keys(tmp_path):
    t, port = waves.clock(120, 130), free_port()
    heart = Recorded("ECG", "ECG", 130, 9e6 + t, waves.ecg(t, waves.beat_times(120)))
    assert hsdaemon("keys", "--folder", tmp_path / "keys").returncode == 0
    outputs = f'[outputs.lsl]\nname = "again"\n[outputs.metrics]\nport = {port}'
    daemon = Daemon(tmp_path, outputs, "--replay", write_xdf(tmp_path / "heart.xdf", heart))
    daemon.config.write_text(f'{daemon.config.read_text()}keys = "keys"\n')
    with daemon:
        eventually(lambda: health(f"http://127.0.0.1:{port}") == (200, "ok"))
        _, stamp = inlet_of("again.p1.estimates").pull_sample(30)
    assert stamp == pytest.approx(pylsl.local_clock(), abs=30)


def test_health_follows_the_daemon_and_the_outputs_live_and_die_with_it(tmp_path):
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    with Daemon(tmp_path, f"{lsl_source('Absent')}[outputs.metrics]\nport = {port}") as daemon:
        eventually(lambda: health(address) == (200, "degraded"))
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            eventually(lambda: health(address) == (503, "down"))
            assert "hsdaemon_up 0" in fetch(address, "/metrics").text
        finally:
            daemon.process.send_signal(signal.SIGCONT)
        (first,) = psutil.Process(daemon.process.pid).children()
        first.kill()
        eventually(lambda: health(address) == (200, "degraded"))
        assert "starting it again" in daemon.log.read_text()
        (second,) = psutil.Process(daemon.process.pid).children()
        daemon.process.kill()
        eventually(lambda: not second.is_running() or second.status() == psutil.STATUS_ZOMBIE)


def test_an_alarm_fails_the_health_check_until_it_clears_and_names_nobody(tmp_path):
    address = f"http://127.0.0.1:{(port := free_port())}"
    settings = f"{lsl_source('Absent')}[outputs.metrics]\nport = {port}"
    with Daemon(tmp_path, settings) as daemon, daemon.control() as control:
        Path(control.start_recording(participant="Ada", force=True).path).unlink()
        eventually(lambda: health(address) == (503, "alarm"))
        assert "Ada" in daemon.status()["alarms"][0]
        assert "Ada" not in fetch(address, "/health").text
        assert "hsdaemon_alarms 1" in fetch(address, "/metrics").text
        with pytest.raises(CommandError, match="moved or deleted"):
            control.stop_recording()
        control.start_recording(force=True)
        eventually(lambda: health(address) == (200, "degraded"))


def test_a_port_in_use_stops_the_start_with_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        settings = f"{lsl_source('Absent')}[outputs.metrics]\nport = {taken.getsockname()[1]}"
        done = hsdaemon("run", "-c", Daemon(tmp_path, settings).config)
    assert done.returncode and done.stderr.count("\n") == 1 and "in use" in done.stderr


def test_the_daemon_imports_no_output():
    code = "import sys, hsdaemon.cli.main, hsdaemon.service.live; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"starlette", "uvicorn", "prometheus_client", "pythonosc"} & set(loaded)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[outputs.osc]", "port: this key is needed"),
        ('[outputs.osc]\nport = 9000\nhost = "studio"', "should be an IPv4 address"),
        ("[outputs.websocket]", "token_file: this key is needed"),
        ('[outputs.websocket]\ntoken_file = "t"\norigins = ["*"]', "should look like"),
        ('[outputs.metrics]\nhost = "0.0.0.0"', "needs a token_file"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    (tmp_path / "lab.toml").write_text(text)
    with pytest.raises(ConfigError, match=message):
        load_config(tmp_path / "lab.toml")


def test_the_client_page_shows_the_example_that_is_run():
    shown = re.search(r"```python\n(.*?)```", (ROOT / "docs/clients.md").read_text(), re.S)[1]
    assert shown in (ROOT / "examples/game_loop.py").read_text()
