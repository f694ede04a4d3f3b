"""What a learner gets to see of the pairs: each method's inputs, and those of the controls."""

import zlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from hsdaemon.affect import AXES
from hsdaemon.config.lexicon import Lexicon
from hsdaemon.config.trend_model import SOURCES, Method
from hsdaemon.dsp.kernel import Floats
from hsdaemon.dynamics.wording import phrases, sentence
from hsdaemon.learning.trend.pairs import MARKS, SIDES, Pairs
from hsdaemon.perceivers.catalogue import WORDS
from hsdaemon.perceivers.meaning import WIDTH, embed, meaning_inputs

type Control = Literal["shuffled lexicon", "random embeddings"]
type Encoder = Callable[[str, Sequence[str]], Floats]
"""From a kind and the phrases of its cues."""

MEANING_SIZE = 16.0
"""An embedding starts out with as much say as this many features."""


class View(NamedTuple):
    """The inputs of a learner."""

    names: list[str]
    values: Floats
    """(pairs, inputs), NaN if unknown."""


def view(pairs: Pairs, method: Method, lexicon: Lexicon, control: Control | None = None) -> View:
    """Give a method's inputs. A control spoils the meaning of the words, but not their identity."""
    sources, columns = SOURCES[method], {}
    for name, column in pairs.columns.items():
        source = "estimates" if name.partition(".")[2] in AXES else "features"
        if " " not in name and source in sources:
            columns[name] = column
    if "words" in sources:
        WORDS.paths()
        lexicon = shuffled(lexicon) if control == "shuffled lexicon" else lexicon
        encoder = _at_random if control == "random embeddings" else _by_minilm
        for kind in lexicon:
            if f"worded {kind}" in pairs.columns:
                before, after = (_meanings(pairs, s, kind, lexicon, encoder) for s in SIDES)
                change = (after - before) * pairs.columns[f"worded {kind}"][:, None]
                columns |= zip(meaning_inputs(kind), change.T, strict=True)
    known = {name: column for name, column in columns.items() if np.nan_to_num(column).any()}
    return View(list(known), np.array(list(known.values())).reshape(-1, len(pairs.groups)).T)


def scales(names: Sequence[str], values: Floats) -> Floats:
    """Give each input's typical size. An embedding is scaled as a whole, to keep its geometry."""
    counts = np.maximum(np.isfinite(values).sum(axis=0), 1)
    sizes: Floats = np.sqrt(np.nansum(values**2, axis=0) / counts)
    blocks = np.array([name.partition(".meaning_")[0] for name in names])
    for block in set(blocks) - set(names):
        sizes[blocks == block] = np.sqrt((sizes[blocks == block] ** 2).sum() / MEANING_SIZE)
    return sizes


def shuffled(lexicon: Lexicon) -> Lexicon:
    """Deal each kind's phrases out anew. Features that shared one still do."""
    random, dealt = np.random.default_rng(0), {}
    for kind, entries in lexicon.items():
        said = sorted({words for e in entries.values() for words in (e.high, e.low) if words})
        swap = dict(zip(said, random.permutation(said).tolist(), strict=True)) | {"": ""}
        dealt[kind] = {
            name: entry.model_copy(update={"high": swap[entry.high], "low": swap[entry.low]})
            for name, entry in entries.items()
        }
    return dealt


def _meanings(pairs: Pairs, side: str, kind: str, lexicon: Lexicon, encoder: Encoder) -> Floats:
    names, blank = list(lexicon[kind]), np.zeros(len(pairs.groups))
    marks = np.nan_to_num([pairs.columns.get(f"{side} {kind}.{name}", blank) for name in names])
    patterns, which = np.unique(marks.T, axis=0, return_inverse=True)
    directions, vectors = {mark: direction for direction, mark in MARKS.items()}, []
    for pattern in patterns.tolist():
        cues = tuple((n, directions[mark]) for n, mark in zip(names, pattern, strict=True) if mark)
        vectors.append(encoder(kind, phrases(lexicon[kind], cues)))
    return np.array(vectors)[which]


def _by_minilm(kind: str, said: Sequence[str]) -> Floats:
    return embed(sentence(kind, said))


def _at_random(kind: str, said: Sequence[str]) -> Floats:
    """Add a fixed random vector for each phrase, so that only the language is lost."""
    total: Floats = np.sum([_random_vector(words) for words in (kind, *said)], axis=0)
    return total / np.linalg.norm(total)


@cache
def _random_vector(words: str) -> Floats:
    return np.random.default_rng(zlib.crc32(words.encode())).normal(size=WIDTH)
