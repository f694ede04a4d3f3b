"""LaScA's use of words: each window's cues as a sentence, embedded by the frozen MiniLM."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from hsdaemon.affect import AXES
from hsdaemon.channels.rises import Rises
from hsdaemon.config.lexicon import with_overrides
from hsdaemon.config.trend import Trend
from hsdaemon.dsp.kernel import Floats
from hsdaemon.dynamics.follower import Comparison
from hsdaemon.dynamics.preference import Preference, learners_of
from hsdaemon.dynamics.wording import phrases, sentence
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Route, Tick
from hsdaemon.perceivers.catalogue import WORDS
from hsdaemon.signals import Signal
from hsdrivers.stream import Chunk

WIDTH = 384
MOST_CACHED = 2048
"""Sentences, at 3 kB each."""
RISES = Signal("trend", "trend", tuple(range(len(AXES))), labels=Rises.columns)


@lru_cache(MOST_CACHED)
def embed(text: str) -> Floats:
    """Give MiniLM's embedding: the mean of its last layer, at unit length. Do not change it."""
    from hsdaemon.perceivers.text import encode_text  # The base install lacks its libraries.

    mean: Floats = encode_text(text)[:, -WIDTH:].mean(axis=0, dtype=float)
    return mean / np.linalg.norm(mean)


def meaning_inputs(kind: str) -> list[str]:
    """Name the inputs that hold the change of one kind's embedding."""
    return [f"{kind}.meaning_{number}" for number in range(WIDTH)]


class Interpreter:
    """Answers comparisons by a method that needs the encoder. It keeps nothing of a person."""

    def __init__(self, settings: Trend) -> None:
        WORDS.paths()
        embed("")  # A damaged file should show now.
        learners = learners_of(settings)
        inputs = list(dict.fromkeys(name for learner in learners for name in learner.first))
        self.lexicon = with_overrides(settings.lexicon)
        self.places = {name: at for at, name in enumerate(inputs)}
        self.meanings = {
            kind: np.array([self.places[name] for name in names])
            for kind in self.lexicon
            if self.places.keys() >= set(names := meaning_inputs(kind))
        }
        self.preference = Preference(learners, inputs)

    def answer(self, comparison: Comparison) -> list[float]:
        """Give the probabilities of a rise, as a row for ``Rises``."""
        changes = np.full(len(self.places), math.nan)
        for name in comparison.changes.keys() & self.places.keys():
            changes[self.places[name]] = comparison.changes[name]
        for kind in comparison.cues.keys() & self.meanings.keys():
            before, after = (phrases(self.lexicon[kind], cues) for cues in comparison.cues[kind])
            changes[self.meanings[kind]] = (
                embed(sentence(kind, after)) - embed(sentence(kind, before))
                if before != after
                else 0.0
            )
        rises = self.preference.rises(changes)
        return [rises.get(axis, math.nan) for axis in AXES]


def interpreted[Item](engine: Engine, items: Iterable[Item]) -> Iterable[Item | Route | Chunk]:
    """Put the encoder's answers among a file's inputs, if the engine's method needs them.

    Feed each item before taking the next. As when live, an answer counts from the next tick.
    """
    settings = engine.recipe.trend
    return _with_answers(engine, items, Interpreter(settings)) if settings.needs_encoder else items


def _with_answers[Item](
    engine: Engine, items: Iterable[Item], asked: Interpreter
) -> Iterator[Item | Route | Chunk]:
    for item in items:
        route = engine.routes.get(item.stream) if isinstance(item, Chunk) else None
        if route and route.signals == (RISES,):  # The recording's own may be of another method.
            continue
        yield item
        if not isinstance(item, Tick):
            continue
        if comparison := engine.people[item.person].follower.comparison(item.t):
            if (key := f"trend/{item.person}") not in engine.routes:
                yield Route(key, item.person, (RISES,))
            yield Chunk(key, np.array([item.t]), np.array([asked.answer(comparison)]))
