"""The ``fuzzy`` method: zero-order Sugeno rules, with the minimum for and, the maximum for or."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from hsdaemon.channels.base import Channel, Features
from hsdaemon.config.readings import CONTEXT
from hsdaemon.config.rule_base import Clause, Rule, RuleBase
from hsdaemon.dsp.statistics import ramp
from hsdaemon.fusion.method import Method, Opinion, best_by_source, opinion_from, sources_of

LEAST_STRENGTH = 0.01

type Fired = list[tuple[float, Rule]]


class Alternative(NamedTuple):
    """Clauses that must all hold, and the sources that they read, apart from the context."""

    clauses: list[Clause]
    sources: tuple[str, ...]


class Fuzzy(Method):
    """The rules that read the same sources make one opinion.

    So a source gains no weight by having many rules, and loses it as its channel does.
    """

    def __init__(self, base: RuleBase) -> None:
        super().__init__()
        self.base = base
        self.deferred: list[str] = []
        self.inputs: list[tuple[str, str, str, dict[str, list[float]]]] = []
        self.rules: list[tuple[Rule, list[Alternative]]] = []

    def meet(self, channels: Mapping[str, Channel]) -> None:
        """Keep only the inputs and the rules that these channels can serve."""
        base, offered = self.base, {name: set(sources_of(c)) for name, c in channels.items()}
        read, present = {part.source for part in base.input.values()}, {CONTEXT}
        present.update(*offered.values())
        self.watched = {name: c for name, c in channels.items() if offered[name] & read}
        self.deferred = [name for name in channels if offered[name].intersection(base.defer_to)]
        self.inputs = [
            (name, part.source, part.reads.partition(".")[2], part.terms)
            for name, part in base.input.items()
            if part.source in present
        ]
        self.rules = []
        for rule in base.rule:
            alternatives = map(self._alternative, rule.alternatives)
            if served := [part for part in alternatives if present.issuperset(part.sources)]:
                self.rules.append((rule, served))

    def weigh(
        self, own: Mapping[str, Opinion], context: Features
    ) -> tuple[Iterable[Opinion], Mapping[str, Any]]:
        """Fire the rules, and name them in ``rules`` with their strengths."""
        best = best_by_source(own, self.watched)
        degrees = self._degrees(best, context)
        groups: dict[tuple[str, ...], Fired] = {}
        strengths = {}
        for rule, alternatives in self.rules:
            strength, sources = _fire(alternatives, degrees)
            if strength >= LEAST_STRENGTH:
                strengths[rule.name] = strength
                groups.setdefault(sources, []).append((strength, rule))
        opinions = [own[name] for name in self.deferred if name in own]
        for sources, fired in groups.items():
            opinions += _conclude(fired, [best[source][1] for source in sources])
        return opinions, {"rules": strengths}

    def _alternative(self, clauses: list[Clause]) -> Alternative:
        sources = {self.base.input[clause.input].source for clause in clauses}
        return Alternative(clauses, tuple(sorted(sources - {CONTEXT})))

    def _degrees(
        self, best: Mapping[str, tuple[Channel, Opinion]], context: Features
    ) -> dict[str, dict[str, float]]:
        """Give how far each term holds, for each input that is known."""
        degrees = {}
        for name, source, reading, terms in self.inputs:
            found = best.get(source)
            value = _read(*found, reading) if found else math.nan
            value = context.get(reading, math.nan) if source == CONTEXT else value
            if not math.isnan(value):
                degrees[name] = {term: membership(value, at) for term, at in terms.items()}
        return degrees


def membership(value: float, corners: list[float]) -> float:
    """Tell how far a value lies within a ramp, a peak or a plateau."""
    degree = ramp(value, corners[0], corners[1])
    return min(degree, ramp(value, corners[-1], corners[-2])) if len(corners) > 2 else degree


def _read(channel: Channel, opinion: Opinion, reading: str) -> float:
    if axis := opinion.decision.axes.get(reading):
        return axis[0]
    return (channel.cues if reading in channel.cues else channel.features).get(reading, math.nan)


def _fire(
    alternatives: list[Alternative], degrees: Mapping[str, Mapping[str, float]]
) -> tuple[float, tuple[str, ...]]:
    """Give the strongest alternative. A clause about an unknown input fails, negated or not."""
    strongest: tuple[float, tuple[str, ...]] = 0.0, ()
    for clauses, sources in alternatives:
        strength = 1.0
        for name, term, is_negated in clauses:
            degree = abs(is_negated - degrees[name][term]) if name in degrees else 0.0
            strength = min(strength, degree)
        if strength > strongest[0]:
            strongest = strength, sources
    return strongest


def _conclude(fired: Fired, witnesses: list[Opinion]) -> list[Opinion]:
    """Give an opinion for each axis. Rules that barely fire say little, and so count little."""
    sums: dict[str, list[float]] = {}
    for strength, rule in fired:
        for axis, level in rule.then.items():
            total, means, sds = sums.get(axis, (0.0, 0.0, 0.0))
            sums[axis] = [total + strength, means + strength * level, sds + strength * rule.sd]
    trust = min([witness.trust for witness in witnesses])
    return [
        opinion_from(witnesses, trust * min(total, 1), {axis: (means / max(total, 1), sds / total)})
        for axis, (total, means, sds) in sums.items()
    ]
