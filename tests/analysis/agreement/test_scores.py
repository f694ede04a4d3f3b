import json
from itertools import combinations
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from hsdaemon.analysis.agreement.accounts import Account, Video, gather
from hsdaemon.analysis.agreement.kappa import cohen_kappa
from hsdaemon.analysis.agreement.matching import Judge, confirmed, found_by, paired_emotions
from hsdaemon.analysis.agreement.scores import score
from hsdaemon.analysis.agreement.words import FINER
from hsdaemon.analysis.results import Response
from hsdaemon.errors import RecordingError
from tests.support.daemon import hsdaemon

SIX = list(FINER)
# As in Choy et al.: B2 and B4 both match A1, B6 matches A3, and B8 matches A4.
A = [(30, "p1", "anger"), (70, "p2", "fear"), (120, "p2", "sadness"), (200, "p3", "happiness")]
A += [(300, "p1", "surprise")]
B = [(5, "p1", "anger"), (15, "p1", "anger"), (28, "p2", "anger"), (45, "p1", "anger")]
B += [(72, "p2", "disgust"), (131, "p2", "sadness"), (160, "p3", "happiness")]
B += [(190, "p3", "happiness"), (250, "p1", "fear"), (321, "p1", "surprise")]


def sheet(path, rows, header="time,person,emotion"):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    return path


def results(folder, changes=(), tone=None, people=("p1", "p2", "p3"), emotion=None, **about):
    folder.mkdir(parents=True)
    sheet(folder / "changes.csv", changes, "t,person,emotion")
    people = {person: {"emotion": emotion} for person in people}
    summary = {"file": "a.mp4", "start": 0.1, "end": 400, "people": people} | about
    summary["group"] = {"tone": tone}
    (folder / "summary.json").write_text(json.dumps(summary))
    return folder


def scored(*paths, system=None, seats=None):
    notes = []
    return score(gather(paths, system, seats or {}, notes).values(), 20) | {"notes": notes}


def judge(responses, length_s=100):
    return Judge(map(Response._make, responses), 20, length_s)


def test_the_papers_worked_example(tmp_path):
    files = sheet(tmp_path / "A.csv", A), sheet(tmp_path / "B.csv", B)
    lines = [" ".join(line.split()) for line in hsdaemon("agreement", *files).stdout.splitlines()]
    assert any(line.startswith("a's marks that b has 3/5 60.0 %") for line in lines)
    assert any(line.startswith("b's marks that a has 4/10 40.0 %") for line in lines)
    wider = json.loads(hsdaemon("agreement", *files, "--json", "--window", 30).stdout)
    assert [pair["matched"] for pair in wider["changes"]["chris"]["pairs"]] == [4, 6]


def test_kappa_is_scikit_learns():
    random = Random(0)
    for size in range(20, 80):
        first = random.choices(SIX[: 2 + size % 5], k=size)
        second = [label if random.random() < size / 90 else random.choice(SIX) for label in first]
        ours = cohen_kappa(list(zip(first, second, strict=True)))
        assert ours == pytest.approx(cohen_kappa_score(first, second), abs=1e-12)
    assert cohen_kappa([("a", "b"), ("b", "a")]) == -1
    assert cohen_kappa([("a", "a")] * 3) is None
    assert cohen_kappa([]) is None


def test_emotales_three_raters(data):
    path = data / "speech" / "emotale" / "raters.csv"
    scores = json.loads(hsdaemon("agreement", path, "--json").stdout)
    wide = pd.read_csv(path).pivot(index="file", columns="rater", values="emotion")
    kappas = [cohen_kappa_score(wide[one], wide[other]) for one, other in combinations(wide, 2)]
    pairs = scores["emotion"]["chris"]["pairs"]
    assert [pair["kappa"] for pair in pairs] == pytest.approx(kappas)
    assert [pair["of"] for pair in pairs] == [500] * 3


@pytest.mark.parametrize(("t", "is_matched"), [(12.2, 1), (52.2, 1), (12.19, 0), (52.21, 0)])
def test_the_window_includes_its_edges(t, is_matched):
    assert judge([(t, "p1", "fear")]).saw(Response(32.2, "p1", "fear")) == is_matched


