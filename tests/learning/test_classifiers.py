"""The methods against referees, and the validation against leaks."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

from hsdaemon.learning.lab import methods
from hsdaemon.learning.lab.lessons import Lessons
from hsdaemon.learning.lab.marks import Examiner
from hsdaemon.learning.lab.methods import METHODS, Sample
from hsdaemon.learning.lab.school import POOLED, School
from hsdaemon.learning.lab.selection import select
from hsdaemon.models.lab import Classifier
from hsdaemon.models.scoring import Scorer, pool

ROWS = 1500


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def clouds(random):
    truth = np.arange(ROWS) % 3
    values = random.normal(size=(ROWS, 5)) * (1 + truth[:, None]) + 2 * np.eye(5)[truth]
    return Sample(values, np.eye(3)[truth], np.full(ROWS, 1 / ROWS), np.arange(ROWS) // 300), truth


def logits_of(numbers, values):
    names = [f"x.{place}" for place in range(values.shape[1])]
    bounds = {"low": [-99] * len(names), "high": [99] * len(names), "usual": [0] * len(names)}
    listed = {key: own.tolist() for key, own in numbers.items()}
    return Scorer(Classifier(method="", inputs=names, **bounds, **listed), names).logits(values)


def lessons_of(random, strength, people=10, inputs=40):
    """Give each person twelve stretches whose seconds are alike, as real ones are."""
    stretch = np.arange(people * 12).repeat(5)
    truth = (stretch % 2).astype(float)
    table = random.normal(size=(people * 12, inputs))[stretch]
    table[:, 3] += strength * truth
    names = [f"eda.cue_{place}" + "_zscore" * (place % 2) for place in range(inputs)]
    elapsed_s = np.arange(len(stretch)) % 60.0
    answers = {"class": truth}
    return Lessons(
        names, table, {"eda": "eda"}, stretch // 12, stretch, elapsed_s, {}, ["a", "b"], answers
    )


def test_logistic_regression_agrees_with_scikit_learn(clouds):
    sample, truth = clouds
    referee = LogisticRegression(alpha=methods.PENALTY * ROWS, tol=1e-8).fit(sample.values, truth)
    np.testing.assert_allclose(methods.logistic(sample)["projection"], referee.coef_.T, atol=5e-3)


def test_fisher_and_mahalanobis_agree_with_scikit_learn(clouds, monkeypatch):
    monkeypatch.setattr(methods, "SHRINKAGE", 0.0)
    sample, truth = clouds
    numbers = methods.fisher(sample)
    referee = LinearDiscriminantAnalysis().fit(sample.values, truth)
    assert subspace_angles(numbers["projection"], referee.scalings_).max() < 1e-6
    points = referee.transform(sample.values)
    expected = QuadraticDiscriminantAnalysis().fit(points, truth).predict(points)
    assert np.mean(logits_of(numbers, sample.values).argmax(axis=1) == expected) > 0.995


def test_selection_floats_back_over_a_first_choice_that_a_pair_makes_needless(random):
    first, second, blur, *noise = random.normal(size=(8, ROWS))
    values = np.column_stack((first + second + 0.8 * blur, first, second, *noise))
    shares = np.column_stack((first + second, -first - second))
    assert sorted(select(values, shares, np.full(ROWS, 1 / ROWS), np.arange(ROWS) % 4)) == [1, 2]


def test_thresholds_find_the_input_and_the_levels(random):
    values = random.normal(size=(ROWS, 6))
    truth = np.digitize(values[:, 4], [-0.5, 0.75])
    numbers = methods.thresholds(Sample(values, np.eye(3)[truth], np.full(ROWS, 1 / ROWS), truth))
    assert sorted(numbers["thresholds"]) == [-0.5, 0.75]
    assert (logits_of(numbers, values).argmax(axis=1) == truth).all()


def test_two_sensors_of_one_organ_count_once_and_a_silent_one_not_at_all():
    heart, skin, silent = np.array([[[2.0, 0]], [[0, 1]], [[np.nan, np.nan]]])
    organs = {"ecg": "heart", "ppg": "heart"}
    for ppg in (heart, silent):
        assert pool({"ecg": heart, "ppg": ppg, "eda": skin}, organs).tolist() == [[2, 1]]
    assert np.isnan(pool({"ecg": silent}, organs)).all()


@pytest.mark.parametrize("method", METHODS)
def test_nothing_of_a_left_out_fold_reaches_its_model(random, method):
    lessons = lessons_of(random, 2.0)
    school = School(lessons, {"": method})
    is_out = school.folds == 1
    assert not set(lessons.group[is_out]) & set(lessons.group[~is_out])
    spoilt = replace(
        lessons,
        table=np.where(is_out[:, None], 100.0, lessons.table),
        truth={"class": np.where(is_out, 0.0, lessons.truth["class"])},
    )
    assert School(spoilt, {"": method}).teach(1) == school.teach(1) != {}


def marks_of(lessons, method):
    answers = School(lessons, {"": method}).cross_validate()["class"]
    return Examiner(lessons, "class").mark(answers, POOLED), answers[POOLED]


@pytest.mark.parametrize("method", ["logistic", "sffs"])
def test_choosing_among_useless_inputs_scores_chance(random, method):
    marks = [marks_of(lessons_of(random, 0.0), method)[0] for _ in range(10)]
    scores = [own.by_reader[POOLED].per_second.value for own in marks]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.04)
    assert sum(own.beats_chance for own in marks) <= 1


def test_intervals_hold_chance_as_often_as_they_say(random):
    def holds_chance():
        lessons = lessons_of(random, 0.0, inputs=4)
        logits, folds = np.empty((600, 2)), lessons.group % 5
        for fold in range(5):  # The nearer class mean, as a cheap learner.
            seen = [(folds != fold) & (lessons.truth["class"] == place) for place in (0, 1)]
            means = np.array([lessons.table[rows].mean(axis=0) for rows in seen])
            logits[folds == fold] = lessons.table[folds == fold] @ means.T
        examiner = Examiner(lessons, "class")
        honest, narrow = (examiner._mark(logits, is_so).per_second for is_so in (True, False))
        return [own.low <= 0.5 <= own.high for own in (honest, narrow)]

    honest, narrow = np.mean([holds_chance() for _ in range(400)], axis=0)
    assert narrow < 0.925 < honest < 0.99


def test_one_good_input_among_many_is_found(random):
    lessons = lessons_of(random, 3.0, inputs=100)
    marks, logits = marks_of(lessons, "sffs")
    assert marks.beats_chance
    expected = balanced_accuracy_score(lessons.truth["class"], logits.argmax(axis=1))
    assert marks.by_reader[POOLED].per_second.value == pytest.approx(expected)


def test_a_fixed_order_of_conditions_shows_in_the_clock_and_silence_scores_chance(random):
    lessons = lessons_of(random, 0.0)
    lessons = replace(lessons, truth={"class": 1.0 * (lessons.elapsed_s >= 30)})
    examiner = Examiner(lessons, "class")
    clock = examiner.answer_by_clock(lessons.group % 5)
    marks = examiner.mark({"clock": clock, "silent": clock * np.nan}, "clock")
    assert [mark.per_second.value for mark in marks.by_reader.values()] == [1, 0.5]


def test_r_agrees_with_numpy(random):
    ratings = random.uniform(-1, 1, 600)
    answers = ratings + random.normal(size=600)
    lessons = replace(lessons_of(random, 0.0), classes=[], truth={"arousal": ratings})
    score = Examiner(lessons, "arousal").mark({"": answers}, "").by_reader[""].per_second
    assert score.low < score.value == pytest.approx(np.corrcoef(ratings, answers)[0, 1])
