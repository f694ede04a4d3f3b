"""What the shipped unit is put through, by the tests and by the benchmark."""

import subprocess
import sys
import time
from typing import NamedTuple

import numpy as np

from tests.support.daemon import lsl_source
from tests.support.far_sender import RATE_HZ
from tests.support.systemd import PROJECT

UNITS = sorted((PROJECT / "systemd").rglob("*.service"))
AHEAD_S = 5000
FAR_SOURCES = lsl_source("Far", more="signals = []") + lsl_source("Far marks", "room")
NETWORK = """set -e
ip netns add far
ip netns add switch
ip -n switch link add name bridge type bridge
ip link add name wire type veth peer name near netns switch
ip -n far link add name wire type veth peer name far netns switch
for port in near far; do ip -n switch link set dev $port master bridge up; done
ip -n switch link set dev bridge up
ip address add 10.9.0.1/24 dev wire
ip link set dev wire up
ip route add default dev wire
ip -n far address add 10.9.0.2/24 dev wire
ip -n far link set dev wire up
ip -n far link set dev lo up
ip -n far route add default dev wire
"""


def exposure(unit):
    """Give the score of ``systemd-analyze security``."""
    command = ["systemd-analyze", "security", "--offline=true", unit]
    last = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return float(last[-1].partition(": ")[2].split()[0])


def outage(rig, signal):
    """Signal the daemon. Give the seconds until the next one records, and its status."""
    run, began = rig.status()["run"], time.monotonic()
    rig.run("systemctl", "kill", "--kill-who=main", f"--signal={signal}", "hsdaemon")
    status = rig.status(lambda m: m["run"] != run and m["recording"] and m["recording"]["bytes"])
    return time.monotonic() - began, status


def stop(rig):
    """Give the seconds that ``systemctl stop`` takes."""
    began = time.monotonic()
    rig.run("systemctl", "stop", "hsdaemon")
    return time.monotonic() - began


def are_streaming(status):
    return all(source["state"] == "streaming" for source in status["sources"])


def join_far_machine(rig):
    """Join another network namespace through a switch. Give the words that run a command there."""
    rig.run("sh", "-c", NETWORK)
    return "ip", "netns", "exec", "far"


def start_far_sender(rig):
    elsewhere = (*join_far_machine(rig), "unshare", "-f", "-T", "--monotonic", AHEAD_S)
    rig.start(*elsewhere, sys.executable, "-m", "tests.support.far_sender", AHEAD_S)


class Partition(NamedTuple):
    was_noticed: bool
    recovery_s: float
    live_marker_errors_s: np.ndarray
    sample_errors_s: np.ndarray
    marker_errors_s: np.ndarray
    lost_s: float


def partition(rig, span_s):
    """Record through a time in which the switch silently drops everything."""
    port = ("ip", "-n", "switch", "link", "set", "dev", "far")
    rig.status(are_streaming)
    path = rig.hsdaemon("record", "start")
    with rig.listen("event/") as events:
        heard = [events.first() for _ in range(4)]
        rig.run(*port, "nomaster")
        time.sleep(span_s)
        was_noticed = not are_streaming(rig.status())
        rig.run(*port, "master", "bridge")
        healed = time.monotonic()
        heard += events.until(lambda event: float(event["value"]) > healed, 90)
        rig.status(are_streaming)
        recovery_s = time.monotonic() - healed
        heard += events.until(lambda event: float(event["value"]) > healed + recovery_s + 2)
    rig.hsdaemon("record", "stop")
    streams = rig.load(path)
    samples, markers = (
        np.array(streams[n]["time_series"], float)[:, 0] for n in ("Far", "Far marks")
    )
    assert samples[-1] > healed + recovery_s
    return Partition(
        was_noticed,
        recovery_s,
        np.array([event["t"] - float(event["value"]) for event in heard]),
        streams["Far"]["time_stamps"] - samples,
        streams["Far marks"]["time_stamps"] - markers,
        round(np.ptp(samples) * RATE_HZ + 1 - len(samples)) / RATE_HZ,
    )