def test_chance_is_what_random_systems_really_score():
    random = Random(1)

    def draw(count):
        people, emotions = random.choices(["p1", "p2"], k=count), random.choices(SIX[:3], k=count)
        return [(random.uniform(0, 100), *rest) for rest in zip(people, emotions, strict=True)]

    raters, system = [judge(draw(8)) for _ in range(4)], draw(12)
    marks = [mark for rater in raters for mark in rater.responses]

    def shares(responses):
        fired = judge(responses)
        ways = found_by(marks, fired), confirmed(fired, raters, 1), confirmed(fired, raters, 3)
        return np.array([np.mean(list(matches), axis=0) for matches in ways])

    for column, choose in ((1, lambda own: random.choice(SIX)), (2, lambda own: own)):
        runs = [
            shares([(random.uniform(0, 100), who, choose(own)) for _, who, own in system])[:, 0]
            for _ in range(400)
        ]
        np.testing.assert_allclose(np.mean(runs, axis=0), shares(system)[:, column], atol=0.015)


def test_a_system_that_fires_all_the_time_matches_everything_and_so_does_chance():
    always = [Response(t, "p1", name) for t in range(0, 100, 2) for name in SIX]
    video = Video({"ann": Account([Response(50, "p1", "fear")])}, Account(always), 100)
    matched = score([video], 20)["changes"]["leido"]["raters_matched"]
    assert matched["share"] == 1
    assert matched["at_random"] > 0.99


def test_changes_are_paired_by_time_and_not_by_emotion():
    first = judge([(10, "p1", "fear"), (12, "p2", "anger"), (90, "p1", "fear")])
    second = judge([(11, "p1", "anger"), (20, "p1", "fear")])
    assert list(paired_emotions(first, second)) == [("fear", "anger")]


def test_leido_over_a_study(tmp_path):
    changes = [(25, "p1", "anger"), (60, "p1", "neutral"), (110, "p2", "sadness")]
    results(tmp_path / "out/one", [*changes, (390, "group", "fear")], "negative")
    results(tmp_path / "out/two", tone="positive")
    rows = [("one.mp4", "ann", *mark, "") for mark in A] + [("One", "bo", *mark, "") for mark in B]
    rows += [("one", "cy", 40, "Ada", "annoyed", ""), ("three", "cy", "", "", "", "mixed")]
    tones = {"ann": "negative positive", "bo": "negative mixed", "cy": "mixed positive"}
    for rater, given in tones.items():
        for video, tone in zip(("one", "two"), given.split(), strict=True):
            rows.append((video, rater, "", "", "", tone))
    path = sheet(tmp_path / "all.csv", rows, "video,rater,time,person,emotion,tone")
    arguments = "agreement", path, "--system", tmp_path / "out", "--person", "Ada=p1"
    scores = json.loads(hsdaemon(*arguments, "--json").stdout)
    leido = scores["changes"]["leido"]
    counts = {key: (row.get("matched"), row.get("of")) for key, row in leido.items()}
    assert counts["raters_matched"] == (6, 16)
    assert (counts["system_matched_by_1"], counts["system_matched_by_3"]) == ((2, 3), (1, 3))
    expected = cohen_kappa_score(" ".join(tones.values()).split(), ["negative", "positive"] * 3)
    assert scores["tone"]["leido"]["pooled"]["kappa"] == pytest.approx(expected)
    shown = hsdaemon(*arguments)
    assert "6/16" in shown.stdout
    assert "no answers for them: 'three'" in shown.stderr


def test_a_change_in_a_video_where_the_raters_saw_none_is_a_false_one(tmp_path):
    for video in ("lively", "calm"):
        results(tmp_path / "out" / video, [(30, "p1", "anger")])
    rows = [("lively", 30, "p1", "anger", ""), ("calm", "", "", "", "neutral")]
    ann = sheet(tmp_path / "ann.csv", rows, "video,time,person,emotion,tone")
    leido = scored(ann, system=tmp_path / "out")["changes"]["leido"]
    assert leido["system_matched_by_1"]["share"] == 0.5


