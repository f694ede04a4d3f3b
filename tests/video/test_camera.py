import time
from contextlib import closing
from threading import Event

import numpy as np
import pytest

from hsdaemon.config.file import load_config
from hsdaemon.errors import ConfigError
from hsdrivers.camera import Camera
from hsdrivers.errors import DriverError
from tests.support.video import MjpegCamera

NUMBERED = [np.full((48, 64, 3), (number, 0, 255), np.uint8) for number in range(0, 250)]


def test_a_slow_reader_gets_the_newest_frame_in_rgb_with_its_time():
    with MjpegCamera(NUMBERED) as camera, closing(Camera(camera.address).read(Event())) as frames:
        assert next(frames).holds_media
        next(frames)
        time.sleep(1.5)
        before = time.monotonic()
        chunk = next(frames)
        red, _, blue = chunk.values[0, 0, 0].tolist()
        assert chunk.values.shape == (1, 48, 64, 3)
        assert blue > 250
        assert abs(red - len(camera.sent) % 250) < 20  # A queue would be 45 behind.
        assert chunk.stamps[0] == pytest.approx(before, abs=0.7)


@pytest.mark.parametrize("fault", ["stalled", "unplugged"])
def test_a_lost_camera_is_reported_and_can_be_opened_again(fault):
    with MjpegCamera(NUMBERED) as camera:
        driver = Camera(camera.address)
        frames = driver.read(Event())
        next(frames)
        getattr(camera, fault).set()
        with pytest.raises(DriverError, match="sends no pictures"):
            list(frames)
        getattr(camera, fault).clear()
        with closing(driver.read(Event())) as frames:
            assert next(frames).type == "Video"


def test_a_password_is_never_shown():
    with MjpegCamera(NUMBERED) as camera:
        camera.unplugged.set()
        driver = Camera(camera.address.replace("//", "//ann:se@cret@") + "?token=secret")
        with pytest.raises(DriverError, match="gives no video") as raised:
            next(driver.read(Event()))
    assert driver.title == f"camera {camera.address}"
    assert "cret" not in str(raised.value)


def test_a_missing_device_and_a_file_are_named(tmp_path):
    with pytest.raises(DriverError, match=r"there is no .*gone"):
        next(Camera(str(tmp_path / "gone")).read(Event()))
    (tmp_path / "clip.mp4").touch()
    with pytest.raises(DriverError, match="--replay"):
        next(Camera(str(tmp_path / "clip.mp4")).read(Event()))


@pytest.mark.parametrize(
    ("line", "message"), [("device = -1", "an index"), ("width = 640", "both width and height")]
)
def test_mistaken_settings_are_refused(tmp_path, line, message):
    (path := tmp_path / "c.toml").write_text(f'[[source]]\ndriver = "camera"\n{line}\n')
    with pytest.raises(ConfigError, match=message):
        load_config(path)
