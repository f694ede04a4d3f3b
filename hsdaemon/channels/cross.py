"""Features of two signals together: how closely one follows the other, and how late."""

import math
from collections.abc import Mapping

from hsdaemon.channels.base import STALE_S, STEP_HZ, Channel, Features
from hsdaemon.dsp.statistics import strongest_correlation

WINDOW_S = 60
MAX_LAG_S = 4
EVERY_S = 4
PAIRS = (("heart", "eda"), ("heart", "rsp"), ("eda", "rsp"), ("emg", "eda"))


class CrossSignal:
    """Cross-correlates the traces of a person's channels. It only caches; it has no state."""

    def __init__(self, channels: Mapping[str, Channel]) -> None:
        first = {c.model_name: c for c in reversed(list(channels.values()))}
        self.pairs = {
            (f"{a}_{b}_r", f"{a}_{b}_lag_s"): (first[a], first[b])
            for a, b in PAIRS
            if a in first and b in first
        }
        self.features: Features = {name: math.nan for names in self.pairs for name in names}
        self.ends = dict.fromkeys(self.pairs, math.nan)
        self.steady_until = -math.inf

    def measure(self, t: float) -> Features:
        """Give each pair's features, over the latest window that both have measured."""
        if t < self.steady_until:
            return self.features
        self.steady_until = math.inf
        for names, (first, second) in self.pairs.items():
            latest = min(first.measured_at, second.measured_at)
            end = latest // EVERY_S * EVERY_S if t - latest < STALE_S else -math.inf
            self.steady_until = min(self.steady_until, end + EVERY_S)
            if end != self.ends[names]:
                self.ends[names] = end
                self.features = self.features | dict(
                    zip(names, _correlate(first, second, end), strict=True)
                )
        return self.features


def _correlate(first: Channel, second: Channel, end: float) -> tuple[float, float]:
    if end == -math.inf:
        return math.nan, math.nan
    windows = [c.trace.last(WINDOW_S, skip_s=c.measured_at - end) for c in (first, second)]
    correlation, lag = strongest_correlation(windows[0], windows[1], MAX_LAG_S * STEP_HZ)
    return correlation, lag / STEP_HZ
