"""A real X server, painted through its frame buffer's file."""

import re
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Event, Thread

import numpy as np
import pytest
import pyxdf

from hsdaemon.analysis.analyze import analyze
from hsdaemon.config.file import load_config
from hsdaemon.group.tone import TONES
from hsdrivers.errors import DriverError
from hsdrivers.screen import Screen
from tests.support.daemon import Daemon, hsdaemon, running
from tests.support.rooms import HAPPY, HEIGHT, WIDTH, Room, Seat, Turn, picture_of, sound_of
from tests.support.sound import Pulse, people_in, require

PAGE = Path(__file__).parents[2] / "docs" / "group.md"


class Display:
    def __init__(self, name, server, path):
        self.name, self.server = name, server
        self._pixels = np.memmap(path, np.uint8)[-4 * WIDTH * HEIGHT :].reshape(HEIGHT, WIDTH, 4)

    def show(self, picture):
        self._pixels[..., :3] = picture[..., ::-1]


@pytest.fixture
def display(tmp_path):
    require("Xvfb")
    options = f"-displayfd 1 -screen 0 {WIDTH}x{HEIGHT}x24 -nolisten tcp -noreset -nocursor"
    # Its socket is abstract only, and so is of this network namespace and no other.
    command = ["Xvfb", *options.split(), "-nolisten", "unix", "-fbdir", tmp_path]
    with running(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield Display(f":{int(server.stdout.readline())}", server, tmp_path / "Xvfb_screen0")


def test_a_region_is_captured_in_rgb_and_a_lost_display_is_an_error(display):
    picture = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
    display.show(picture)
    with closing(Screen(region=(100, 50, 321, 200), display=display.name).read(Event())) as read:
        assert next(read).type == "Video"
        first, second = next(read), next(read)
        np.testing.assert_array_equal(first.values[0], picture[50:250, 100:421])
        assert second.stamps[0] > first.stamps[0]
        display.server.terminate()
        display.server.wait()
        with pytest.raises(DriverError, match="cannot be captured"):
            next(read)
    with pytest.raises(DriverError, match="cannot be captured"):
        next(Screen(display=display.name).read(Event()))


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"region": (1000, 0, 400, 400)}, "1280 by 720"), ({"monitor": 2}, "no monitor 2, only 1")],
)
def test_a_place_that_the_screen_lacks_is_named(display, settings, message):
    with pytest.raises(DriverError, match=message):
        next(Screen(display=display.name, **settings).read(Event()))


def test_mistakes_in_the_set_up(monkeypatch):
    for settings in ({"region": (0, 0, 0, 100)}, {"monitor": -1}, {"rate_hz": float("nan")}):
        with pytest.raises(ValueError, match=f"{next(iter(settings))} should be"):
            Screen(**settings)
    monkeypatch.delenv("DISPLAY", raising=False)
    for session, message in (("tty", 'display = ":0"'), ("wayland", "Wayland")):
        monkeypatch.setenv("XDG_SESSION_TYPE", session)
        with pytest.raises(DriverError, match=message):
            next(Screen().read(Event()))


@contextmanager
def talking(display, pulse, room, seat):
    """Have one tile say its clip over and over, while the others keep still."""
    sound, stop = sound_of(room.seats[seat].clip_at(0)), Event()
    length_s = len(sound) / 16_000
    frames = [picture_of(room, 0, [Turn(seat, -t, 99)]) for t in np.arange(0, length_s, 0.1)]

    def paint(began=time.monotonic()):  # noqa: B008
        while not stop.wait(0.05):
            at_s = (time.monotonic() - began) % (length_s + 1)
            display.show(frames[min(int(at_s * 10), len(frames) - 1)])

    (painter := Thread(target=paint)).start()
    try:
        with pulse.playing(np.tile(np.pad(sound, (0, 16_000)), 30)):
            yield
    finally:
        stop.set()
        painter.join()


def test_the_page_s_call_gives_a_tone_and_its_speaker(
    models, display, tmp_path_factory, monkeypatch
):
    folder = tmp_path_factory.mktemp("call")
    pulse, room = Pulse(folder), Room([Seat(((0, clip),)) for clip in HAPPY[:2]], 0)
    for name, value in (pulse.environment | {"DISPLAY": display.name}).items():
        monkeypatch.setenv(name, value)
    [settings] = [
        s for s in re.findall(r"```toml\n(.*?)```", PAGE.read_text(), re.S) if "screen" in s
    ]
    display.show(picture_of(room, 0))
    with pulse.plugged(), Daemon(folder, settings + "[recording]\nautostart = true\n") as daemon:
        with daemon.listen("group/") as group:
            tone = group.first(lambda m: m["tone"], 90)
        assert (tone["tone"], tone["people"], tone["faces_only"]) == ("positive", 2, True)
        with daemon.listen("event/") as events, talking(display, pulse, room, 1):
            spoken = events.first(lambda m: m["kind"] == "speech" and m["person"] != "room", 60)
        assert spoken["person"] == "p2"
        with daemon.listen("group/") as group:
            assert group.first()["basis"] == "face+voice"
    (recording,) = (folder / "recordings").rglob("*.xdf")
    verified = hsdaemon("verify", recording)
    assert verified.returncode == 0, verified.stdout + verified.stderr
    [tones] = pyxdf.load_xdf(recording, select_streams=[{"name": "group.tone"}])[0]
    assert TONES[int(tones["time_series"][0, 0])] == "positive"
    assert not analyze(recording, folder, load_config(daemon.config), with_report=False).error
    assert people_in(folder)["p2"]["speaking_s"] > 0
