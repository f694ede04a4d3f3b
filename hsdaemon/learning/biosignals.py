"""The recipe for the shipped biosignal models: ``python -m hsdaemon.learning.biosignals DATA``."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from hsdaemon.dsp.kernel import Floats
from hsdaemon.fusion.joined import join_cues
from hsdaemon.learning.corpus import RATED_AXES, Session, read_sessions
from hsdaemon.learning.examples import Examples, collect
from hsdaemon.learning.fitting import Lesson, beats_chance, fit_and_check
from hsdaemon.learning.labels import Segment
from hsdaemon.learning.scores import Interval
from hsdaemon.models.lab import JOINED
from hsdaemon.models.linear import SHIPPED, AxisModel, LinearModel, Models, write_models

CORPUS_WEIGHTS = {"case_eda": 1.5, "wesad_wrist": 1.0, "stress_predict": 0.3, "emopair": 0.3}
"""CASE alone has ratings for every moment; the last two have mild stressors and no ratings."""
STRESSORS = ("stress", "stroop", "interview", "hyperventilation", "puzzle")
RESTS = ("baseline", "rest")
STRESS_AROUSAL = 0.6
IDLE_JOYSTICK_WEIGHT = 0.3
"""Between CASE's films the joystick mostly lies at 0, whatever its holder feels."""
EMOPAIR_PAUSE_S = 60
EVERY_NTH_SECOND = 3

type Scores = dict[tuple[str, str], dict[str, Interval]]
"""By model and axis, and then by corpus."""


def read_corpora(folder: Path) -> list[Session]:
    """List the sessions of all four corpora. The phases of an EmoPair round make one."""
    sessions = [
        s for name in CORPUS_WEIGHTS if name != "emopair" for s in read_sessions(folder / name)
    ]
    phases = read_sessions(folder / "emopair")
    for _, group in groupby(phases, lambda phase: phase.parts[0][0].name.split("_")[:2]):
        parts: list[tuple[Path, float]] = []
        segments: list[Segment] = []
        for phase in group:
            start = round(segments[-1].end) + EMOPAIR_PAUSE_S if segments else 0
            parts.append((phase.parts[0][0], start))
            segments += [
                replace(part, start=start, end=start + part.end) for part in phase.segments
            ]
        sessions.append(replace(phase, parts=tuple(parts), segments=tuple(segments)))
    return sessions


def collect_all(sessions: Sequence[Session]) -> list[Examples]:
    """Gather the cues of every session, on all cores."""
    with ProcessPoolExecutor() as pool:
        return list(pool.map(partial(collect, models={}), sessions))


def train(examples: Sequence[Examples]) -> tuple[Models, Scores]:
    """Fit a model to each source's cues, and one more to the joined cues of all that beat chance.

    Return the models and axes that beat chance, and the scores of all.
    """
    models, scores = _train_each(examples)
    names = join_cues({name: p.cues[name] for p in examples for name in models if p.cues.get(name)})
    joined, joined_scores = _train_each([_joined(part, names) for part in examples])
    return {**models, **joined}, scores | joined_scores


def _joined(examples: Examples, names: Iterable[str]) -> Examples:
    known, unknown = join_cues(examples.cues), np.full(len(examples.t), np.nan)
    return replace(examples, cues={JOINED: {name: known.get(name, unknown) for name in names}})


def _train_each(examples: Sequence[Examples]) -> tuple[Models, Scores]:
    kept: dict[str, dict[str, AxisModel]] = {}
    scores = {}
    for name in sorted({name for part in examples for name in part.cues}):
        for axis in RATED_AXES:
            model, scores[name, axis] = fit_and_check(list(_lessons(examples, name, axis)))
            if beats_chance(scores[name, axis]):
                kept.setdefault(name, {})[axis] = model
    return {name: LinearModel(axes) for name, axes in kept.items()}, scores


def _target(examples: Examples, axis: str) -> Floats:
    if axis == "arousal" and examples.session.corpus != "case_eda":
        return np.where(np.isin(examples.condition, STRESSORS), STRESS_AROUSAL, 0.0)
    return examples.ratings[axis]


def _lessons(examples: Sequence[Examples], name: str, axis: str) -> Iterator[Lesson]:
    """Give a lesson per person, so weighted that people count alike within their corpus."""
    for corpus, share in CORPUS_WEIGHTS.items():
        people: dict[str, list[Examples]] = {}
        for part in examples:
            if part.session.corpus == corpus and name in part.cues:
                people.setdefault(part.session.subject, []).append(part)
        for subject, parts in people.items():
            cues = {
                cue: np.concatenate([p.cues[name][cue] for p in parts])
                for cue in parts[0].cues[name]
            }
            target = np.concatenate([_target(part, axis) for part in parts])
            is_rest = np.isin(np.concatenate([part.condition for part in parts]), RESTS)
            is_usable = np.isfinite(target) & np.isfinite(list(cues.values())).any(axis=0)
            if len(rows := np.flatnonzero(is_usable)[::EVERY_NTH_SECOND]):
                weight = np.where(is_rest[rows] & (corpus == "case_eda"), IDLE_JOYSTICK_WEIGHT, 1.0)
                yield Lesson(
                    corpus=corpus,
                    subject=subject,
                    cues={cue: column[rows] for cue, column in cues.items()},
                    target=target[rows],
                    weight=weight * share / len(people) / weight.sum(),
                    is_zero=is_rest[rows] & (axis == "arousal"),
                )


def main(folder: Path) -> None:
    """Train, overwrite the shipped weights, and print each candidate's r on unseen people."""
    models, scores = train(collect_all(read_corpora(folder)))
    write_models(models, SHIPPED)
    for (name, axis), by_corpus in scores.items():
        print(name, axis, "shipped" if beats_chance(by_corpus) else "left out")
        for corpus, score in sorted(by_corpus.items()):
            print(f"  {corpus}: r = {score}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