def test_times_count_from_the_start_of_an_xdf_recording(tmp_path):
    out = results(tmp_path / "a", [(5031, "p1", "anger")], file="a.xdf", start=5000, end=5400)
    leido = scored(sheet(tmp_path / "ann.csv", A), system=out)["changes"]["leido"]
    assert leido["raters_matched"]["matched"] == 1


def test_two_files_of_one_name_do_not_become_one_rater_unnoticed(tmp_path):
    (tmp_path / "bo").mkdir()
    scores = scored(sheet(tmp_path / "marks.csv", A), sheet(tmp_path / "bo/marks.csv", B))
    assert "name the same rater and video" in scores["notes"][0]


def test_a_rater_who_marked_nothing_confirms_nothing(tmp_path):
    silent = sheet(tmp_path / "bo.csv", [("neutral",)], "tone")
    [pair] = scored(sheet(tmp_path / "ann.csv", A), silent)["changes"]["chris"]["pairs"]
    assert (pair["rater"], pair["matched"], pair["of"]) == ("ann", 0, 5)


def test_marks_without_a_person_count_for_the_first(tmp_path):
    vague = sheet(tmp_path / "bo.csv", [(35, "angry")], "time,emotion")
    scores = scored(sheet(tmp_path / "ann.csv", A), vague)
    assert scores["changes"]["chris"]["pairs"][1]["share"] == 1
    assert "without a person column" in scores["notes"][0]


def test_the_system_may_be_a_sheet_and_clips_may_be_rated_whole(tmp_path):
    ann = sheet(tmp_path / "ann.csv", A)
    leido = scored(ann, ann, system=sheet(tmp_path / "other.csv", B))["changes"]["leido"]
    assert (leido["raters_matched"]["share"], leido["system_matched_by_1"]["share"]) == (0.6, 0.4)
    for name, emotion in (("a", "fear"), ("b", "anger"), ("c", None)):
        results(tmp_path / "out" / name, people=["p1"], emotion=emotion)
    clips = sheet(tmp_path / "bo.csv", [(f"{name}.ogg", "fear") for name in "abc"], "file,emotion")
    pooled = scored(clips, system=tmp_path / "out")["emotion"]["leido"]["pooled"]
    assert (pooled["matched"], pooled["of"]) == (1, 3)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("one", 5, "Ada", "fear")], "--person NAME=SEAT"),
        ([("one", 4980, "p1", "fear")], "4980 s, but its results last 400 s"),
        ([("nine", 5, "p1", "fear")], "has no answers for 'nine'"),
        ([("", 5, "p1", "fear")], "add a video column"),
        ([("a/one.mp4", 5, "p1", "fear"), ("b/one.mp4", 5, "p1", "fear")], "names that differ"),
        ([("one", "", "p1", "fear"), ("one", "", "p1", "anger")], "need a column named time"),
    ],
)
def test_ratings_that_do_not_fit_the_results_are_refused(tmp_path, rows, message):
    results(tmp_path / "out/one")
    results(tmp_path / "out/two")
    path = sheet(tmp_path / "ann.csv", rows, "video,time,person,emotion")
    with pytest.raises(RecordingError, match=message):
        scored(path, system=tmp_path / "out")


def test_mistakes_on_the_command_line_get_one_message(tmp_path):
    ann = sheet(tmp_path / "ann.csv", A)
    for arguments, message in (
        ((), "nothing to compare"),
        (("--window", "nan"), "--window should be"),
        (("--person", "Ada"), "NAME=SEAT"),
        ((results(tmp_path / "one"),), "give it as --system"),
    ):
        done = hsdaemon("agreement", ann, *arguments)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1)
        assert message in done.stderr


def test_the_sheet_in_the_manual(tmp_path):
    manual = (Path(__file__).parents[3] / "docs" / "agreement.md").read_text(encoding="utf-8")
    (tmp_path / "a.csv").write_text(manual.split("```csv")[1].split("```")[0])
    scores = scored(tmp_path / "a.csv")
    assert [(pair["matched"], pair["of"]) for pair in scores["changes"]["chris"]["pairs"]] == [
        (1, 3),
        (1, 1),
    ]
    assert scores["tone"]["chris"]["pooled"]["share"] == 1
    assert all(f"| {name} | {', '.join(words)} |" in manual for name, words in FINER.items())
