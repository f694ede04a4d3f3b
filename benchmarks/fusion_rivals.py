"""The fusions to beat, with the interface of the product's."""

import math

from hsdaemon.affect import Fused
from hsdaemon.fusion.smoothing import Smoother

SMOOTHING_S = 2.0
HALF_LIFE_S = 5.0
EXPIRED = 0.05


def arousals(votes):
    return [vote.decision.axes["arousal"][0] for vote in votes if "arousal" in vote.decision.axes]


class PlainMean:
    """Every decision counts alike. It is smoothed as the product is, and has no spread."""

    def __init__(self):
        self.smoother = Smoother(SMOOTHING_S)

    def meet(self, channels, room):
        pass

    def centre(self, t, said):
        return sum(said) / len(said) if said else None

    def fuse(self, t, votes):
        centre = self.centre(t, arousals(votes))
        axes = {} if centre is None else {"arousal": (centre, math.nan)}
        return Fused(self.smoother.follow(t, Fused(axes, {}), math.inf)[0], {})


class DecayingEvents(PlainMean):
    """After Augsburg's SSI: each decision is an event whose weight halves in 5 s.

    The output drifts towards the events' weighted centre, or to neutral when none is left.
    """

    def __init__(self):
        super().__init__()
        self.weight = self.moment = 0.0

    def centre(self, t, said):
        kept = 2 ** ((self.smoother.last_t - t) / HALF_LIFE_S)
        self.weight, self.moment = kept * self.weight + len(said), kept * self.moment + sum(said)
        return self.moment / self.weight if self.weight > EXPIRED else 0.0
