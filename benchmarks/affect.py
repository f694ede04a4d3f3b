"""Arousal on people that the models never saw, through the engine.

The whole recipe, with its test against chance, is run again without each fifth of the people.
"""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from benchmarks.common import PHYSIO, report
from hsdaemon.learning.biosignals import STRESSORS, collect_all, read_corpora, train
from hsdaemon.learning.examples import collect
from hsdaemon.learning.scores import auroc, correlation, over_people

FOLDS = 5
LEAD_S = 300
NOT_FILMS = ("baseline", "rest")


def person(examples):
    return examples.session.corpus, examples.session.subject


def stressor(session):
    return next(part for part in session.segments if part.condition == "stress")


def is_stress(examples):
    return np.isin(examples.condition, STRESSORS).astype(float)


def run_fold(seen, unseen):
    models, _ = train(seen)
    runs = {name: [] for name in ("whole", "late", "arrives", "heart")}
    for session in unseen:
        runs["whole"].append(collect(session, models))
        if session.corpus == "wesad_wrist":
            onset = stressor(session).start
            runs["late"].append(collect(session, models, start_s=onset - LEAD_S))
            runs["arrives"].append(collect(session, models, start_s=onset + 60))
            runs["heart"].append(collect(session, models, kinds=("ppg", "acc")))
    return runs


def cross_validate():
    examples = collect_all(read_corpora(PHYSIO))
    folds = {who: at % FOLDS for at, who in enumerate(sorted(set(map(person, examples))))}
    seen = [[part for part in examples if folds[person(part)] != k] for k in range(FOLDS)]
    unseen = [[part.session for part in examples if folds[person(part)] == k] for k in range(FOLDS)]
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(run_fold, seen, unseen))
    return {name: [run for result in results for run in result[name]] for name in results[0]}


def score(metric, runs, pair):
    people = {}
    for run in runs:
        people.setdefault(person(run), []).append(pair(run))
    return over_people(metric, [tuple(np.hstack(pairs)) for pairs in people.values()])


def stress_auroc(runs):
    return score(auroc, runs, lambda run: (is_stress(run), run.estimates["arousal"]))


def rating_r(runs, axis, *, window_s=None, skip=()):
    """Correlate means over segments, or over whole windows of them."""

    def pair(run):
        means = []
        for segment in np.unique(run.segment[~np.isin(run.condition, skip)]):
            rows = np.flatnonzero(run.segment == segment)
            size = window_s or len(rows)
            for window in rows[: len(rows) // size * size].reshape(-1, size):
                known = run.estimates[axis][window][np.isfinite(run.estimates[axis][window])]
                means.append(
                    (run.ratings[axis][window].mean(), known.mean() if len(known) else np.nan)
                )
        return np.array(means).T

    return score(correlation, runs, pair)


def clock_only(runs, scored, *, is_late=False):
    """Learn stress from nothing but the time since the run began, on other people's whole runs."""

    def pair(run):
        others = [other for other in runs if person(other) != person(run)]
        model = HistGradientBoostingRegressor(max_depth=3, min_samples_leaf=1500, random_state=0)
        clock = np.concatenate([other.t for other in others])
        model.fit(clock[:, None], np.concatenate([is_stress(other) for other in others]))
        start_s = stressor(run.session).start - LEAD_S if is_late else 0
        return is_stress(run), model.predict((run.t - start_s)[:, None])

    return score(auroc, scored, pair)


def spread(values, digits=2):
    low, middle, high = np.nanpercentile(values, [25, 50, 75])
    return f"{middle:.{digits}f} (quartiles {low:.{digits}f}, {high:.{digits}f})"


def arousal_in(run, condition):
    return run.estimates["arousal"][run.condition == condition]


def half_response_s(runs, stressors):
    """Time from onset to halfway between the minute before and the stressor's upper quartile."""
    for run in runs:
        arousal = run.estimates["arousal"]
        for part in run.session.segments:
            before = arousal[(part.start - 60 < run.t) & (run.t <= part.start)]
            during = arousal[(part.start < run.t) & (run.t <= part.end)]
            if part.condition in stressors and np.isfinite(before).any():
                rest, top = np.nanmedian(before), np.nanpercentile(during, 75)
                if top - rest > 0.2:
                    yield np.argmax(during >= (rest + top) / 2) + 1


def main():
    runs = cross_validate()
    wesad, predict, emopair, case = (
        [run for run in runs["whole"] if run.session.corpus == corpus]
        for corpus in ("wesad_wrist", "stress_predict", "emopair", "case_eda")
    )
    answered = [
        np.isfinite(np.concatenate([run.estimates["arousal"] for run in corpus])).mean()
        for corpus in (wesad, case, predict, emopair)
    ]
    onsets = list(half_response_s(predict, ("stroop", "interview")))
    rests = [arousal_in(run, "baseline") for run in wesad]
    report(
        "Unseen people",
        [
            ("WESAD stress AUROC", stress_auroc(wesad), "0.96"),
            ("the same from the clock alone", clock_only(wesad, wesad), "control"),
            ("the same from the pulse alone", stress_auroc(runs["heart"]), ""),
            ("the same, started 5 min before the stressor", stress_auroc(runs["late"]), "0.9"),
            (
                "those runs from the clock alone",
                clock_only(wesad, runs["late"], is_late=True),
                "control",
            ),
            ("Stress-Predict stress AUROC", stress_auroc(predict), ""),
            ("EmoPair stress AUROC", stress_auroc(emopair), ""),
            ("CASE arousal r, per film", rating_r(case, "arousal", skip=NOT_FILMS), "0.6"),
            (
                "CASE arousal r, per minute of film",
                rating_r(case, "arousal", window_s=60, skip=NOT_FILMS),
                "0.6",
            ),
            ("CASE arousal r, per film or rest", rating_r(case, "arousal"), ""),
            ("CASE arousal r, per second of everything", rating_r(case, "arousal", window_s=1), ""),
            ("CASE pleasure r, per film", rating_r(case, "pleasure", skip=NOT_FILMS), ""),
            ("WESAD arousal r, per condition", rating_r(wesad, "arousal"), ""),
            ("WESAD pleasure r, per condition", rating_r(wesad, "pleasure"), ""),
            (
                "seconds answered: WESAD, CASE, Stress-Predict, EmoPair",
                ", ".join(f"{share:.1%}" for share in answered),
                "90%",
            ),
        ],
    )
    report(
        "Behaviour: median over people",
        [
            ("arousal at rest, WESAD", spread([np.nanmedian(rest) for rest in rests]), ""),
            (
                "its jitter: RMS change in 1 s",
                spread([np.sqrt(np.nanmean(np.diff(rest) ** 2)) for rest in rests], 3),
                "",
            ),
            ("its wander: SD over 20 min", spread([np.nanstd(rest) for rest in rests]), ""),
            (
                "arousal in the stressor's first 2 min",
                spread([np.nanmean(arousal_in(run, "stress")[:120]) for run in wesad]),
                "",
            ),
            (
                "in its last 2 min, about 10 min later",
                spread([np.nanmean(arousal_in(run, "stress")[-120:]) for run in wesad]),
                "",
            ),
            (
                "first 2 min of a run started inside the stressor",
                spread([np.nanmean(arousal_in(run, "stress")[:120]) for run in runs["arrives"]]),
                "",
            ),
            (
                f"onset to half the response, s ({len(onsets)} of {2 * len(predict)} tasks)",
                spread(onsets, 0),
                "",
            ),
        ],
    )


if __name__ == "__main__":
    main()
