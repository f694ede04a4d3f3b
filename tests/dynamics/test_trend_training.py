"""``train`` and ``evaluate`` with ``--target trend``, on recordings whose truth is known."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from hsdaemon.config.file import load_config
from hsdaemon.config.lexicon import shipped_lexicon
from hsdaemon.config.trend_model import shipped_model, shipped_path
from hsdaemon.errors import HsdaemonError
from hsdaemon.learning.request import Request
from hsdaemon.learning.study import Study, find_sources
from hsdaemon.learning.trend.ablation import Arm, hits_of, predict, run_arms
from hsdaemon.learning.trend.pairs import find_pairs
from hsdaemon.learning.trend.shipped import skin_pairs
from hsdaemon.learning.trend.task import run
from hsdaemon.learning.trend.views import shuffled, view
from tests.support import waves
from tests.support.daemon import hsdaemon
from tests.support.engine import track
from tests.support.trends import at, follow

PAGE = (Path(__file__).parents[2] / "docs" / "trends.md").read_text()
SPELL_S, SPELLS = 10, 24
T = waves.clock(SPELL_S * SPELLS, 20)


def conductance(ratings):
    """In this lab, against all expectation, conductance falls when arousal is rated higher."""
    level = np.convolve(np.repeat(ratings, SPELL_S * 20), np.ones(20) / 20)[: len(T)]
    return waves.eda(T) - level


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("lab") / "study", ["file,subject,start,end,arousal"]
    folder.mkdir()
    for person in range(4):
        ratings = np.random.default_rng(person).uniform(-1, 1, SPELLS).round(2)
        np.savez(folder / f"{person}.npz", eda=conductance(ratings), eda_rate=20)
        rows += [
            f"{person}.npz,s{person},{at * SPELL_S},{(at + 1) * SPELL_S},{rating}"
            for at, rating in enumerate(ratings)
        ]
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


def evaluated(data, out, **asked):
    request = Request(out, load_config(None), **asked)
    run(Study(find_sources([data]), out, request.config), request)
    return json.loads((out / "scores.json").read_text())


def test_the_page_s_commands_learn_a_lab_s_own_direction(lab, models):
    train, *others = (
        shlex.split(line) for line in re.findall("^hsdaemon (.* trend.*)", PAGE, re.M)
    )
    done = hsdaemon(*train, cwd=lab.parent)
    assert done.returncode == 0, done.stderr
    scores = json.loads((lab.parent / "trained" / "scores.json").read_text())
    assert (scores["window_s"], scores["change"], list(scores["pairs"])) == (5, 0.2, ["arousal"])
    assert scores["accuracy"]["features"]["arousal"]["low"] > 85
    assert scores["accuracy"]["published estimates, differenced"]["arousal"]["high"] < 50
    assert "Direction of change" in (lab.parent / "trained" / "report.html").read_text()

    (lab.parent / "c.toml").write_text("\n".join(done.stdout.splitlines()[-2:]))
    settings = load_config(lab.parent / "c.toml").trend
    skin = track("eda", T, conductance(np.resize([-0.5, -0.5, 0.5, 0.5], SPELLS)), 20, unit="uS")
    estimates = follow(skin, rate_hz=2, **dict(settings))
    assert settings.window_s == 5
    assert at(estimates, 104).trend["arousal"] > 0.7 > 0.3 > at(estimates, 124).trend["arousal"]

    given, ablation = (hsdaemon(*command, cwd=lab.parent).stdout for command in others)
    assert re.search(r"the given model +\| (9\d|100)\.", given)
    assert re.search(r"lasca, shuffled lexicon +\| (9\d|100)\.", ablation)
    assert "lasca less random embeddings" in ablation


def test_shuffled_labels_give_chance(lab, tmp_path):
    accuracy = evaluated(lab, tmp_path, shuffle=True, methods=("features",))["accuracy"]
    assert accuracy["features"]["arousal"]["value"] == pytest.approx(50, abs=9)


@pytest.mark.parametrize(
    ("asked", "complaint"),
    [
        ({"methods": ("fisher",)}, "no method for trends; use estimates"),
        ({"window_s": 0.0}, "--window-s should be 1 to 30"),
        ({"change": 20.0}, "such as 0.1 or 0.2"),
        ({"change": 0.95}, "too few labels"),
        ({"classes": ("rest",)}, "learns from ratings"),
        ({"model": shipped_path("features"), "window_s": 5.0}, "its window already"),
    ],
)
def test_a_mistake_is_named(lab, tmp_path, asked, complaint):
    with pytest.raises(HsdaemonError, match=complaint):
        evaluated(lab, tmp_path, **asked)


def test_a_model_for_other_channels_is_refused(lab, tmp_path):
    model = shipped_model("features")
    voice_only = model.model_copy(update={"learners": model.learners[:1]})
    (tmp_path / "voice.json").write_text(voice_only.model_dump_json())
    with pytest.raises(HsdaemonError, match="made for other features: it reads voice"):
        evaluated(lab, tmp_path, model=tmp_path / "voice.json")


def test_a_pair_needs_the_change_and_both_windows_rated():
    t = np.arange(1, 31) / 2
    rated = {"arousal": np.repeat([0, 0.5, 0.2, np.nan, -1], 6)}
    for change, directions in (0.1, [1, -1]), (0.2, [1]):
        pairs = find_pairs("s", t, {"t": t}, rated, window_s=3, change=change, every_s=3)
        assert pairs.directions.tolist() == [[direction, 0, 0] for direction in directions]
        assert pairs.columns["t"].tolist() == [6, 9][: len(directions)]


def test_a_shuffled_lexicon_has_the_same_words_on_other_features():
    real, dealt = (lexicon["face"] for lexicon in (shipped_lexicon(), shuffled(shipped_lexicon())))
    assert {entry.high for entry in real.values()} == {entry.high for entry in dealt.values()}
    assert np.mean([real[name].high == dealt[name].high for name in real]) < 0.2


def test_case_s_arousal_is_followed_better_than_by_chance(data):
    pairs = skin_pairs(data, 3.0, 0.1)
    unseen = run_arms(pairs, [Arm("measures")], shipped_lexicon())["measures"]
    shipped = predict(shipped_model("estimates").learners, view(pairs, "estimates", {}))
    assert np.nanmean(unseen[:, 0]) > 0.57
    assert np.nanmean(hits_of(pairs, shipped)[:, 0]) > 0.55
