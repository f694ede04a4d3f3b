"""Faces, voices and postures as rows, for trends whose truth is known."""

import numpy as np

from hsdaemon.channels.face import Face
from hsdaemon.channels.posture import Posture
from hsdaemon.channels.voice import Voice
from hsdaemon.config.recipe import Recipe
from hsdaemon.engine.engine import Engine
from hsdaemon.perceivers.meaning import interpreted
from tests.support.engine import drive, inputs, track

CALM = {"wanted_hz": 2, "brightness": 0.5, "quality": 1, "neutral_probability": 1}
SMILING = CALM | {"neutral_probability": 0.1, "happiness_probability": 0.9}
SMILING |= {"mouth_smile_left_score": 0.8, "mouth_smile_right_score": 0.8}
MURMURING = {
    "heard_s": 2,
    "pitch_hz": 110,
    "energy_db": -35,
    "arousal_score": -0.4,
    "noise_db": -90,
}
SHOUTING = MURMURING | {"pitch_hz": 220, "energy_db": -15, "arousal_score": 0.7}
SITTING = {"quality": 1, "face_size_px": 100, "openness_ratio": 1.35, "movement_share": 0.03}
_CHANNELS = {"face": Face, "voice": Voice, "posture": Posture}


def shown(kind, *spells):
    """Give a track with two rows a second. Each spell is a row, held for 3 s."""
    columns = _CHANNELS[kind].columns
    rows = np.repeat([[row.get(name, 0.0) for name in columns] for row in spells], 6, axis=0)
    return track(kind, np.arange(1, len(rows) + 1) / 2, rows, 0.0)


def follow(*tracks, rate_hz=10, extra_s=0.1, **settings):
    """Give the estimates, up to the tick after the last row, which has the encoder's answer."""
    engine = Engine(Recipe(trend=settings))
    items = interpreted(engine, inputs(*tracks, rate_hz=rate_hz, extra_s=extra_s))
    return drive(items, engine).estimates


def at(estimates, t):
    return min(estimates, key=lambda estimate: abs(estimate.t - t))
