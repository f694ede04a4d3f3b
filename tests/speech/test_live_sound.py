import os
from contextlib import closing
from dataclasses import dataclass
from threading import Event

import numpy as np
import pytest

from hsdaemon.affect import EMOTIONS
from hsdaemon.channels.voice import Voice
from hsdaemon.perceivers.hearing import Wiring
from hsdaemon.perceivers.voice import VoicePerceiver
from hsdaemon.service.workers import Job, Perceiving
from hsdrivers.driver import Driver
from hsdrivers.errors import DriverError
from hsdrivers.microphone import Microphone
from hsdrivers.stream import Chunk, Column, Stream
from tests.support.daemon import Daemon, hsdaemon, lsl_source
from tests.support.outlets import playing
from tests.support.sound import RATE_HZ, Analysed, Pulse, silence, spoken

pytestmark = pytest.mark.usefixtures("models")

SOUND = Stream("mic", "Audio", RATE_HZ, (Column(),), "float32")
WIRING = Wiring("mic", "p1", (0,), RATE_HZ)


def chunks(sound, length):
    stamps = np.arange(len(sound)) / RATE_HZ
    for start in range(0, len(sound), length):
        yield Chunk(SOUND.key, stamps[start:][:length], sound[start:][:length, None])


@pytest.fixture
def pulse(tmp_path_factory, monkeypatch):
    server = Pulse(tmp_path_factory.mktemp("pa"), channels=2)
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    return server


def test_the_cut_into_chunks_changes_nothing():
    def rows(length):
        perceiver = VoicePerceiver(WIRING)
        made = [item for chunk in chunks(spoken(), length) for item in perceiver.perceive(chunk)]
        return np.array([[*c.stamps, *c.values[0]] for c in [*made[1:], *perceiver.finish()]])

    np.testing.assert_allclose(rows(73), rows(50_000), atol=1e-9)


def test_a_stalled_model_loses_sound_but_never_holds_up_capture():
    captured = Event()

    @dataclass(frozen=True)
    class Hasty(Driver):
        title = "mic"

        def read(self, stop):
            yield SOUND
            for chunk in chunks(np.zeros(20 * RATE_HZ, np.float32), RATE_HZ // 2):
                yield chunk
                assert stalled.wait(30)
            captured.set()
            stop.wait()

    class Stalling(VoicePerceiver):
        def perceive(self, media):
            stalled.set()
            assert captured.wait(30)
            return super().perceive(media)

    stalled, raw, lost = Event(), 0, 0
    with closing(Perceiving(Hasty(), lambda _: [Job(Stalling(WIRING), 3)]).read(Event())) as items:
        while not lost:
            if isinstance(item := next(items), Chunk) and item.stream == SOUND.key:
                raw += len(item.stamps)
            elif isinstance(item, Chunk):
                lost = item.values[0, Voice.columns.index("lost")]
    assert (raw, lost) == (20 * RATE_HZ, 16.5 * RATE_HZ)


def test_a_tone_comes_through_at_its_pitch_and_level(pulse):
    tone = 0.25 * np.sin(2 * np.pi * 440 * np.arange(60 * RATE_HZ) / RATE_HZ)
    microphone = Microphone("PULS", rate_hz=22_050)
    with pulse.plugged(), pulse.playing(tone), closing(microphone.read(Event())) as items:
        assert next(items).rate_hz == 22_050
        block = next(chunk for chunk in items if abs(chunk.values[:50]).max() > 0.2).values[:, 0]
    assert np.argmax(abs(np.fft.rfft(block, 22_050))) == pytest.approx(440, abs=3)
    assert abs(block).max() == pytest.approx(0.25, abs=0.02)


def test_a_wrong_name_lists_the_inputs(pulse):
    with pulse.plugged(), pytest.raises(DriverError, match=r"'Yeti'.*'pulse'.*group audio"):
        next(Microphone("Yeti").read(Event()))


def test_two_people_share_an_interface_that_is_unplugged_and_returns(pulse, tmp_path):
    sources = "".join(
        f'[[source]]\ndriver = "microphone"\ndevice = "pulse"\nperson = "{person}"\n'
        f'signals = [{{ kind = "audio", column = {column} }}]\n'
        for column, person in enumerate(("quiet", "talker"))
    )
    speech = np.tile(spoken(), 20)
    with Daemon(tmp_path, sources) as daemon, daemon.listen("emotion/") as listener:
        for _ in range(2):
            with pulse.plugged(), pulse.playing(np.column_stack((0 * speech, speech))):
                messages = listener.until(lambda message: message["emotion"], 90)
            assert (messages[-1]["person"], messages[-1]["state"]) == ("talker", "ok")
            assert set(messages[-1]["emotions"]) == set(EMOTIONS)
            assert daemon.source("failed", 1)["detail"]
            listener.first(lambda m: m["person"] == "talker" and m["state"] == "no_signal")


def test_sound_over_lsl_is_heard_when_declared(tmp_path):
    source = lsl_source("Room", more='signals = [{ kind = "audio" }]')
    counts = (spoken() * 32767).astype(np.int16)
    with (
        playing("Room", "Sound", RATE_HZ, counts, format="int16"),
        Daemon(tmp_path, source) as daemon,
        daemon.listen("emotion/p1/") as listener,
    ):
        assert listener.first(lambda message: message["emotion"], 90)["channels"]["voice"]["weight"]


def test_a_recording_replays_without_sound_or_words(tmp_path):
    source = lsl_source("Room", more='signals = [{ kind = "audio" }]')
    settings = f"{source}[speech]\nwords = true\n[recording]\nautostart = true"
    speech = np.append(spoken("Thank you, I love this wonderful present."), silence(1.5))
    with (
        playing("Room", "Sound", RATE_HZ, speech),
        Daemon(tmp_path, settings) as daemon,
        daemon.listen("emotion/p1/") as listener,
    ):
        listener.first(lambda message: message["channels"].get("words", {}).get("weight"), 120)
    [path] = tmp_path.rglob("*.xdf")
    assert b"wonderful" not in path.read_bytes() + daemon.log.read_bytes()
    assert b"<type>Audio" not in path.read_bytes()
    verified = hsdaemon("verify", path, env=os.environ | {"HSDAEMON_MODELS": str(tmp_path)})
    assert verified.returncode == 0, verified.stdout + verified.stderr
    assert "estimates confirmed" in verified.stdout
    assert Analysed(path, tmp_path / "out").summary["emotion"] in EMOTIONS
