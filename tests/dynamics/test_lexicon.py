"""The lexicon, and ``[trend]`` as users write it."""

import re
from pathlib import Path

import pytest

from hsdaemon.channels.face_columns import SHAPE_COLUMNS
from hsdaemon.channels.registry import CHANNELS
from hsdaemon.channels.voice import MFCC
from hsdaemon.config.file import load_config
from hsdaemon.config.lexicon import shipped_lexicon
from hsdaemon.config.recipe import Recipe
from hsdaemon.config.trend_model import SOURCES, shipped_model, shipped_path
from hsdaemon.errors import ConfigError
from tests.support.daemon import hsdaemon
from tests.support.trends import CALM, SMILING, follow, shown

PAGE = (Path(__file__).parents[2] / "docs" / "trends.md").read_text()


def configured(folder, lexicon="", more=""):
    (folder / "words.toml").write_text(lexicon, encoding="utf-8")
    (folder / "c.toml").write_text(f'[trend]\nlexicon = "words.toml"\n{more}')
    return load_config(folder / "c.toml")


def test_every_entry_is_of_a_real_feature_and_in_three_to_six_words():
    for kind, entries in shipped_lexicon().items():
        channel = CHANNELS[{"heart": "ppg"}.get(kind, kind.rpartition("_")[2])]
        assert entries.keys() <= set(channel.feature_names)
        for entry in entries.values():
            assert bool(entry.step) != bool(entry.factor)
            assert all(3 <= len(words.split()) <= 6 for words in (entry.high, entry.low) if words)
    assert shipped_lexicon()["face"].keys() == set(SHAPE_COLUMNS) - {"neutral_score"}
    assert shipped_lexicon()["voice"].keys() >= set(MFCC)


@pytest.mark.parametrize("method", SOURCES)
def test_the_shipped_models_read_only_what_there_is(method):
    for name in (name for learner in shipped_model(method).learners for name in learner.first):
        kind, _, key = name.partition(".")
        assert key in shipped_lexicon()[kind] or re.match("arousal|pleasure|stance|meaning_", key)


def test_the_page_s_lexicon_changes_the_words_and_travels_with_the_recipe(tmp_path):
    lexicon = next(
        block for block in re.findall(r"```toml\n(.*?)```", PAGE, re.S) if "[face]" in block
    )
    saved = configured(tmp_path, lexicon).recipe.model_dump(mode="json")
    (tmp_path / "words.toml").unlink()
    smirking = SMILING | {"brow_down_left_score": 0.9}
    settings = dict(Recipe.model_validate(saved).trend)
    assert (
        follow(shown("face", CALM, smirking), **settings)[-1].why == "Face: zygomatic pull, AU12."
    )


def test_the_printed_lexicon_overrides_nothing_and_says_who_wrote_it(tmp_path):
    printed = hsdaemon("models", "lexicon").stdout
    assert "A language model wrote these entries" in printed
    assert configured(tmp_path, "\ufeff" + printed).trend.lexicon == {}


@pytest.mark.parametrize(
    ("lexicon", "complaint"),
    [
        ('[face]\nmouth_smlie_left_score.high = "x"', "is it face.mouth_smile_left_score?"),
        ('[face]\nmouthSmileLeft.high = "x"', "is it face.mouth_smile_left_score?"),
        ('[vioce.pitch_hz]\nhigh = "x"', "is it voice.pitch_hz?"),
        ('[ecg.heart_rate_bpm]\nhigh = "x"', "is it heart.heart_rate_bpm?"),
        (
            '[voice.pitch_hz]\nhihg = "x"',
            "voice.pitch_hz: hihg: there is no such key here; is it high?",
        ),
        ('[voice]\npitch_hz = "x"', 'write it as { high = "words"'),
        ('pitch_hz = "x"', "belong in a table"),
        ("[voice.pitch_hz]\nstep = 3", "set by factor, not by step"),
        ("[voice.pitch_hz]\nusual = 0", "above 0"),
        ("[voice.energy_db]\nstep = 0", "greater than 0"),
        ("[voice.energy_db]\nstep = nan", "finite"),
        ('[voice.energy_db]\nusual = "mean"', 'a number or "before"'),
        ('[voice.energy_db]\nhigh = "\\u001b[2J"', "cannot be printed"),
        (f'[voice.energy_db]\nhigh = "{"x" * 81}"', "at most 80"),
        ("[voice", "not valid TOML"),
    ],
)
def test_a_mistake_in_the_lexicon_is_named(tmp_path, lexicon, complaint):
    with pytest.raises(ConfigError, match=f"words.toml.*{re.escape(complaint)}"):
        configured(tmp_path, lexicon)


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ('method = "lasagne"', "'lasca'"),
        ("window_s = 0.2", "window_s"),
        ("window_s = 3.2", "multiple of 0.5"),
        ('lexicon = "absent.toml"', "cannot read"),
        ("lexicon = { face = {} }", "should name a file"),
        ("model = 3", "should name a file"),
        ('model = "c.toml"', "is not a model from"),
        (f'model = "{shipped_path("features")}"\nwindow_s = 5', "trained with window_s = 3.0"),
    ],
)
def test_a_mistake_in_the_table_is_named(tmp_path, table, complaint):
    (tmp_path / "c.toml").write_text(f"[trend]\n{table}")
    with pytest.raises(ConfigError, match=re.escape(complaint)):
        load_config(tmp_path / "c.toml")
