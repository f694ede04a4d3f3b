"""The shipped trend models: ``python -m hsdaemon.learning.trend.shipped DATA CACHE_FOLDER``."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from hsdaemon.affect import AXES
from hsdaemon.channels.base import STEP_HZ
from hsdaemon.config.lexicon import shipped_lexicon
from hsdaemon.config.recipe import Recipe
from hsdaemon.config.trend import Trend
from hsdaemon.config.trend_model import FORMAT, SOURCES, TrendModel, shipped_path, write_model
from hsdaemon.dsp.kernel import Floats
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Input, Route, Tick
from hsdaemon.learning.corpus import PERSON, play, read_sessions, read_traces
from hsdaemon.learning.observing import watch
from hsdaemon.learning.trend.clips import Clips, hear_voices, see_faces
from hsdaemon.learning.trend.fitting import fit_learner
from hsdaemon.learning.trend.pairs import Pairs, find_pairs, join, look
from hsdaemon.learning.trend.views import view
from hsdaemon.models.linear import Models
from hsdaemon.signals import Signal
from hsdrivers.stream import Chunk

WINDOW_S = 3.0
CHANGE = 0.1
"""The paper's lower threshold. The higher would make a small change look surer than it is."""
CLIPS_PLAYED = 4000
"""In all, of voices and of faces."""


def voice_pairs(data: Path, cache: Path, window_s: float, change: float) -> Pairs:
    """Play each EmoTale speaker's clips in random orders, one to a window."""
    return _pairs_of_clips("voice", hear_voices(data / "speech", cache), window_s, change)


def face_pairs(data: Path, cache: Path, window_s: float, change: float) -> Pairs:
    """Show FER+ stills in random orders, one to a window."""
    clips = see_faces(data, cache)
    times = np.arange(1, window_s * STEP_HZ + 1) / STEP_HZ
    held = clips._replace(times=times, rows=clips.rows.repeat(len(times), axis=1))
    return _pairs_of_clips("face", held, window_s, change)


def skin_pairs(
    data: Path, window_s: float, change: float, models: Mapping[str, Models] | None = None
) -> Pairs:
    """Play CASE, whose subjects rated themselves all along, with each one's ``models`` if given."""
    parts = []
    for session in read_sessions(data / "physio" / "case_eda"):
        own = models[session.subject] if models else None
        t, columns = _watch(_twice_a_second(play(session)), window_s, own)
        ratings = read_traces(session.parts[0][0], t)
        parts.append(
            find_pairs(session.subject, t, columns, ratings, window_s=window_s, change=change)
        )
    return join(parts)


def _pairs_of_clips(kind: str, clips: Clips, window_s: float, change: float) -> Pairs:
    random, subjects, parts = np.random.default_rng(0), np.unique(clips.subjects), []
    for subject in subjects:
        own = np.flatnonzero(clips.subjects == subject)
        rounds = max(round(CLIPS_PLAYED / len(clips.subjects)), 1)
        order = np.concatenate([random.permutation(own) for _ in range(rounds)])
        t, columns = _watch(_play_clips(kind, clips, order.tolist(), window_s), window_s)
        rated = clips.ratings[order].repeat(round(window_s * STEP_HZ), axis=0)
        ratings = dict(zip(AXES, rated.T, strict=True))
        settings = {"window_s": window_s, "change": change, "every_s": window_s}
        parts.append(find_pairs(f"{kind}{subject:02}", t, columns, ratings, **settings))
    return join(parts)


def _play_clips(kind: str, clips: Clips, order: list[int], window_s: float) -> Iterator[Input]:
    yield Route(kind, PERSON, (Signal(kind, kind, tuple(range(clips.rows.shape[2]))),))
    fits = clips.times <= window_s
    for place, clip in enumerate(order):
        yield Chunk(kind, place * window_s + clips.times[fits], clips.rows[clip, fits])
        for step in range(1, round(window_s * STEP_HZ) + 1):
            yield Tick(place * window_s + step / STEP_HZ, PERSON)


def _twice_a_second(items: Iterable[Input]) -> Iterator[Input]:
    for item in items:
        if isinstance(item, Tick):
            yield Tick(item.t - 1 / STEP_HZ, item.person)
        yield item


def _watch(
    items: Iterable[Input], window_s: float, models: Models | None = None
) -> tuple[Floats, dict[str, Floats]]:
    engine = Engine(Recipe(trend=Trend(window_s=window_s)), models=models)
    return watch(items, engine, look)[PERSON]


def main(data: Path, cache: Path) -> None:
    """Fit a learner to each corpus by each method, and replace the shipped models."""
    corpora = (
        voice_pairs(data, cache, WINDOW_S, CHANGE),
        face_pairs(data, cache, WINDOW_S, CHANGE),
        skin_pairs(data, WINDOW_S, CHANGE),
    )
    for method in SOURCES:
        learners = [
            fit_learner(view(pairs, method, shipped_lexicon()), pairs.directions, pairs.groups)
            for pairs in corpora
        ]
        model = TrendModel(format=FORMAT, method=method, window_s=WINDOW_S, learners=learners)
        write_model(model, shipped_path(method))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
