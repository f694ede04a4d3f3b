"""How fast ``analyze`` gets through a composed six-person 720p meeting, and in how much memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import av

from benchmarks.common import table
from tests.support.daemon import COMMAND
from tests.support.rooms import tone_rooms, write_room
from tests.support.video import all_models

ROOM = next(room for room in tone_rooms() if len(room.seats) == 6 and room.sound == "listening")
REPEATS = (4, 16)


def write(folder):
    """Encode the room once at 30 frames a second, and repeat its packets."""
    once = write_room(folder / "once.mp4", ROOM, rate_hz=30, preset="veryfast")
    for repeats in REPEATS:
        with av.open(once) as source, av.open(folder / f"{repeats}.mp4", "w") as target:
            copies = [target.add_stream_from_template(stream) for stream in source.streams]
            for repeat in range(repeats):
                with av.open(once) as again:
                    for packet in again.demux():
                        is_kept = packet.pts is not None and packet.pts >= 0
                        if is_kept and packet.pts * packet.time_base < ROOM.length_s:
                            shift = round(repeat * ROOM.length_s / packet.time_base)
                            packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                            packet.stream = copies[packet.stream.index]
                            target.mux(packet)


def measure(folder, repeats):
    """Time the whole command, with its start and its report."""
    command, began = (
        [*COMMAND, "analyze", folder / f"{repeats}.mp4", "--out", folder],
        time.monotonic(),
    )
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(process.stderr.read().decode())
    wall_s, length_s = time.monotonic() - began, repeats * ROOM.length_s
    people = json.loads((folder / str(repeats) / "summary.json").read_text())["group"]["people"]
    return (
        f"{length_s} s, {people} people",
        f"{wall_s:.1f} s",
        f"{length_s / wall_s:.1f}",
        f"{usage.ru_utime + usage.ru_stime:.1f} s",
        f"{usage.ru_maxrss * 1024 / 1e6:.0f} MB",
    )


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["HSDAEMON_MODELS"] = str(all_models(folder / "models"))
        # A child inherits its parent's peak memory, so the files are written by another process.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(write, folder).result()
        columns = "Meeting", "Takes", "Times as fast as it plays (goal 2)", "CPU", "Peak memory"
        table(columns, (measure(folder, repeats) for repeats in REPEATS))


if __name__ == "__main__":
    main()
