"""The serial and Bluetooth drivers: stamps, CPU time and reconnection.

The drivers run in a child process, under the daemon's acquisition, so that the emulators and the
fake BlueZ are not counted. ``python -m benchmarks.devices [stamps] [cpu] [unplugs]``.
"""

import gc
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import report
from hsdaemon.service.acquisition import Acquisition
from hsdrivers.bitalino import Bitalino
from hsdrivers.chords import Chords
from hsdrivers.cyton import Cyton
from hsdrivers.emulators.terminal import FIRMWARES, Emulator
from hsdrivers.heart_rate import HeartRate
from hsdrivers.lines import Lines
from hsdrivers.muse import Muse
from hsdrivers.polar import Polar
from hsdrivers.shimmer3 import Shimmer3
from hsdrivers.stamper import Counter
from hsdrivers.stream import Chunk, Stream
from tests.support.bluez import Bluez, private_bus
from tests.support.devices import made_up_waves, resources
from tests.support.links import stamp_errors
from tests.support.peripherals import H10, Headband, Strap, Verity

HOURS, STARTS = 2, 30
UNPLUGS = 100
CPU_S = 5
WAVES = made_up_waves()


def serve(driver, heard_at, cpu_s, objects):
    gc.freeze()  # As the daemon does.
    with Acquisition([driver]) as acquisition:
        while True:
            if (taken := acquisition.take(1)) and isinstance(taken[1], Chunk):
                heard_at.value = time.monotonic()
                cpu_s.value = time.process_time()
            elif taken and isinstance(taken[1], Stream):
                gc.collect()  # So that what grows from one connection to the next is a leak.
                objects.value = len(gc.get_objects())


@contextmanager
def child(driver):
    context = get_context("spawn")
    heard_at, cpu_s, objects = shared = [context.RawValue("d") for _ in range(3)]
    process = context.Process(target=serve, args=(driver, *shared), daemon=True)
    process.start()

    def next_data():
        """Wait for samples, and give the time and the CPU time used by then."""
        asked = time.monotonic()
        while heard_at.value < asked:
            assert time.monotonic() < asked + 60, f"{driver.title} sends nothing"
            time.sleep(0.01)
        return np.array([heard_at.value, cpu_s.value])

    try:
        yield lambda: (*resources(process.pid), objects.value), next_data
    finally:
        process.kill()
        process.join()


def stamps():
    links = {
        "BITalino": (Counter(1 / 1000, 16), 40),
        "Cyton, Chords": (Counter(1 / 250, 256), 10),
        "Shimmer3": (Counter(1 / 32768, 1 << 24, 256), 5),
        "Muse EEG": (Counter(1 / 256, 12 << 16), 12),
        "Polar ECG": (Counter(1e-9, 1 << 62, round(1e9 / 130)), 73),
    }
    for name, link in links.items():
        first = later = settled_s = 0.0
        for seed, span_s in enumerate([3600] * HOURS + [120] * STARTS):
            ppm = 100 * (-1) ** seed
            times, errors = stamp_errors(*link, span_s, ppm=ppm, jitter_s=0.05, seed=seed)
            first = max(first, abs(errors).max())
            later = max(later, abs(errors[times > 120]).max(initial=0))
            settled_s = max(settled_s, times[abs(errors) > 0.005].max(initial=0))
        result = f"{1e3 * later:.1f} ms; {1e3 * first:.0f} ms, within 5 ms by {settled_s:.0f} s"
        yield f"{name}: worst after 2 min; at the start", result, "5 ms"


def cpu():
    def share(driver):
        with child(driver) as (_, next_data):
            next_data()
            time.sleep(1)
            before = next_data()
            time.sleep(CPU_S)
            wall_s, cpu_s = next_data() - before
        return f"{100 * cpu_s / wall_s:.2f} %"

    with ExitStack() as stack:

        def port(name, *options):
            return stack.enter_context(Emulator(FIRMWARES[name](WAVES, *options))).port

        serial = {
            "BITalino, 6 ports at 1000 Hz": lambda: Bitalino(port=port("bitalino")),
            "Cyton and Daisy": lambda: Cyton(port=port("cyton-daisy")).wired({16: "acc"}),
            "Shimmer3 at 1024 Hz": lambda: Shimmer3(port=port("shimmer3"), rate_hz=1024),
            "Chords, 16 at 500 Hz": lambda: Chords(port=port("chords", "STM32G4-CORE-BOARD")),
            "lines, 5 columns at 500 Hz": lambda: Lines(port=port("lines", 500)),
        }
        for name, make_driver in serial.items():
            yield name, share(make_driver()), "2 %"
            stack.close()
    for name, device, driver, settings in (
        ("heart rate", Strap(), HeartRate, {}),
        ("Polar H10, ECG and 200 Hz acceleration", H10(), Polar, {"acc_rate_hz": 200}),
        ("Verity Sense, all three", Verity(), Polar, {"streams": ("ppg", "acc", "rr")}),
        ("Muse, all three", Headband(), Muse, {}),
    ):
        with private_bus(), Bluez(device):
            yield name, share(driver(address=device.address, **settings)), "2 %"


def cycle(name, driver, plugged_in):
    delays_s, used = [], []
    with child(driver) as (in_use, next_data):
        for number in range(1 + UNPLUGS):
            with plugged_in():
                began = time.monotonic()
                delays_s.append(next_data()[0] - began)
                used.append(in_use())
            time.sleep(3 if number % 25 == 24 else 0.2)
    growth = np.median(used[-10:], axis=0) - np.median(used[5:15], axis=0)
    delays = f"{np.median(delays_s[1:]):.2f} s, {max(delays_s[1:]):.2f} s"
    return [
        (f"{name}: data back, median and worst", delays, "3 s"),
        (f"{name}: growth in threads, descriptors, kB, objects", growth.round().tolist(), "none"),
    ]


def unplugs():
    headband = Headband()

    @contextmanager
    def switched_on():
        bluez.power(headband, True)
        yield
        bluez.power(headband, False)

    def plugged_in():
        return Emulator(FIRMWARES["cyton"](WAVES), link)

    with TemporaryDirectory() as folder, private_bus(), Bluez(headband) as bluez:
        link = Path(folder, "port")
        with ThreadPoolExecutor() as pool:
            serial = pool.submit(cycle, "serial (Cyton)", Cyton(port=str(link)), plugged_in)
            radio = pool.submit(cycle, "BLE (Muse)", Muse(address=headband.address), switched_on)
        return serial.result() + radio.result()


if __name__ == "__main__":
    parts = {
        "stamps": ("Stamps over an hour, 100 ppm off, 50 ms of jitter", stamps),
        "cpu": ("Share of a core", cpu),
        "unplugs": (f"{UNPLUGS} unplugs", unplugs),
    }
    for part in sys.argv[1:] or parts:
        report(parts[part][0], parts[part][1]())
