"""One person with biosignals, a camera, a microphone and a recording, all at once."""

import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from benchmarks import rig
from benchmarks.common import report
from tests.support import sound, video
from tests.support.data import DATA


def main():
    paths = sorted((DATA / "speech/librispeech_neutral").glob("*.ogg"))[:36]
    speech = np.concatenate([soundfile.read(path)[0] for path in paths])
    frames = video.clip("upper_body/again")
    with tempfile.TemporaryDirectory() as name, video.MjpegCamera(frames + frames[::-1]) as camera:
        folder = Path(name)
        for models in (sound.MODELS, video.MODELS):
            shutil.copytree(models, folder / "models", dirs_exist_ok=True)
        pulse = sound.Pulse(folder)
        os.environ.update(pulse.environment, HSDAEMON_MODELS=str(folder / "models"))
        settings = (
            f'[[source]]\ndriver = "camera"\ndevice = "{camera.address}"\nperson = "p1"\n'
            '[[source]]\ndriver = "microphone"\ndevice = "pulse"\nperson = "p1"\n'
            "[recording]\nautostart = true\n"
        )
        system = partial(rig.daemon, settings)
        with pulse.plugged():
            with pulse.playing(speech):
                rig.measure(system, measured_s=15)  # Warms the caches.
            with pulse.playing(speech):
                figures = rig.measure(system, measured_s=120)
    report(
        "Biosignals, camera, unbroken speech and recording",
        [
            ("share of a core", f"{100 * figures.core_share:.0f} %", "33 %"),
            ("biosignal latency: median, 99th percentile", rig.spread(figures.delays_ms), "5 ms"),
            ("ticks answered", f"{len(figures.delays_ms)} of {figures.ticks}", ""),
            ("memory", f"{figures.memory_mb:.0f} MB", ""),
        ],
    )


if __name__ == "__main__":
    main()
