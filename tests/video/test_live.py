from threading import Event

import numpy as np
import pytest

from hsdaemon.config.file import Config
from hsdaemon.service.replay import run_replay
from tests.support.daemon import Daemon, hsdaemon
from tests.support.video import MjpegCamera, calm_head, scene, smiling_head, write_video


def test_a_camera_reaches_a_subscriber_and_seats_outlast_an_unplug(models, tmp_path):
    first, newcomer = (smiling_head(), 500), (calm_head(), 100)
    with MjpegCamera([scene(first)]) as camera:
        source = f'[[source]]\ndriver = "camera"\ndevice = "{camera.address}"\n'
        with Daemon(tmp_path, source + "[recording]\nautostart = true\n") as daemon:
            with daemon.listen("emotion/p1/") as p1:
                estimate = p1.first(lambda m: m["emotion"] and "posture" in m["channels"])
                assert estimate["emotion"] == "happiness"
                camera.unplugged.set()
                daemon.source("failed")
                p1.first(lambda m: m["state"] == "no_signal")
            camera.show([scene(first, newcomer)])
            camera.unplugged.clear()
            for person, emotion in (("p2", "neutral"), ("p1", "happiness")):
                with daemon.listen(f"emotion/{person}/") as listener:
                    assert listener.first(lambda m: m["emotion"])["emotion"] == emotion
    assert daemon.process.returncode == 0
    (recording,) = (path for path in (tmp_path / "recordings").rglob("*") if path.is_file())
    assert recording.suffix == ".xdf"  # No picture is kept, and none is needed to verify it.
    verified = hsdaemon("verify", recording)
    assert verified.returncode == 0, verified.stdout + verified.stderr


def test_a_video_is_replayed(models, tmp_path):
    path = write_video(tmp_path / "a.mp4", [scene((smiling_head(), 300))] * 20, np.arange(20) / 2)
    with Daemon(tmp_path, "", "--replay", path) as daemon, daemon.listen("emotion/p1/") as p1:
        assert p1.first(lambda m: m["emotion"])["emotion"] == "happiness"
    (stop := Event()).set()
    with pytest.raises(SystemExit, match="0"):  # Even while the file is still being watched.
        run_replay(path, Config(), stop)
