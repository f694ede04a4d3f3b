"""A simulated link between a device's clock and ours."""

import numpy as np

from hsdrivers.stamper import Stamper

DELAY_S = 0.03


def stamp_errors(counter, per_packet, span_s, *, ppm, jitter_s, seed=0, keep=None):
    """Give the true times of the samples that come through, and how far off their stamps are.

    Each packet takes the constant delay and a uniform jitter. None overtakes another.
    """
    period_s = counter.period_s * counter.stride * (1 + ppm / 1e6)
    numbers = np.arange(int(span_s / period_s / per_packet) * per_packet).reshape(-1, per_packet)
    true = 1000 + numbers * period_s
    jitter = np.random.default_rng(seed).uniform(0, jitter_s, len(true))
    arrivals = np.maximum.accumulate(true[:, -1] + DELAY_S + jitter)
    counts = (numbers - numbers[:, :1]) * counter.stride
    counts += numbers[:, :1] * counter.stride % counter.wrap if counter.wrap > 1 else numbers[:, :1]
    stamper, given = Stamper(counter), []
    for at in np.flatnonzero(keep(true[:, 0] - 1000)) if keep else range(len(true)):
        given += stamper.stamp(counts[at], true[at], arrivals.item(at))
    stamps, times = map(np.concatenate, zip(*given, strict=True))
    assert (np.diff(stamps) > 0).all()
    return times - 1000, stamps - times - DELAY_S
