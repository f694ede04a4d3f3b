"""Speech to test with, sound files, and a PulseAudio server that stands in for a microphone."""

import io
import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from functools import cache

import av
import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

from hsdaemon.analysis.analyze import analyze
from hsdaemon.config.file import Config
from hsdaemon.perceivers.catalogue import TRANSCRIBER, VOICE, WORDS
from tests.support.daemon import running
from tests.support.data import CACHE

RATE_HZ = 16_000
MODELS = CACHE / "models"
SENTENCE = "The meeting starts at nine, and the report is on the table by the window."


def use_test_models():
    os.environ.setdefault("HSDAEMON_MODELS", str(MODELS))


@pytest.fixture
def models(monkeypatch):
    monkeypatch.setenv("HSDAEMON_MODELS", str(MODELS))
    if not all(model.is_fetched for model in (VOICE, TRANSCRIBER, WORDS)):
        pytest.skip("the speech models are absent; .ci/fetch/models.sh fetches them")


def require(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


@cache
def spoken(text=SENTENCE, voice="en-us", pitch=50, words_per_min=160):
    require("espeak-ng")
    options = ["-v", voice, "-p", str(pitch), "-s", str(words_per_min)]
    wave = subprocess.run(["espeak-ng", *options, "--stdout", text], capture_output=True).stdout
    sound, rate_hz = soundfile.read(io.BytesIO(wave), dtype="float32")
    return soxr.resample(sound, rate_hz, RATE_HZ) / 2


def silence(seconds):
    return np.zeros(round(seconds * RATE_HZ), np.float32)


def write_sound(path, sound, codec="pcm_f32le", rate_hz=RATE_HZ):
    """Encode sound at ``RATE_HZ``, of shape (samples,) or (samples, 2), with FFmpeg."""
    planes = np.atleast_2d(soxr.resample(sound, RATE_HZ, rate_hz).T).astype(np.float32, order="C")
    layout = "mono" if len(planes) == 1 else "stereo"
    with av.open(path, "w") as file:
        stream = file.add_stream(codec, rate_hz, layout=layout)
        stream.cctx.bit_rate = 64_000
        for start in range(0, planes.shape[1], 1024):
            frame = av.AudioFrame.from_ndarray(planes[:, start:][:, :1024].copy(), "fltp", layout)
            frame.rate, frame.pts = rate_hz, start
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return path


def people_in(folder):
    return json.loads((folder / "summary.json").read_text())["people"]


class Analysed:
    """What ``analyze`` makes of a file."""

    def __init__(self, path, folder, **settings):
        outcome = analyze(path, folder, Config.model_validate(settings), with_report=False)
        assert outcome.error is None, outcome.error
        self.folder, self.notes = folder, outcome.notes
        self.people = people_in(folder)
        self.summary = next(iter(self.people.values()))

    def table(self, name):
        return pd.read_csv(self.folder / f"{name}.csv")


class Pulse:
    """What is played into its null sink comes out of the input named ``pulse``."""

    def __init__(self, folder, channels=1):
        require("pulseaudio")
        self.folder, self.channels, self.socket = folder, channels, folder / "pulse.sock"
        self.environment = {"PULSE_SERVER": f"unix:{self.socket}", "PULSE_SOURCE": "mic.monitor"}

    @contextmanager
    def plugged(self):
        self.socket.unlink(missing_ok=True)
        command = [
            *("pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no"),
            *("--disable-shm=yes", "--realtime=no", "--high-priority=no"),
            *("-L", f"module-native-protocol-unix auth-anonymous=1 socket={self.socket}"),
            *(
                "-L",
                f"module-null-sink sink_name=mic rate=48000 channels={self.channels} norewinds=1",
            ),
        ]
        home = {"HOME": str(self.folder), "XDG_RUNTIME_DIR": str(self.folder)}
        with running(command, env=os.environ | home, stderr=subprocess.DEVNULL) as server:
            while not self.socket.exists() and server.poll() is None:
                time.sleep(0.05)
            yield

    def playing(self, sound):
        soundfile.write(path := self.folder / "played.wav", sound, RATE_HZ)
        return running(["paplay", "-d", "mic", path], env=os.environ | self.environment)
