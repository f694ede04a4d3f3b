"""The ``features`` method: one model on the cues of several channels."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from hsdaemon.channels.base import Channel, Features
from hsdaemon.fusion.method import Method, Opinion, best_by_source, opinion_from
from hsdaemon.models.linear import LinearModel


def join_cues[Value](cues: Mapping[str, Mapping[str, Value]]) -> dict[str, Value]:
    """Put the cues of several sources into one map, named as ``heart.rate`` is."""
    return {f"{source}.{cue}": value for source, own in cues.items() for cue, value in own.items()}


class Joined(Method):
    """An unknown cue counts as usual, so any channel may be missing.

    A channel that the model was not trained on keeps its own opinion.
    """

    def __init__(self, model: LinearModel) -> None:
        super().__init__()
        self.model = model
        self.sources = {t.cue.partition(".")[0] for axis in model.axes.values() for t in axis.terms}

    def meet(self, channels: Mapping[str, Channel]) -> None:
        """Find the channels that the model reads."""
        self.watched = {name: c for name, c in channels.items() if c.model_name in self.sources}

    def weigh(
        self, own: Mapping[str, Opinion], context: Features
    ) -> tuple[Iterable[Opinion], Mapping[str, Any]]:
        """Classify once, on the axes for which one of the channels beats chance alone."""
        opinions = [opinion for name, opinion in own.items() if name not in self.watched]
        best = {s: b for s, b in best_by_source(own, self.watched).items() if b[1].decision.axes}
        if best:
            witnesses = [opinion for _, opinion in best.values()]
            cues = join_cues({source: channel.cues for source, (channel, _) in best.items()})
            axes = {
                axis: (mean, _spread(said))
                for axis, (mean, _) in self.model.decide(cues).axes.items()
                if (said := [w.decision.axes[axis] for w in witnesses if axis in w.decision.axes])
            }
            opinions.append(opinion_from(witnesses, max([w.trust for w in witnesses]), axes))
        return opinions, {}


def _spread(said: list[tuple[float, float]]) -> float:
    """Take the narrowest of the channels' own spreads, widened by their disagreement."""
    means, sds = zip(*said, strict=True)
    return math.hypot(min(sds), (max(means) - min(means)) / 2)
