"""Rows of the voice's scores, made up without any sound."""

import math

import numpy as np

from hsdaemon.affect import EMOTIONS
from hsdaemon.channels.speech import SCORES
from hsdaemon.channels.voice import Voice
from hsdaemon.engine.inputs import Tick
from hsdaemon.engine.router import Router
from hsdaemon.models.heads import VOICE_HEAD, read_head
from hsdrivers.stream import Chunk

STREAM = Voice.stream("voice", "mic", "p1")
ROUTE = Router([]).route("key", STREAM, None)[0]
TYPICAL = dict(zip(EMOTIONS, read_head(VOICE_HEAD)["typical"].astype(float), strict=True))


def row(t, scores, heard_s=2.0):
    known = dict(zip(SCORES, scores, strict=True))
    known |= {"lost": 0, "since_s": heard_s, "heard_s": heard_s, "clipped_share": 0}
    values = [known.get(name, math.nan) for name in Voice.columns]
    return [Chunk("key", np.array([float(t)]), np.array([values])), Tick(t, "p1")]


def speaking(all_scores, start=0):
    return [item for at, scores in enumerate(all_scores) for item in row(start + 3 * at, scores)]
