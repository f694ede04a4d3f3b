import re
from pathlib import Path

import pytest

from hsdaemon.affect import AXES
from hsdaemon.channels.registry import CHANNELS
from hsdaemon.config.file import load_config
from hsdaemon.config.readings import CONTEXT, READINGS
from hsdaemon.errors import ConfigError
from hsdaemon.fusion.context import OF_THE_PERSON
from hsdaemon.fusion.fuzzy import membership
from hsdaemon.models.linear import shipped_models
from tests.support.fusion import RACING_HEART, Panel, feels

PAGE = (Path(__file__).parents[2] / "docs" / "fusion.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)
RULES = next(example for example in EXAMPLES if "[[rule]]" in example)
FUZZY = '[fusion]\nmethod = "fuzzy"\nrules = "my-rules.toml"\n'


def load(folder, rules=RULES, config=FUZZY):
    (folder / "my-rules.toml").write_text(rules, encoding="utf-8")
    (folder / "lab.toml").write_text(config, encoding="utf-8")
    return load_config(folder / "lab.toml").fusion


def by_rules(folder, rules=RULES):
    return Panel("ecg", "rsp", "eda", "face", method="fuzzy", rules=load(folder, rules).rules)


@pytest.mark.parametrize("example", [example for example in EXAMPLES if example != RULES])
def test_the_pages_configurations_load(tmp_path, example):
    fusion = load(tmp_path, config=example)
    assert (fusion.rules is not None) == ("fuzzy" in example)
    assert bool(fusion.prior) == ("prior" in example)


def test_the_pages_rules_fire_by_degree_and_are_named(tmp_path):
    panel = by_rules(tmp_path)
    fused = panel.show("ecg", heart_rate_bpm=95.0).after()
    assert fused.extras["rules"] == pytest.approx({"At ease": 0.25, "Worked up": 0.75})
    assert fused.axes["arousal"][0] == pytest.approx(0.75 * 0.7 - 0.25 * 0.1)
    assert panel.show("ecg", heart_rate_bpm=60.0).after().extras["rules"] == {"At ease": 1.0}


def test_or_takes_what_is_known_and_and_needs_all(tmp_path):
    panel = by_rules(tmp_path).show("rsp", rate_per_min=30.0)
    assert panel.after().weights == pytest.approx({"rsp": 1.0})
    both = by_rules(tmp_path, RULES.replace(" or ", " and ")).show("rsp", rate_per_min=30.0)
    assert both.after().axes == {}
    assert both.show("ecg", heart_rate_bpm=120.0).after().weights == {"ecg": 0.5, "rsp": 0.5}


def test_a_rule_that_barely_fires_says_little(tmp_path):
    mean, sd = by_rules(tmp_path).show("rsp", rate_per_min=17.0).after().axes["arousal"]
    assert mean == pytest.approx(0.07)
    assert sd > 0.5


def test_only_deferred_sources_count_without_a_rule(tmp_path):
    panel = by_rules(tmp_path).show("eda", cues={"surge": 0.6}).show("face", feels(anger=0.9))
    assert list(panel.after().weights) == ["face"]


def test_a_channel_of_no_quality_fires_nothing(tmp_path):
    fused = by_rules(tmp_path).show("ecg", quality=0.1, heart_rate_bpm=120.0).after()
    assert (fused.axes, fused.extras["rules"]) == ({}, {})


def test_a_rule_can_read_the_context(tmp_path):
    rules = RULES.replace("pulse is not fast", "pulse is not fast and mouth is moving")
    rules += '[input.mouth]\nreads = "context.speaking"\nterms = { moving = [0, 1] }\n'
    panel = by_rules(tmp_path, rules).show("ecg", heart_rate_bpm=60.0)
    assert panel.show("face", speaking_share=0.0).after().extras["rules"] == {}
    assert panel.show("face", speaking_share=1.0).after().extras["rules"] == {"At ease": 1.0}


@pytest.mark.parametrize(
    ("channel", "features", "axis", "sign"),
    [
        ("temp", {"slope_c_per_min": 0.6}, "stance", 1),
        ("temp", {"slope_c_per_min": -0.6}, "stance", -1),
        ("brow", {"level_mean_norm": 4.0}, "pleasure", -1),
        ("cheek", {"level_mean_norm": 4.0}, "pleasure", 1),
        ("rsp", {"rate_mean_per_min": 6.0}, "pleasure", 1),
    ],
)
def test_the_shipped_rules_follow_the_published_cues(channel, features, axis, sign):
    panel = Panel("ecg", channel, method="fuzzy").show("ecg", cues=RACING_HEART)
    assert sign * panel.show(channel, **features).after().axes[axis][0] > 0.2


def test_terms_are_ramps_peaks_and_plateaus():
    shapes = ([0, 4], [4, 0], [0, 2, 4], [0, 1, 3, 5])
    assert [[membership(x, corners) for x in (-1, 1, 3, 4.5)] for corners in shapes] == [
        [0, 0.25, 0.75, 1],
        [1, 0.75, 0.25, 0],
        [0, 0.5, 0.5, 0],
        [0, 1, 1, 0.25],
    ]


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("heart.heart_rate_bpm", "heart.heartrate_bpm", "pulse, reads: .* is it heart_rate_bpm"),
        ("heart.heart_rate_bpm", "ecg.heart_rate_bpm", "'ecg' is no source"),
        ("pulse is not fast", "puls is not fast", "'At ease', 'puls' is no input; is it pulse"),
        ("pulse is not fast", "pulse is slow", "'slow' is no term of pulse; choose from fast"),
        ("pulse is not fast", "pulse > 80", "rule 1, when: 'pulse > 80' should read INPUT is"),
        ("pulse is not fast", "pulse is fast and", "should read"),
        ("arousal = 0.7", "valence = 0.7", "rule 2, then: 'valence' is no axis"),
        ("arousal = 0.7", "arousal = 7", "less than or equal to 1"),
        ("[80, 100]", "[80]", "2, 3 or 4 numbers"),
        ("[80, 100]", "[80, 100, 90]", "must rise"),
        ("[80, 100]", "[80, nan]", "finite"),
        ("Worked up", "At ease", "two rules are named"),
        ("heart.heart_rate_bpm", "context.exertion", "context alone"),
        ('"face"', '"faces"', "defer_to: .* is it face"),
        ("[[rule]]", "[[rule]", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_at_load(tmp_path, right, wrong, message):
    assert right in RULES
    with pytest.raises(ConfigError, match=f"my-rules.toml.*{message}"):
        load(tmp_path, RULES.replace(right, wrong))


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [("my-rules", "gone", "cannot read .*gone.toml"), ("fuzzy", "weighted", "only with method")],
)
def test_rules_that_would_not_be_used_are_refused(tmp_path, right, wrong, message):
    with pytest.raises(ConfigError, match=message):
        load(tmp_path, config=FUZZY.replace(right, wrong))


@pytest.mark.parametrize("source", READINGS)
def test_every_reading_on_offer_exists(source):
    if source == CONTEXT:
        real = {"exertion", *(name for gauge in OF_THE_PERSON.values() for name in gauge)}
    else:
        kind = {"heart": "ecg", "brow": "emg", "cheek": "emg"}.get(source, source)
        model = shipped_models().get(source)
        cues = [term.cue for term in model.axes["arousal"].terms] if model else []
        real = {*CHANNELS[kind].feature_names, *cues, *AXES}
    assert set(READINGS[source]) <= real
    assert f"`{source}`" in PAGE
