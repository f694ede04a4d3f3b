import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from hsdaemon.learning.biosignals import collect_all, read_corpora, train
from hsdaemon.learning.fitting import Lesson, beats_chance, fit_and_check
from hsdaemon.learning.scores import auroc
from hsdaemon.models.linear import shipped_models


def test_auroc_agrees_with_scikit_learn_and_counts_unknown_as_chance():
    random = np.random.default_rng(0)
    truth = random.integers(2, size=500).astype(float)
    estimate = np.round(truth + random.normal(size=500))
    assert auroc(truth, estimate) == pytest.approx(roc_auc_score(truth, estimate))
    assert auroc(np.array([0, 0, 1.0, 1]), np.array([0, 0, 1, np.nan])) == 0.75


@pytest.mark.parametrize("strength", [0.0, 1.0])
def test_only_a_real_cue_beats_chance(strength):
    random, lessons = np.random.default_rng(0), []
    for person in range(30):
        target = random.choice([0, 0.6], 100)
        cues = {"cue": strength * target + random.normal(0, 0.3, 100)}
        lessons.append(
            Lesson("ab"[person % 2], str(person), cues, target, np.ones(100), target == 0)
        )
    assert beats_chance(fit_and_check(lessons)[1]) == bool(strength)


@pytest.mark.timeout(400)
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")  # It forks workers.
def test_the_recipe_gives_the_shipped_weights(data):
    def numbers(models):
        return {
            (name, axis, term.cue, part): value
            for name, model in models.items()
            for axis, fit in model.axes.items()
            for term in fit.terms
            for part, value in (
                ("weight", term.weight),
                ("intercept", fit.intercept),
                ("sd", fit.sd),
            )
        }

    models, _ = train(collect_all(read_corpora(data / "physio")))
    assert numbers(models) == pytest.approx(numbers(shipped_models()), abs=0.01)
