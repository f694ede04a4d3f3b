"""What video costs: CPU for one face and for nine, and latency live."""

import os
import tempfile
import time
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks import rig
from benchmarks.common import report
from hsdaemon.analysis.analyze import analyze
from hsdaemon.config.file import Config
from tests.support.daemon import Daemon
from tests.support.files import table
from tests.support.video import MODELS, MjpegCamera, clip, write_video

LENGTH_S = 30
PLACES, STEP_PX = 8, 6
"""The live picture slides, so that the face's place tells which frame an estimate is of."""


def to_and_fro(frames):
    return list(islice(cycle(frames + frames[::-1]), 30 * LENGTH_S))


def nine_faces():
    signers = ("again", "hungry", "thanks", "yes", "sorry", "book", "milk", "walk", "bird")
    tiles = [
        [cv2.resize(f[:360], (426, 240)) for f in clip(f"upper_body/{s}", 45)] for s in signers
    ]
    return [
        np.vstack([np.hstack(moment[row : row + 3]) for row in (0, 3, 6)])
        for moment in zip(*tiles, strict=False)
    ]


def cost(frames, folder):
    """Time the whole of ``analyze``, from loading the networks and decoding to the tables."""
    path = write_video(folder / "clip.mp4", to_and_fro(frames), np.arange(30 * LENGTH_S) / 30)
    began = time.process_time()
    analyze(path, folder, Config(), with_report=False)
    spent_ms = 1000 * (time.process_time() - began) / LENGTH_S
    rows = [row for row in table(folder / "features.csv") if row["face.readings_hz"]]
    rate_hz = np.median([float(row["face.readings_hz"]) for row in rows])
    return f"{spent_ms:.0f} ms; {len({row['person'] for row in rows})} found, at {rate_hz:.1f} Hz"


@contextmanager
def sliding_face():
    """Give a camera and its table in the configuration."""
    picture = clip("upper_body/again", 1)[0]
    frames = [np.roll(picture, STEP_PX * place, axis=1) for place in range(PLACES)]
    with MjpegCamera(frames) as camera:
        yield camera, f'[[source]]\ndriver = "camera"\ndevice = "{camera.address}"\n'


def frame_delays(folder):
    """Time from a frame's leaving the camera to a subscriber's having the tick that used it."""
    with (
        sliding_face() as (camera, source),
        Daemon(folder, source) as daemon,
        daemon.listen("features/p1/") as listener,
    ):
        listener.first(lambda message: message["features"].get("face.readings_hz"))
        ticks = [(listener.first()["features"]["face.x_px"], time.monotonic()) for _ in range(200)]
    leftmost, delays = min(x for x, _ in ticks), []
    for x, received in ticks:
        sent = np.array(camera.sent[round((x - leftmost) / STEP_PX) :: PLACES])
        delays.append(1e3 * (received - sent[sent < received][-1]))
    return delays


def measure(folder):
    write_video(folder / "first.mp4", clip("upper_body/again", 2), [0, 0.1])
    analyze(folder / "first.mp4", folder, Config(), with_report=False)  # Pays for the imports.
    report(
        "CPU per second of 30 fps video",
        [
            ("one face, 640 by 480", cost(clip("upper_body/again"), folder), "140 ms"),
            ("nine faces, 1278 by 720", cost(nine_faces(), folder), "1000 ms"),
        ],
    )
    report(
        "Live: median, 99th percentile",
        [("frame to estimate", rig.spread(frame_delays(folder)), "100 ms")],
    )


def main():
    os.environ["HSDAEMON_MODELS"] = str(MODELS)
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch))


if __name__ == "__main__":
    main()
