"""The configuration and the commands of docs/person.md, with the real daemon."""

import re
import shlex
from pathlib import Path

from hsdaemon.client import Subscriber
from tests.support.daemon import Daemon, hsdaemon

PAGE = (Path(__file__).parents[2] / "docs" / "person.md").read_text()
SETTINGS = '[[source]]\ndriver = "simulated"\n' + re.findall("```toml\n(.*?)```", PAGE, re.S)[0]
COMMANDS = {
    words[0]: words
    for line in re.findall("^hsdaemon (.*)", PAGE, re.M)
    if (words := shlex.split(line, comments=True))
}


def run(daemon, command, *more):
    done = hsdaemon(*COMMANDS[command], *more, "-c", daemon.config)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_visit_and_the_next(tmp_path):
    with Daemon(tmp_path, SETTINGS) as daemon:
        daemon.source("streaming")
        run(daemon, "participant")
        with daemon.listen("emotion/") as estimates:
            estimates.first(lambda m: m["channels"]["ecg"]["arousal"] is not None)
        assert "p1: the baseline is held for ecg, eda" in run(daemon, "calibrate", "--duration", 6)
        with daemon.control() as control, Subscriber(daemon.address) as estimates:
            path = control.start_recording().path
            before = estimates.latest(timeout_s=10)
            reply = control.label(arousal=-0.9)
            after = next(estimate for estimate in estimates if estimate.t > reply.t)
            assert reply.learned
            assert after.arousal < before.arousal - 0.3
            assert run(daemon, "label") == "p1: noted and learned\n"
            assert "ignore: rsp" in run(daemon, "prefer")
            control.stop_recording()
    assert hsdaemon("verify", path).returncode == 0

    with Daemon(tmp_path, SETTINGS) as daemon:
        daemon.source("streaming")
        with daemon.control() as control, Subscriber(daemon.address) as estimates:
            control.seat("sub-07")
            back = next(estimate for estimate in estimates if estimate.participant)
            assert (back.calibration["state"], "arousal" in back.mood) == ("held", True)
            assert control.prefer().preferences["ignore"] == ["rsp"]
            control.seat("sub-08")
        assert run(daemon, "forget") == "erased the profile of sub-07\n"
    without_a_daemon = hsdaemon("forget", "sub-08", "-c", daemon.config)
    assert without_a_daemon.stdout == "erased the profile of sub-08\n"
    assert not list((tmp_path / "profiles").iterdir())
