"""The fusion methods on unseen people: ``python -m benchmarks.fusion [PART...]``.

The parts are ``biosignals``, ``treadmill``, ``voice`` and ``cpu``; by default, all.
"""

import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import soundfile

from benchmarks import cpu as cpu_benchmark
from benchmarks.affect import FOLDS, NOT_FILMS, is_stress, person
from benchmarks.common import PHYSIO, table
from benchmarks.fusion_trials import FALLIBLE, FAULTS, METHODS, RIVALS, row_of, run_trials
from benchmarks.voice import SPEECH, Judge
from hsdaemon.affect import AXES
from hsdaemon.analysis.analyze import analyze
from hsdaemon.config.file import Config
from hsdaemon.config.recipe import Recipe
from hsdaemon.engine.engine import Engine
from hsdaemon.learning.biosignals import collect_all, read_corpora, train
from hsdaemon.learning.corpus import RATED_AXES, play, read_sessions
from hsdaemon.learning.scores import auroc
from hsdaemon.learning.speech_corpus import read_clips
from tests.support.data import CACHE
from tests.support.sound import RATE_HZ, silence, use_test_models

STRESS = {"wesad_wrist": "WESAD", "stress_predict": "Stress-Predict", "emopair": "EmoPair"}
ALL = (*METHODS, *RIVALS)
SINGLES = {"skin conductance alone": "no ppg", "pulse alone": "no eda"}
Z_90 = 1.645
PAUSE_S = 3.0


def cross_validate():
    """Pair each session's labels with its trials' rows, from models that never saw the person."""
    examples = collect_all(read_corpora(PHYSIO))
    folds = {who: at % FOLDS for at, who in enumerate(sorted(set(map(person, examples))))}
    models = [train([p for p in examples if folds[person(p)] != k])[0] for k in range(FOLDS)]
    sessions, unseen = zip(*[(p.session, models[folds[person(p)]]) for p in examples], strict=True)
    with ProcessPoolExecutor() as pool:
        return [
            (part, {key: rows[np.isin(rows[:, 0], part.t), 1:] for key, rows in trials.items()})
            for part, trials in zip(examples, pool.map(run_trials, sessions, unseen), strict=True)
        ]


def of_corpus(runs, corpus):
    return [run for run in runs if run[0].session.corpus == corpus]


def aurocs(runs, key, every=1):
    """Give each stress corpus's AUROC, and then their mean."""
    each = []
    for own in (of_corpus(runs, corpus) for corpus in STRESS):
        truth = np.concatenate([is_stress(part)[::every] for part, _ in own])
        each.append(auroc(truth, np.concatenate([trials[key][::every, 0] for _, trials in own])))
    return np.array([*each, np.mean(each)])


def lead_over(runs, key, rival):
    """Give the lead in mean AUROC, with a 95 % interval from resampling each corpus's people."""
    random, people, leads = np.random.default_rng(0), {}, []
    for run in runs:
        people.setdefault(person(run[0])[0], {}).setdefault(person(run[0]), []).append(run)
    for _ in range(200):
        drawn = []
        for own in (list(people[corpus].values()) for corpus in STRESS):
            drawn += [run for at in random.integers(len(own), size=len(own)) for run in own[at]]
        leads.append(aurocs(drawn, key, 10)[-1] - aurocs(drawn, rival, 10)[-1])
    low, high = np.percentile(leads, [2.5, 97.5])
    return f"{aurocs(runs, key)[-1] - aurocs(runs, rival)[-1]:+.3f} ({low:+.3f} to {high:+.3f})"


def report_accuracy(runs):
    singles = {name: ("weighted", case) for name, case in SINGLES.items()}
    best = max(singles.values(), key=lambda key: aurocs(runs, key)[-1])
    table(
        ("Stress AUROC", *STRESS.values(), "Mean", "Lead over the best channel"),
        (
            (name, *map("{:.3f}".format, aurocs(runs, key)), lead)
            for name, key in ({method: (method, "all") for method in ALL} | singles).items()
            for lead in ["" if name in singles else lead_over(runs, key, best)]
        ),
    )


def report_faults(runs):
    cases = [case for k in FALLIBLE for case in (f"no {k}", *(f"{k} {name}" for name in FAULTS))]
    table(
        ("Mean stress AUROC", *ALL),
        ((case, *(f"{aurocs(runs, (method, case))[-1]:.3f}" for method in ALL)) for case in cases),
    )
    gaps = [
        aurocs(runs, (method, f"{kind} {fault}")) - aurocs(runs, (method, f"no {kind}"))
        for method in METHODS
        for kind in FALLIBLE
        for fault in FAULTS
    ]
    print(f"\nThe worst fault against leaving the channel out, in any corpus: {np.min(gaps):+.3f}")


