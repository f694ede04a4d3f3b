"""What a lab's classifier may read of a channel, the same in training and live."""

import math

import numpy as np

from hsdaemon.channels.base import LEAST_QUALITY, STALE_S, Channel, Features
from hsdaemon.dsp.kernel import Floats, kernel

CUE = "cue_"
"""Begins the name of an input of the shipped model."""
OWN = "own_"
"""Begins the name of a part of the channel's own decision."""
RELATIVE = "_zscore"
"""Ends the name of an input that is set against the person's running mean and spread."""
MEMORY_S = 3600
SETTLING_S = 10
_OF_THE_MACHINE = ("readings_hz",)


def evidence_of(channel: Channel, t: float) -> Features:
    """Give the features and the cues of a channel whose signal is usable, and else nothing.

    A channel that decides without cues, as the voice does, offers its decision in their place.
    """
    if channel.quality < LEAST_QUALITY or t - channel.measured_at > STALE_S:
        return {}
    evidence = dict(channel.features)
    for name in _OF_THE_MACHINE:
        evidence.pop(name, None)
    for name, value in channel.cues.items():
        evidence[CUE + name] = value
    if channel.model is None:
        for axis, (mean, _) in channel.decision.axes.items():
            evidence[OWN + axis] = mean
        for emotion, probability in (channel.decision.emotions or {}).items():
            evidence[OWN + emotion] = probability
    return evidence


def new_norms(inputs: int) -> Floats:
    """Begin the count, the mean and the variance of each input."""
    return np.zeros((inputs, 3))


@kernel
def relate(seconds: Floats, norms: Floats) -> Floats:
    """Give each second's values as z-scores among the person's values so far, and move those."""
    scores = np.full(seconds.shape, math.nan)
    for second in range(len(seconds)):
        for at in range(len(norms)):
            count, mean, variance = norms[at, 0], norms[at, 1], norms[at, 2]
            value = seconds[second, at]
            if math.isfinite(value):
                count = min(count + 1, MEMORY_S)
                change = value - mean
                mean += change / count
                variance += (change * (value - mean) - variance) / count
                norms[at, 0], norms[at, 1], norms[at, 2] = count, mean, variance
                if count >= SETTLING_S:
                    scores[second, at] = (value - mean) / math.sqrt(variance + 1e-18)
    return scores
