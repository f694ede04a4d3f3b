"""The CPU that trends take: on the engine's thread, and in the encoder."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import report
from benchmarks.cpu import RATES_HZ, simulate
from hsdaemon.config.recipe import Recipe
from hsdaemon.config.trend import Trend
from hsdaemon.dynamics.follower import Follower
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Route, Tick
from hsdaemon.engine.warm_up import warm_up
from hsdaemon.learning.trend.clips import hear_voices, see_faces
from hsdaemon.perceivers.meaning import Interpreter, embed
from hsdaemon.signals import Signal
from hsdrivers.stream import Chunk
from tests.support import waves
from tests.support.data import CACHE, DATA
from tests.support.engine import inputs, track
from tests.support.video import all_models

SPAN_S = 600


def biosignals():
    return [
        track(kind.lower(), waves.clock(SPAN_S, RATES_HZ[kind]), values, RATES_HZ[kind])
        for kind, values in simulate(SPAN_S).items()
    ]


def default_per_tick_s():
    """Time each call where it happens, with the caches that the rest of a tick leaves."""
    engine, spent = Engine(), []

    def timed(*arguments):
        start = time.perf_counter()
        answer = Follower.follow(engine.people["p1"].follower, *arguments)
        spent.append(time.perf_counter() - start)
        return answer

    for item in inputs(*biosignals(), rate_hz=10):
        engine.feed(item)
        engine.people["p1"].follower.follow = timed
    return np.median(np.reshape(spent, (-1, 100)).mean(axis=1))


def everything():
    """Give another voice clip and another face every 3 s, which is hard on the cache."""
    voices, faces = (
        hear_voices(DATA / "speech", CACHE / "training"),
        see_faces(DATA, CACHE / "training"),
    )
    starts, fits = np.arange(0, SPAN_S, 3.0), voices.times <= 3
    heard = (starts[:, None] + voices.times[fits]).ravel(), voices.rows[: len(starts), fits]
    seen = waves.clock(SPAN_S, 2), faces.rows[: len(starts)].repeat(6, axis=1)
    for kind, (stamps, rows) in ("voice", heard), ("face", seen):
        yield Route(kind, "p1", (Signal(kind, kind, tuple(range(rows.shape[2]))),))
        yield Chunk(kind, stamps, rows.reshape(len(stamps), -1))
    yield from inputs(*biosignals(), rate_hz=2)


def lasca_per_window_s(*, is_cached):
    settings = Trend(method="lasca")
    engine, interpreter, spent = Engine(Recipe(trend=settings)), Interpreter(settings), []
    embed.cache_clear()
    for item in everything():
        if engine.feed(item) and isinstance(item, Tick):
            if not is_cached:
                embed.cache_clear()
            start = time.process_time()
            interpreter.answer(engine.people["p1"].follower.comparison(item.t))
            spent.append(time.process_time() - start)
    return np.mean(spent)


def main():
    warm_up()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HSDAEMON_MODELS"] = str(all_models(Path(scratch, "models")))
        cached, bare = (lasca_per_window_s(is_cached=flag) * 1e3 for flag in (True, False))
        report(
            "CPU",
            [
                (
                    "default, four biosignals, per estimate",
                    f"{default_per_tick_s() * 1e6:.1f} µs",
                    "",
                ),
                ("`lasca` with face, voice and biosignals, per window", f"{cached:.1f} ms", "8 ms"),
                ("the same with the cache emptied before each window", f"{bare:.1f} ms", ""),
            ],
        )


if __name__ == "__main__":
    main()