def share_held(runs, key, axis, *, is_from_rest=False, skip=()):
    """Give the share of answered seconds whose rating lies within the 90 % interval."""
    held, place = [], 2 * RATED_AXES.index(axis)
    for part, trials in runs:
        rating, (mean, sd) = part.ratings[axis], trials[key][:, place : place + 2].T
        rating = rating - rating[part.condition == "baseline"].mean() if is_from_rest else rating
        held.append((abs(mean - rating) <= Z_90 * sd)[(sd > 0) & ~np.isin(part.condition, skip)])
    return f"{np.concatenate(held).mean():.1%}"


def report_spreads(runs):
    case, wesad = of_corpus(runs, "case_eda"), of_corpus(runs, "wesad_wrist")
    rows = [
        (f"{name} {axis}{how}", own, axis, options)
        for name, own, how, options in (
            ("CASE", case, "", {}),
            ("CASE", case, ", films only", {"skip": NOT_FILMS}),
            ("WESAD", wesad, "", {}),
        )
        for axis in RATED_AXES
    ]
    rows.append(("WESAD arousal, from own rest", wesad, "arousal", {"is_from_rest": True}))
    table(
        ("Ratings within the 90 % interval", *METHODS),
        (
            (name, *(share_held(own, (method, "all"), axis, **options) for method in METHODS))
            for name, own, axis, options in rows
        ),
    )


def biosignals():
    runs = cross_validate()
    report_accuracy(runs)
    report_faults(runs)
    report_spreads(runs)


def on_treadmill(kinds, **settings):
    rows = []
    for session in read_sessions(PHYSIO / "troika"):
        results = map(Engine(Recipe(fusion=settings)).feed, play(session, kinds=kinds))
        rows += [row_of(0, result.estimate.axes) for result in results if result]
    mean, sd = np.array(rows).T[1:3]
    return f"{np.nanmedian(mean):.2f} ± {np.nanmedian(sd):.2f}, {np.mean(mean > sd):.1%}"


def treadmill():
    """No model was trained on TROIKA."""
    sets = {"pulse and accelerometer": ("ppg", "acc"), "ECG and accelerometer": ("ecg", "acc")}
    settings = [*({"method": method} for method in METHODS), {"discount": False}]
    table(
        ("Median arousal ± sd, seconds above sd", *METHODS, "weighted, no discount"),
        (
            (name, *(on_treadmill(kinds, **fusion) for fusion in settings))
            for name, kinds in (sets | {"ECG alone": ("ecg",)}).items()
        ),
    )


def held_in_session(judge, clips):
    """Tell, for every estimate of a speaker's clips in one file, whether it holds each rating."""
    sounds = [np.append(soundfile.read(clip.path)[0], silence(PAUSE_S)) for clip in clips]
    soundfile.write(path := judge.folder / "session.wav", np.concatenate(sounds), RATE_HZ)
    starts = np.cumsum([0, *map(len, sounds[:-1])]) / RATE_HZ
    for _, result in judge.hear(path, clips[0], ["speaker"]):
        rows = result.table("estimates").dropna(subset="arousal")
        ratings = np.array([clip.ratings for clip in clips])[starts.searchsorted(rows.t) - 1]
        sds = rows[[f"{axis}_sd" for axis in AXES]].to_numpy()
        yield abs(rows[list(AXES)].to_numpy() - ratings) <= Z_90 * sds


def voice():
    """A voice alone is the same under every method."""
    use_test_models()
    clips, speakers = read_clips(SPEECH), {}
    for at in np.random.default_rng(0).permutation(len(clips)):
        if clips[at].corpus == "emotale":
            speakers.setdefault(clips[at].speaker, []).append(clips[at])
    with tempfile.TemporaryDirectory() as folder:
        judge = Judge(Path(folder), clips, CACHE / "training")
        held = np.concatenate([h for own in speakers.values() for h in held_in_session(judge, own)])
    shares = map("{:.1%}".format, held.mean(axis=0))
    table(("Ratings within the 90 % interval", *AXES), [("EmoTale, voice", *shares)])


def cpu(span_s=1800, rounds=5):
    def per_estimate_us(path, method):
        start, config = time.process_time(), Config(fusion={"method": method})
        analyze(path, path.parent / method, config, with_report=False)
        return (time.process_time() - start) / (span_s * config.rate_hz) * 1e6

    with tempfile.TemporaryDirectory() as folder:
        path = cpu_benchmark.record(Path(folder, "a.xdf"), span_s)
        costs = np.min([[per_estimate_us(path, m) for m in METHODS] for _ in range(rounds)], axis=0)
    cells = (f"{cost:.0f} µs, {cost / costs[0]:.2f} times" for cost in costs)
    table(("CPU", *METHODS), [("per estimate", *cells)])


def main(*names):
    parts = {part.__name__: part for part in (biosignals, treadmill, voice, cpu)}
    for name in names or parts:
        parts[name]()


if __name__ == "__main__":
    main(*sys.argv[1:])
