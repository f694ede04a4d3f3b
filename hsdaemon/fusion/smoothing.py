"""Smoothing the estimate over time."""

import math

from hsdaemon.affect import Axes, Fused
from hsdaemon.dsp.state import Stateful
from hsdaemon.fusion.agreement import Emotions


def share_kept(elapsed_s: float, smoothing_s: float) -> float:
    """Tell how much of an earlier value is left. A marker of the past brings a tick of the past."""
    if not smoothing_s:
        return 0.0
    return math.exp(-elapsed_s / smoothing_s) if elapsed_s > 0 else 1.0


class Smoother(Stateful):
    """Follows the means and the probabilities with one time constant, but not the spreads."""

    def __init__(self, smoothing_s: float) -> None:
        self.smoothing_s = smoothing_s
        self.last_t = -math.inf
        self.axes: Axes = {}
        self.emotions: Emotions | None = None
        self.began_at = -math.inf
        """When the axes last went from unknown to known."""

    def follow(self, t: float, mixture: Fused, since: float) -> tuple[Axes, Emotions | None]:
        """Move towards a mixture, all of whose decisions supersede their own from ``since`` on."""
        kept = share_kept(t - self.last_t, self.smoothing_s)
        before, axes = self.axes, {}
        if not before:
            self.began_at = t
        if since <= self.began_at:  # There are only first guesses about the same speech to keep.
            kept = 0.0
        target, _, emotions, _ = mixture
        if emotions:
            earlier = self.emotions or emotions
            emotions = {name: p + kept * (earlier[name] - p) for name, p in emotions.items()}
        for axis, (mean, sd) in target.items():
            axes[axis] = mean + kept * (before[axis][0] - mean) if axis in before else mean, sd
        self.last_t, self.axes, self.emotions = t, axes, emotions
        return axes, emotions
