"""What the configuration says to expect after a marker."""

import math
from collections.abc import Sequence

from hsdaemon.affect import Event, Fused
from hsdaemon.config.fusion import Prior
from hsdaemon.dsp.state import Stateful
from hsdaemon.fusion.agreement import lean


class Priors(Stateful):
    """At most one holds at a time: that of the latest marker which has one."""

    unsaved = ("by_marker",)

    def __init__(self, priors: Sequence[Prior]) -> None:
        self.by_marker = {prior.marker: prior for prior in priors}
        self.marker = ""
        self.ends_at = -math.inf

    def hear(self, marker: Event) -> None:
        """Begin or end a prior, if the marker is named for either."""
        text = str(marker.value).strip()
        if prior := self.by_marker.get(text):
            self.marker, self.ends_at = text, marker.t + prior.for_s
        elif self.marker and text == self.by_marker[self.marker].until:
            self.ends_at = -math.inf

    def pull(self, fused: Fused) -> Fused:
        """Draw the known axes towards the prior. It measures nothing, so it narrows no spread."""
        prior, axes = self.by_marker[self.marker], dict(fused.axes)
        for axis, (mean, sd) in fused.axes.items():
            if (expected := getattr(prior, axis)) is not None:
                axes[axis] = mean + (expected - mean) * sd**2 / (sd**2 + prior.sd**2), sd
        emotions = fused.emotions and lean(fused.emotions, fused.axes, axes)
        return Fused(axes, fused.weights, emotions, {**fused.extras, "prior": self.marker})
