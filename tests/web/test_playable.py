"""Videos as cameras, phones and recorders save them, played in Chromium."""

from fractions import Fraction

import av
import numpy as np
import pytest
from selenium.webdriver.support.wait import WebDriverWait

from hsdaemon.errors import RecordingError
from hsdaemon.web.annotate.playable import make_playable
from tests.support.browser import chromium
from tests.support.sound import write_sound


def write(path, codec, sound=None, *, start_s=0, rotation=0, pixels="yuv420p", options=None):
    """Three seconds. The picture turns bright, and a tone begins, after two."""
    with av.open(path, "w", options=options or {}) as container:
        quiet = {"x265-params": "log-level=none:pools=none"} if codec == "libx265" else {}
        video = container.add_stream(codec, 25, quiet, width=96, height=64, pix_fmt=pixels)
        if rotation:
            video.set_display_rotation(rotation)
        audio = sound and container.add_stream(sound, 48_000, layout="stereo")
        for number in range(75):
            frame = av.VideoFrame.from_ndarray(np.full((64, 96, 3), 250 * (number >= 50), np.uint8))
            frame.pts, frame.time_base = number + 25 * start_s, Fraction(1, 25)
            container.mux(video.encode(frame))
            if audio:
                tone = np.sin(np.arange(1920, dtype=np.float32) * np.pi / 24) * (number >= 50) / 2
                frame = av.AudioFrame.from_ndarray(tone[None], "fltp", "mono")
                frame.sample_rate, frame.time_base = 48_000, Fraction(1, 48_000)
                frame.pts = 1920 * number + 48_000 * start_s
                container.mux(audio.encode(frame))
        container.mux(video.encode() + (audio.encode() if audio else []))
    return path


def playable(path, *, as_webm=False):
    return make_playable(path, path.parent, as_webm=as_webm, on_progress=lambda share: None)


@pytest.fixture(scope="module")
def page():
    with chromium() as page:
        yield page


@pytest.mark.parametrize(
    ("name", "codec", "sound", "more", "is_kept"),
    [
        ("zoom.mp4", "libx264", "aac", {}, True),
        ("web.webm", "libvpx-vp9", "libopus", {}, True),
        ("browser.webm", "libvpx", "libopus", {"options": {"live": "1"}}, False),
        ("obs.mkv", "libx264", "aac", {}, False),
        ("turned.mov", "libx264", "pcm_s16le", {"rotation": 90}, False),
        ("phone.mov", "libx265", "aac", {"rotation": 90, "pixels": "yuv420p10le"}, False),
        ("screen.mp4", "libx264", None, {"pixels": "yuv444p"}, False),
        ("camcorder.mts", "libx264", "ac3", {"start_s": 600}, False),
        ("late.mkv", "libx264", "aac", {"start_s": 5}, False),
        ("old.avi", "mpeg4", "mp2", {}, False),
        ("forced.mp4", "libx264", "aac", {}, False),
    ],
)
def test_a_video_plays_upright_and_on_time(tmp_path, page, name, codec, sound, more, is_kept):
    path = write(tmp_path / name, codec, sound, **more)
    shown = playable(path, as_webm=name == "forced.mp4")
    assert (shown.path == path) == is_kept
    assert shown.notes == ["it has no sound"] * (not sound)
    assert shown.length_s == pytest.approx(3, abs=0.2)
    with av.open(shown.path) as container:
        bright = next(f for f in container.decode(video=0) if f.to_ndarray(format="gray").all())
        assert bright.time == pytest.approx(2, abs=0.1)
    with av.open(shown.path) as container:
        for stream in container.streams.audio if sound else ():
            loud = next(f for f in container.decode(stream) if f.to_ndarray().max() > 0.2)
            assert loud.time == pytest.approx(2, abs=0.1)
        assert len(container.streams.audio) == bool(sound)
    (tmp_path / "page.html").write_text(f'<video muted autoplay src="{shown.path.name}"></video>')
    page.get((tmp_path / "page.html").as_uri())
    video = page.find_element("tag name", "video")
    WebDriverWait(page, 60, 0.05).until(lambda _: video.get_property("currentTime") > 0)
    size = [video.get_property(side) for side in ("videoWidth", "videoHeight")]
    assert size == ([64, 96] if "rotation" in more else [96, 64])
    assert video.get_property("duration") == pytest.approx(3, abs=0.2)


def test_what_cannot_be_shown_is_named(tmp_path):
    whole = write(tmp_path / "whole.mp4", "libx264").read_bytes()
    (tmp_path / "cut.mp4").write_bytes(whole[: len(whole) // 2])
    write_sound(tmp_path / "voice.wav", np.zeros(1600, np.float32))
    for name, cause in {"cut.mp4": "damaged", "voice.wav": "no pictures", "no": "No such"}.items():
        with pytest.raises(RecordingError, match=f"cannot show .*{name}: .*{cause}"):
            playable(tmp_path / name)
