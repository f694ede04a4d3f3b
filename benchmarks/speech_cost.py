"""What speech costs: CPU through `analyze`, and the latency of biosignals beside it."""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from benchmarks import rig
from benchmarks.common import report
from tests.support.data import DATA
from tests.support.sound import RATE_HZ, Analysed, Pulse, silence, use_test_models

MICROPHONE = '[[source]]\ndriver = "microphone"\ndevice = "pulse"\n[speech]\nwords = true\n'


def cpu_ms(folder, sound, **settings):
    """Per second of sound, once the models are loaded."""
    soundfile.write(folder / "first.wav", sound[: 2 * RATE_HZ], RATE_HZ)
    soundfile.write(folder / "all.wav", sound, RATE_HZ)
    Analysed(folder / "first.wav", folder / "out", **settings)
    began = time.process_time()
    Analysed(folder / "all.wav", folder / "out", **settings)
    return f"{(time.process_time() - began) * 1e3 / (len(sound) / RATE_HZ):.1f} ms"


def delays_ms(folder, speech):
    pulse = Pulse(folder)
    os.environ.update(pulse.environment)

    yield rig.spread(rig.measure(rig.daemon).delays_ms)
    with pulse.plugged(), pulse.playing(speech):
        yield rig.spread(rig.measure(partial(rig.daemon, MICROPHONE)).delays_ms)


def main():
    use_test_models()
    paths = sorted((DATA / "speech/librispeech_neutral").glob("*.ogg"))[:24]
    speech = np.concatenate([soundfile.read(path)[0] for path in paths])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        report(
            "CPU per second",
            [
                ("speech, words off", cpu_ms(folder, speech), "20 ms"),
                ("speech, words on", cpu_ms(folder, speech, speech={"words": True}), ""),
                ("silence", cpu_ms(folder, silence(120)), ""),
            ],
        )
        alone, beside = delays_ms(folder, speech)
    report(
        "Biosignal latency: median, 99th percentile",
        [("alone", alone, ""), ("beside voice and words", beside, "no worse")],
    )


if __name__ == "__main__":
    main()
