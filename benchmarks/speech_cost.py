"""What speech costs: CPU through `analyze`, and the latency of biosignals beside it."""

import os
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from benchmarks import latency
from benchmarks.common import report
from tests.support import waves
from tests.support.daemon import Daemon, lsl_source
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

    @contextmanager
    def speaking():
        with (
            pulse.plugged(),
            pulse.playing(speech),
            Daemon(folder, lsl_source("Bench") + MICROPHONE) as daemon,
        ):
            daemon.source("streaming", 1)
            yield daemon.address

    t = waves.clock(60, latency.RATE_HZ)
    signals = latency.simulate(60).values()
    values = np.column_stack([np.interp(t, np.linspace(0, 60, len(v)), v) for v in signals])
    for system in (latency.daemon, speaking):
        delays = latency.measure(system, values.astype(np.float32))
        yield "{:.2f} ms, {:.2f} ms".format(*np.percentile(delays, [50, 99]) * 1e3)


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
