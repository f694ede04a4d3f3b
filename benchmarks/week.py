"""A simulated week through the engine: the same minute over and over, with a hole every hour."""

import math
import sys

import msgpack
import numpy as np
import psutil

from benchmarks.common import report
from benchmarks.rig import RATE_HZ, four_signals
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Route, Tick
from hsdaemon.signals import Signal
from hsdrivers.stream import Chunk

START_S = 365 * 86400
"""A machine that has been up for a year leaves the fewest digits for the stamps."""
HOLE_AT_MIN, HOLE = 10, slice(1000, 2000)
KINDS = {"p1": ("ecg", "eda", "rsp", "emg"), "p2": ("ecg", "eda")}


def play_hour(engine, hour):
    stamps, values = np.arange(60 * RATE_HZ) / RATE_HZ, four_signals()
    for minute in range(60):
        began = START_S + 3600 * hour + 60 * minute
        kept = np.delete(np.arange(len(stamps)), HOLE) if minute == HOLE_AT_MIN else slice(None)
        for person in KINDS:
            engine.feed(Chunk(person, began + stamps[kept], values[kept]))
        for second in range(1, 61):
            results = [engine.feed(Tick(began + second, person)) for person in KINDS]
            assert not any(result.failures for result in results)
    estimate = results[0].estimate
    features = engine.people["p1"].features(estimate.t)
    return [*estimate.axes["arousal"], *(v for own in features.values() for v in own.values())]


def main(days=7):
    engine, daily = Engine(), []
    for person, kinds in KINDS.items():
        signals = tuple(Signal(kind, kind, (n,), RATE_HZ) for n, kind in enumerate(kinds))
        engine.feed(Route(person, person, signals))
    for hour in range(24 * days):
        numbers = play_hour(engine, hour)
        if hour % 24 == 23:
            state_kb = len(msgpack.packb(engine.save())) / 1e3
            daily.append((numbers, psutil.Process().memory_info().rss / 1e6, state_kb))
    (first, first_mb, first_kb), (last, last_mb, last_kb) = daily[0], daily[-1]
    pairs = [(a, b) for a, b in zip(first, last, strict=True) if not (math.isnan(a) and b != b)]
    drift = np.max([abs(a - b) / max(abs(a), 1) for a, b in pairs])
    counted = {
        channel.lost for seat in engine.people.values() for channel in seat.channels.values()
    }
    report(
        f"A simulated week of two people: after day 1 and day {days}",
        [
            ("memory", f"{first_mb:.0f} MB, {last_mb:.0f} MB", "flat"),
            ("the engine's saved state", f"{first_kb:.0f} kB, {last_kb:.0f} kB", "flat"),
            ("largest change of a feature or the estimate", f"{drift:.0e}", "none"),
            (
                "lost samples that each channel counted",
                ", ".join(map(str, sorted(counted))),
                24 * days * (HOLE.stop - HOLE.start),
            ),
        ],
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
