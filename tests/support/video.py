"""Clips, scenes composed from them, and a camera that serves MJPEG on loopback."""

import subprocess
import time
from fractions import Fraction
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import av
import cv2
import numpy as np
import pandas as pd
import pytest

from hsdaemon.channels.perceived import person_of
from hsdaemon.config.file import Config
from hsdaemon.perceivers.video.watcher import Watcher
from hsdrivers.stream import Chunk, Stream
from tests.support.data import CACHE, DATA

MODELS = DATA.parent / "models"
REFEREE = CACHE / "mediapipe" / "bin" / "python"


def use_models(monkeypatch):
    if not (MODELS.is_dir() and DATA.is_dir()):
        pytest.skip("MediaPipe's models and the clips are absent; they lie beside HSDAEMON_DATA")
    monkeypatch.setenv("HSDAEMON_MODELS", str(MODELS))


def all_models(folder):
    """Make one folder of MediaPipe's models and those that were fetched for sound."""
    folder.mkdir()
    for path in {p.name: p for p in (*(CACHE / "models").glob("*"), *MODELS.iterdir())}.values():
        (folder / path.name).symlink_to(path)
    return folder


@cache
def clip(name, most=None):
    """Give a public clip's frames in RGB."""
    with av.open(DATA / "video" / f"{name}.mp4") as container:
        return [f.to_ndarray(format="rgb24") for f in islice(container.decode(video=0), most)]


def smiling_head():
    return clip("head_pose/male", 31)[30][20:170, 190:310]


def calm_head():
    return cv2.resize(clip("upper_body/again", 1)[0][45:185, 265:377], (120, 150))


def scene(*heads, size=(800, 300)):
    """Paste each (head, left edge), later ones in front, on a grey wall."""
    wall = np.full((size[1], size[0] + 800, 3), 150, np.uint8)
    for head, left in heads:
        left = 400 + round(left)
        wall[60 : 60 + head.shape[0], left : left + head.shape[1]] = head
    return wall[:, 400:-400].copy()


def watch(frames, rate_hz=10, *, posture=False, source=None):
    """Give the perceiver's rows as a table for each person and kind."""
    config = Config.model_validate(
        {
            "video": {"posture": posture},
            "source": [{"driver": "camera", **source}] if source else [],
        }
    )
    watcher, streams, rows = Watcher("test", config, next(iter(config.source), None)), {}, {}
    for number, frame in enumerate(frames):
        for item in watcher.perceive(Chunk("", np.array([number / rate_hz]), frame[None])):
            if isinstance(item, Stream):
                streams[item.key] = item
            else:
                rows.setdefault(item.stream, []).append([*item.stamps, *item.values[0]])
    return {
        (person_of(stream), stream.type.lower()): pd.DataFrame(
            rows[key], columns=["t", *(column.label for column in stream.columns)]
        ).set_index("t")
        for key, stream in streams.items()
    }


def blendshape_errors(frames):
    """Give the absolute differences from the mediapipe package, shape (frames, 52)."""
    ours = watch(frames)["p1", "face"].filter(like="_score").to_numpy()
    with TemporaryDirectory() as folder:
        files = Path(folder, "frames.npy"), Path(folder, "scores.npy")
        np.save(files[0], frames)
        script = Path(__file__).with_name("mediapipe_referee.py")
        # The package reports its use to Google, so it gets no network. -P keeps our names out.
        command = ["unshare", "-rn", REFEREE, "-P", script, MODELS / "face_landmarker.task", *files]
        subprocess.run(command, check=True, capture_output=True)
        return abs(ours - np.load(files[1]))


def write_video(path, frames, times, *, rotation=0, codec="libx264", options=None):
    with av.open(path, "w", options=options or {}) as container:
        stream = container.add_stream(codec, 30, {"preset": "veryfast"} if "x264" in codec else {})
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        stream.cctx.time_base = Fraction(1, 3000)
        if rotation:
            stream.set_display_rotation(rotation)
        for picture, t in zip(frames, times, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts, frame.time_base = round(t * 3000), Fraction(1, 3000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


class MjpegCamera:
    """Serves frames in a loop at 30 a second. ``sent`` has the time that each left."""

    def __init__(self, frames):
        self.show(frames)
        self.sent = []
        self.stalled, self.unplugged = Event(), Event()
        camera = self

        class Handler(BaseHTTPRequestHandler):
            disable_nagle_algorithm = True

            def do_GET(self):
                if camera.unplugged.is_set():
                    return self.send_error(503)
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=f")
                self.end_headers()
                return camera._serve(self.wfile)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self._server.server_port}/video"

    def show(self, frames):
        self._jpegs = [cv2.imencode(".jpg", frame[..., ::-1])[1].tobytes() for frame in frames]

    def _serve(self, output):
        began = time.monotonic()
        for number in count():
            time.sleep(max(began + number / 30 - time.monotonic(), 0))
            if self.unplugged.is_set():
                return
            if self.stalled.is_set():
                continue
            jpegs = self._jpegs
            jpeg = jpegs[len(self.sent) % len(jpegs)]
            head = b"--f\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
            self.sent.append(time.monotonic())
            try:
                output.write(head + jpeg + b"\r\n")
            except OSError:
                return

    def __enter__(self):
        Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.unplugged.set()
        self._server.shutdown()
        self._server.server_close()
