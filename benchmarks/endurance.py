"""The real daemon for half an hour, while sources, subscribers and the disk misbehave.

It mounts a small disk, so it needs root. An argument gives other minutes.
"""

import itertools
import shutil
import signal
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pylsl

from benchmarks.common import report
from benchmarks.rig import CHUNK, COLUMNS, RATE_HZ, four_signals
from hsdaemon.recording.verify import verify
from tests.support.daemon import COMMAND, Daemon, lsl_source
from tests.support.devices import resources
from tests.support.outlets import outlet, playing, sending
from tests.support.xdf import load

ROUND_S = 60
DISK_MB = 32
HOLE_EVERY, HOLE_CHUNKS = 1000, 25


class Holey:
    """Sends four signals and a count of samples, and leaves out half a second now and then."""

    def __init__(self):
        self.outlet = outlet("Holey", "", RATE_HZ, (*COLUMNS, ("count", "")))
        self.sent = self.left_out = 0

    def play(self, stop):
        self.outlet.wait_for_consumers(60)
        start, values = pylsl.local_clock(), four_signals()
        for number in itertools.count():
            newest, at = start + (number + 1) * CHUNK / RATE_HZ, number * CHUNK % len(values)
            # It never ends in a hole or just after one, where no receiver could tell.
            if stop.wait(max(newest - pylsl.local_clock(), 0)) and 200 < number % HOLE_EVERY < 900:
                return
            time.sleep(max(newest - pylsl.local_clock(), 0))
            if number % HOLE_EVERY >= HOLE_EVERY - HOLE_CHUNKS:
                self.left_out += CHUNK
                continue
            counts = self.sent + np.arange(CHUNK, dtype=np.float32)
            self.outlet.push_chunk(np.column_stack((values[at : at + CHUNK], counts)), newest)
            self.sent += CHUNK


def come_and_go(stop):
    while not stop.is_set():
        with playing("Fickle", "", RATE_HZ, four_signals(), columns=COLUMNS):
            stop.wait(17)
        stop.wait(3)


def misbehave(daemon, control, disk, kept):
    """Make one round's trouble. End its recording on the next one's beginning."""
    began = time.monotonic()
    for _ in range(20):
        with daemon.listen("") as listener:
            listener.first()
    daemon.process.send_signal(signal.SIGHUP)
    control.mark("trouble")
    with suppress(OSError):
        (disk / "filler").write_bytes(bytes(DISK_MB << 20))
    daemon.status(lambda status: "No space left" in " ".join(status["alarms"]))
    time.sleep(15)
    (disk / "filler").unlink()
    daemon.status(lambda status: "No space left" not in " ".join(status["alarms"]))
    closed = max(disk.rglob("*.xdf"), key=lambda path: path.stat().st_mtime)
    control.seat(None, person="p2")
    shutil.move(closed, kept / f"{began:020.3f}.xdf")
    time.sleep(max(began + ROUND_S - time.monotonic(), 0))


def endure(folder, minutes):
    (disk := folder / "disk").mkdir()
    (kept := folder / "kept").mkdir()
    mount = f'mount -t tmpfs -o size={DISK_MB}m none {disk} && exec "$@"'
    settings = lsl_source("Holey") + lsl_source("Fickle", "p2")
    settings += '[recording]\ndirectory = "disk"\nautostart = true'
    holey, held = Holey(), []
    with (
        Daemon(
            folder, settings, command=["unshare", "-m", "sh", "-c", mount, "sh", *COMMAND]
        ) as up,
        up.control() as control,
        up.listen(""),  # A subscriber that never reads.
    ):
        inside = Path(f"/proc/{up.process.pid}/root{disk}")
        with sending(holey.play), sending(come_and_go):
            up.source("streaming")
            for _ in range(minutes):
                misbehave(up, control, inside, kept)
                up.source("streaming", 1)
                held.append(resources(up.process.pid))
        time.sleep(1)
        status = up.status()
        control.stop_recording()
        shutil.move(next(inside.rglob("*.xdf")), kept / "last.xdf")
    return holey, held, status, sorted(kept.iterdir())


def main(minutes=30):
    with tempfile.TemporaryDirectory() as folder:
        holey, held, status, files = endure(Path(folder), minutes)
        counts = np.concatenate([load(path)["Holey"]["time_series"][:, 4] for path in files])
        whole = sum(not verify(path).problems for path in files)
    [stream] = status["sources"][0]["streams"]
    third = max(len(held) // 3, 1)
    middle, late = np.max(held[-2 * third : -third], axis=0), np.max(held[-third:], axis=0)
    in_order = "in order" if np.array_equal(counts, np.arange(len(counts))) else "NOT in order"
    report(
        f"{minutes} minutes of trouble",
        [
            ("most threads: middle third, last third", f"{middle[0]}, {late[0]}", "flat"),
            ("most descriptors", f"{middle[1]}, {late[1]}", "flat"),
            ("most memory", f"{middle[2] / 1e3:.0f} MB, {late[2] / 1e3:.0f} MB", "flat"),
            ("samples received", stream["samples"], holey.sent),
            ("samples recorded", f"{len(counts)}, {in_order}", holey.sent),
            ("samples counted as lost", stream["lost"], holey.left_out),
            ("recordings that `verify` passes", whole, len(files)),
            ("channels that failed", len(status["channel_failures"]), 0),
        ],
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
