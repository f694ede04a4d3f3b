"""What reaches the daemon from outside stays text, and what reaches the log names nobody."""

import logging
import socket
import stat
import sys

import msgpack
import numpy as np
import pytest
import zmq

from hsdaemon.cli.log_lines import LineFormatter
from hsdaemon.client import CommandError
from hsdaemon.errors import SocketError
from hsdaemon.service.publisher import Publisher
from tests.support.daemon import Daemon, hsdaemon, lsl_source
from tests.support.outlets import outlet, playing
from tests.support.ports import free_port
from tests.support.waiting import wait_for

REQUESTS = {
    "too large": ([msgpack.packb({"command": "mark", "text": "x" * 8_000_000})], "1048576 bytes"),
    "two frames": ([msgpack.packb({"command": "mark", "text": "x"})] * 2, "one frame"),
    "deep": ([b"\x81\xa7command" + b"\x91" * 1000 + b"\x00"], "command is one of"),
    "too deep": ([b"\x81\xa7command" + b"\x91" * 2000 + b"\x00"], "msgpack map"),
    "a promise of 4 GB": ([b"\xdd\xff\xff\xff\xff"], "msgpack map"),
    "not UTF-8": ([b"\x81\xa7command\xa2\xff\xfe"], "msgpack map"),
    "a list as a key": ([b"\x81\x90\x00"], "msgpack map"),
    "a map as a command": ([msgpack.packb({"command": {}})], "request"),
    "no time": ([msgpack.packb({"command": "mark", "text": "x", "t": float("nan")})], "t"),
}


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    port = free_port()
    by_type = '[[source]]\ndriver = "lsl"\ntype = "Odd"\n'
    settings = f"{by_type}{lsl_source('Absent')}[recording]\nremote_port = {port}"
    with Daemon(tmp_path_factory.mktemp("hostile"), settings) as daemon:
        daemon.port = port
        yield daemon
    assert daemon.process.returncode == 0
    assert "Traceback" not in daemon.log.read_text()


@pytest.mark.parametrize(("frames", "words"), REQUESTS.values(), ids=REQUESTS)
def test_a_bad_request_gets_an_error_and_the_next_is_obeyed(daemon, frames, words):
    with zmq.Context.instance().socket(zmq.REQ) as plain:
        plain.linger, plain.rcvtimeo = 0, 30_000
        plain.connect(daemon.status()["control"])
        plain.send_multipart(frames)
        assert words in msgpack.unpackb(plain.recv())["error"]
        plain.send(msgpack.packb({"command": "mark", "text": "still there"}))
        assert msgpack.unpackb(plain.recv())["ok"]


def test_no_participant_reaches_the_log_and_no_name_makes_a_folder(daemon):
    _stray = outlet("Zelda's glasses", "Gaze", 10)
    labels = (("a\nERROR forged", ""), ("\x1b[2J", ""))
    with (
        playing("Zelda's belt", "Odd", 10, np.zeros((9, 2)), columns=labels),
        daemon.control() as c,
    ):
        daemon.source("failed")
        daemon.status(lambda m: "glasses" in m["sources"][1]["detail"])
        c.start_recording(participant="Zelda", run=1, force=True)
        c.mark("Zelda cries")
        c.stop_recording()
        with pytest.raises(CommandError):
            c.start_recording(participant="Zelda", run=1, force=True)
        daemon.status(lambda m: m["alarms"])
        with socket.create_connection(("127.0.0.1", daemon.port)) as script:
            script.sendall(b"Zelda\nfilename {participant:../../Zelda\x07} {root:/Zelda}\nstart\n")
        path = daemon.status(lambda m: m["recording"] and m["recording"]["bytes"])["recording"]
        folder = daemon.config.parent / "recordings"
        assert path["path"].startswith(f"{folder}/sub-.._.._Zelda_/ses-S001/eeg/")
        assert not any(made.stat().st_mode & stat.S_IRWXO for made in [folder, *folder.rglob("*")])
        for made in folder.rglob("*.xdf"):
            made.unlink()
        wait_for(lambda: "moved or deleted" in daemon.log.read_text())
        shown = hsdaemon("status", "-c", daemon.config).stdout
    log = daemon.log.read_text()
    assert "Zelda" not in log
    assert "\nERROR forged" not in log + shown
    assert "\x1b" not in log + shown


def test_a_message_is_one_line_and_the_journal_gets_its_priority():
    try:
        raise ValueError("a\n<0>b")
    except ValueError:
        record = logging.LogRecord("", logging.ERROR, "", 0, "%s", ("ü\n<0>x",), sys.exc_info())
    first, *trace = LineFormatter(for_journal=True).format(record).splitlines()
    assert first == "<3>ü\\n<0>x"
    assert {line[:7] for line in trace} == {"<3>    "}


def test_whoever_holds_the_address_is_named(daemon):
    daemon.status()

    with pytest.raises(SocketError, match=f"process {daemon.process.pid}"):
        Publisher(daemon.address)
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        pytest.raises(SocketError, match=r"in use by '.+' \(process \d+\)"),
    ):
        Publisher(f"tcp://127.0.0.1:{server.getsockname()[1]}")
