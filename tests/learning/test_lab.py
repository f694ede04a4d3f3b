"""``train`` and ``evaluate`` on a made-up study, and the daemon on what they make."""

import json
import shutil

import msgpack
import numpy as np
import pytest

from hsdaemon.channels.speech import probabilities
from hsdaemon.channels.told import Label, Labels
from hsdaemon.config.file import Config, load_config
from hsdaemon.engine.engine import Engine
from hsdaemon.errors import HsdaemonError
from hsdaemon.learning.lab.questions import pose
from hsdaemon.learning.lab.school import POOLED, answer
from hsdaemon.learning.lab.task import run
from hsdaemon.learning.request import LeaveOut, Request, Target
from hsdaemon.learning.study import Study, find_sources
from hsdaemon.recording.playback import Playback
from tests.support.browser import chromium
from tests.support.daemon import Daemon, hsdaemon
from tests.support.engine import drive
from tests.support.files import table
from tests.support.study import RATINGS, REST, START_S, WORK, streams_of, write_labels, write_study
from tests.support.xdf import Recorded, chunk, header, write_xdf

RATED = {REST: "calm arousal=-0.5 pleasure=0.5", WORK: "film arousal=0.7, pleasure=-0.4"}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("study"))


@pytest.fixture(scope="module")
def trained(files, tmp_path_factory):
    """Train as the manual does, and give the folder with a configuration that names the model."""
    folder = tmp_path_factory.mktemp("trained")
    done = hsdaemon("train", files[0].parent, "--out", "stress", "--jobs", 2, cwd=folder)
    assert done.returncode == 0, done.stderr
    assert "chance 0.50" in done.stdout
    (folder / "lab.toml").write_text('[models]\nfile = "stress/model.json"\n')
    return folder


@pytest.fixture
def teach(trained, tmp_path):
    """Run in this process, with what the engine saw of the study already there."""
    shutil.copytree(trained / "stress/observed", tmp_path / "out/observed")

    def teach(*data, leave_out=None, config=None, **asked):
        request = Request(tmp_path / "out", config or Config(), wants_model=True, **asked)
        run(Study(find_sources(data), request.out, request.config, leave_out=leave_out), request)
        return json.loads((request.out / "scores.json").read_text())

    return teach


def score(scores, question="class", reader=POOLED):
    return scores["questions"][question]["by_reader"][reader]["per_second"]["value"]


def configure(folder, settings=""):
    (folder / "lab.toml").write_text(f'{settings}\n[models]\nfile = "out/model.json"\n')
    return load_config(folder / "lab.toml")


def inputs_of(path, config):
    with Playback(path, config) as playback:
        return [*playback.routes, *playback.play(10)]


def scored_answers(path, config, out):
    """Give the answers that ``evaluate`` scores, and which seconds they are for."""
    sittings = Study(find_sources([path]), out, config).observe()
    _, lessons = pose(sittings, Request(out, config), config.models.file, "people", [])
    times = sittings[0].t[sittings[0].stretch >= 0]
    return answer(config.models.file.classifiers, lessons, lessons.table), times


def test_markers_teach_classes_that_hold_for_unseen_people(trained):
    scores = json.loads((trained / "stress/scores.json").read_text())
    assert (scores["target"], scores["left_out"], scores["groups"]) == ("classes", "people", 4)
    marks = scores["questions"]["class"]
    assert marks["classes"] == [WORK, REST]
    assert marks["beats_chance"]
    assert score(scores) > 0.85
    assert np.sum(marks["confusion"], axis=1).tolist() == [480, 480]


def test_the_report_shows_its_parts_and_keeps_names_as_text(trained):
    with chromium() as page:
        page.get((trained / "stress/report.html").as_uri())
        text = page.find_element("tag name", "main").text
        clouds = page.find_elements("css selector", '[aria-label="Fisher plot"] path')
        fills = {cloud.value_of_css_property("fill") for cloud in clouds}
        middles = [cloud.rect["x"] + cloud.rect["width"] / 2 for cloud in clouds]
    for part in ("Confusion matrix", "Chosen features", "ecg.heart_rate", "chance", WORK):
        assert part in text
    assert len(fills - {"none"}) == 2
    assert abs(middles[0] - middles[1]) > 100


def test_analyze_writes_the_very_probabilities_that_are_scored(trained, tmp_path):
    *signals, markers = streams_of(5)
    for signal in signals:  # Someone else comes after the seat has stood empty.
        signal.times = np.append(signal.times, signal.times + 480)
        signal.values = np.append(signal.values, signal.values * 1.5)
    new = write_xdf(tmp_path / "new.xdf", *signals, markers, every_s=10)
    done = hsdaemon("analyze", new, "--out", tmp_path, "-c", trained / "lab.toml", "--no-report")
    assert done.returncode == 0, done.stderr
    rows = {float(row["t"]): row for row in table(tmp_path / "new/estimates.csv")}
    assert [rows[START_S + t]["class"] for t in (0.5, 50, 110)] == ["", REST, f"'{WORK}"]
    answers, times = scored_answers(new, load_config(trained / "lab.toml"), tmp_path)
    written = [float(rows[t][f"class.{REST}_p"] or "nan") for t in times]
    np.testing.assert_allclose(written, probabilities(answers["class"][POOLED])[:, 1], atol=1e-3)


def test_the_daemon_publishes_the_classes(trained, files, tmp_path):
    settings = f'[models]\nfile = "{trained}/stress/model.json"'
    daemon = Daemon(tmp_path, settings, "--replay", files[1], "--speed", 40)
    with daemon, daemon.listen("emotion/p1/") as listener:
        message = listener.first(lambda message: message["t"] >= START_S + 100)
    assert message["class"] == WORK
    assert message["classes"][WORK] == pytest.approx(1 - message["classes"][REST])


@pytest.mark.parametrize("method", ["fisher", "sffs", "hybrid", "thresholds", "cues"])
def test_each_method_learns_and_is_chosen_per_channel(teach, files, method):
    scores = teach(*files, methods=(method, "eda=logistic"))
    assert scores["questions"]["class"]["methods"] == {
        "ecg": method,
        "eda": "logistic",
        "joined": method,
    }
    assert score(scores, reader="ecg") > (0.6 if method == "cues" else 0.7)


def test_ratings_in_a_table_teach_axes_that_the_engine_then_gives(teach, files, tmp_path):
    shutil.copytree(files[0].parent, tmp_path / "study")
    scores = teach(write_labels(sorted((tmp_path / "study").iterdir())))
    assert list(scores["questions"]) == ["arousal", "pleasure"]
    assert score(scores, "pleasure") > 0.8
    config = configure(tmp_path, "rate_hz = 1")
    new = write_xdf(tmp_path / "new.xdf", *streams_of(5, RATED), every_s=10)
    estimates = drive(inputs_of(new, config), Engine(config.recipe)).estimates
    estimates = [estimate for estimate in estimates if estimate.person == "p1"]
    votes = [vote.decision.axes for e in estimates for vote in e.votes if vote.channel == "ecg"]
    expected = scored_answers(new, config, tmp_path)[0]["pleasure"]["ecg"]
    np.testing.assert_allclose([own.get("pleasure", [np.nan])[0] for own in votes], expected)
    assert estimates[115].axes["pleasure"][0] < -0.1 < 0.1 < estimates[175].axes["pleasure"][0]


@pytest.mark.parametrize("target", [Target.AXES, Target.QUADRANTS])
def test_the_joined_classifier_copes_with_a_missing_channel_and_is_restored(
    teach, tmp_path, target
):
    teach(*write_study(tmp_path / "rated", texts=RATED, people=3), target=target)
    config = configure(tmp_path, 'rate_hz = 2\n[fusion]\nmethod = "features"')
    items = inputs_of(write_xdf(tmp_path / "new.xdf", streams_of(3)[0], every_s=10), config)
    whole, engine = drive(items, Engine(config.recipe)), Engine(config.recipe)
    working, resting = whole.estimates[230], whole.estimates[350]
    if target == Target.AXES:
        assert working.axes["pleasure"][0] < resting.axes["pleasure"][0] - 0.2
    else:
        assert (working.extras["class"], resting.extras["class"]) == ("anger", "bliss")
    before = drive(items[:301], engine)
    after = drive(items[301:], Engine.restore(msgpack.unpackb(msgpack.packb(engine.save()))))
    assert [(e.axes, e.extras) for e in before.estimates + after.estimates] == [
        (e.axes, e.extras) for e in whole.estimates
    ]


def test_self_reports_label_a_recording_without_markers(teach, tmp_path):
    stream = Labels.stream("labels", "p1.labels", "p1")
    for number in range(3):
        _, eda, markers = streams_of(number)
        times = markers.times + 59
        rows = [
            Label(t, 30, None, {"arousal": RATINGS[condition][0]}).row(t)
            for t, condition in zip(times, markers.values, strict=True)
        ]
        columns = tuple((label, "") for label in Labels.columns)
        told = Recorded(stream.name, stream.type, 0, times, np.array(rows), columns)
        write_xdf(path := tmp_path / f"sub-{number}.xdf", eda, told, every_s=10)
        source = f"<source_id>{stream.source_id}</source_id></info>".encode()
        plain = b"\2\0\0\0" + header(told)
        signed = chunk(2, plain.replace(b"</info>", source))
        path.write_bytes(path.read_bytes().replace(chunk(2, plain), signed))
    scores = teach(tmp_path)
    assert (scores["target"], scores["seconds"]) == ("axes", 3 * 4 * 30)
    assert score(scores, "arousal") > 0.8


def test_one_person_has_whole_days_left_out(teach, tmp_path):
    for day in range(3):
        for part in range(2):
            name = f"sub-ann_ses-{day}_run-{part}.xdf"
            write_xdf(tmp_path / name, *streams_of(day + part)[1:], every_s=10)
    scores = teach(tmp_path)
    assert (scores["left_out"], scores["groups"], scores["folds"]) == ("days", 3, 3)
    with pytest.raises(HsdaemonError, match=r"too few labels: whole people .* cover 1"):
        teach(tmp_path, leave_out=LeaveOut.PEOPLE)


def short_recording(path, number, texts=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_xdf(path, *streams_of(number, texts, stretch_s=10)[1:])


def observe(folder, *data):
    study = Study(find_sources(data), folder, Config())
    return study.observe(), study.notes


def test_folders_say_who_and_when_and_a_copy_is_noticed(tmp_path):
    names = {
        "sub-P_01/ses-2027-03-01/sub-P_01_ses-2027-03-01_run-1.xdf": ("p_1", "2027-03-01"),
        "sub-P_01/rest.xdf": ("p_1", ""),
        "sub-P_01/sub-9_ses-2.xdf": ("9", "2"),
    }
    files = [short_recording(tmp_path / "recordings" / n, at) for at, n in enumerate(names)]
    (tmp_path / "recordings/._rest.xdf").write_text("as macOS leaves it")
    sittings, notes = observe(tmp_path, tmp_path / "recordings")
    assert {s.file: (s.group, s.day) for s in sittings} == dict(
        zip(files, names.values(), strict=True)
    )
    assert (notes, len(list((tmp_path / "recordings").iterdir()))) == ([], 2)
    copy = shutil.copy(files[0], tmp_path / "sub-8.xdf")
    [note] = observe(tmp_path, files[0], copy)[1]
    assert "hold the same signals" in note


def test_a_marker_names_its_ratings_as_a_table_may(tmp_path):
    texts = {REST: "Film Valence: 0,5 arousal=1e-05"}
    [sitting], _ = observe(tmp_path, short_recording(tmp_path / "a.xdf", 1, texts))
    ratings = [sitting.ratings[axis][0] for axis in ("arousal", "pleasure")]
    assert (sitting.condition[0], ratings) == ("Film", [1e-5, 0.5])


def test_a_trace_on_another_scale_is_refused(tmp_path):
    np.savez(tmp_path / "a.npz", eda=np.ones(40), eda_rate=4, arousal_trace=[5, 9], trace_rate=1)
    (tmp_path / "labels.csv").write_text("file,subject\na.npz,ann")
    with pytest.raises(HsdaemonError, match="rescale its arousal_trace"):
        observe(tmp_path, tmp_path)


def test_warnings_of_a_useless_model_and_of_an_earlier_one(teach, files, tmp_path):
    shutil.copytree(files[0].parent, tmp_path / "study")
    labels, out = write_labels(sorted((tmp_path / "study").iterdir())), tmp_path / "out"
    (out / "model.json").touch()
    study = Study(find_sources([labels]), out, Config())
    lines = run(study, Request(out, Config(), shuffle=True))
    assert "Warning: arousal: the model is not shown to be better than chance" in lines
    assert "Warning: arousal: the daemon does as well without this model" in lines
    assert "model.json is from an earlier run" in study.notes[-1]
    labels.write_text(labels.read_text().replace("pleasure", "liking"))
    with pytest.raises(HsdaemonError, match="need ratings of both arousal and pleasure"):
        teach(labels, target=Target.QUADRANTS)


def test_conditions_are_joined_into_classes(tmp_path):
    renamed = write_study(tmp_path / "recordings", people=3, stretch_s=20, texts={REST: "Rest"})
    odd = streams_of(3, {WORK: "interview"}, stretch_s=20)
    write_xdf(renamed[0].with_name("sub-3.xdf"), *odd, every_s=10)
    classes = ("--class", "rest", "--class", "busy=*work*,interview")
    done = hsdaemon("train", "recordings", "--out", "stress", *classes, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    marks = json.loads((tmp_path / "stress/scores.json").read_text())["questions"]["class"]
    assert (marks["classes"], np.sum(marks["confusion"])) == (["busy", "rest"], 4 * 80)


def test_times_may_be_on_the_recordings_clock_but_not_beyond_it(teach, files, tmp_path):
    shutil.copytree(files[0].parent, tmp_path / "study")
    copies = sorted((tmp_path / "study").iterdir())
    asked = {"classes": ("REST", "busy=*work*"), "methods": ("none", "ecg=fisher")}
    scores = teach(write_labels(copies), **asked)
    assert scores["questions"]["class"]["classes"] == ["REST", "busy"]
    assert teach(write_labels(copies, START_S), **asked) == scores
    with pytest.raises(HsdaemonError, match="lasts 240 s, and its labels go from 9000 to 9240 s"):
        teach(write_labels(copies, 9000))


def test_evaluate_scores_a_finished_model_on_one_new_person(trained, tmp_path):
    new = write_xdf(tmp_path / "sub-new.xdf", *streams_of(5), every_s=10)
    done = hsdaemon("evaluate", new, "--model", trained / "stress/model.json", "--out", tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert score(json.loads((tmp_path / "scores.json").read_text())) > 0.85
    assert not (tmp_path / "model.json").exists()


@pytest.mark.parametrize(
    ("people", "asked", "message"),
    [
        (2, {}, "too few labels: whole people are left out, which takes 3"),
        (4, {"classes": ("rest",)}, "only one class, 'rest'"),
        (4, {"classes": ("rest", "wrok")}, "no condition is called 'wrok'; the labels have"),
        (4, {"classes": ("a=rest", "b=r*")}, "'rest' is in both a and b"),
        (4, {"target": Target.AXES}, "the labels have no ratings"),
        (4, {"methods": ("svm",)}, "the methods are logistic, fisher"),
        (4, {"methods": ("emg=fisher",)}, "the usable channels are ecg, eda"),
        (4, {"methods": ("none",)}, "no channel"),
    ],
)
def test_what_cannot_be_learned_is_said(teach, files, people, asked, message):
    with pytest.raises(HsdaemonError, match=message):
        teach(*files[:people], **asked)


def test_a_class_of_too_few_people_is_named(teach, files, tmp_path):
    odd = write_xdf(tmp_path / "sub-odd.xdf", *streams_of(4, {WORK: "nap"}), every_s=10)
    assert "left out, for want of 20 s in all, from 3 people: 'nap'" in teach(*files, odd)["notes"]
    with pytest.raises(HsdaemonError, match="too few labels of 'nap'"):
        teach(*files, odd, classes=("nap", "rest"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ecg.sdnn_ms", "ecg.sdnn_s", r"made for other features: it reads ecg\.sdnn_s.*sdnn_ms"),
        ('"format":1', '"format":2', "in model format 2"),
        ('"low":[', '"low":[0,', "its numbers do not fit its inputs"),
        ('"low":[', '"low":[NaN,', "is damaged"),
        ('"classes":[', '"classes":["more",', "does not fit its classes"),
        ("{", "\x80", "is no model"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(trained, tmp_path, old, new, message):
    (tmp_path / "out").mkdir()
    text = (trained / "stress/model.json").read_text()
    (tmp_path / "out/model.json").write_text(text.replace(old, new))
    with pytest.raises(HsdaemonError, match=message):
        Engine(configure(tmp_path).recipe)


def test_a_model_made_for_other_signals_says_so(teach, trained, files, tmp_path):
    teach(*files, methods=("ecg=none",))
    config, (ecg, eda, markers) = configure(tmp_path, "rate_hz = 1"), streams_of(5)
    eda.columns = (("EDA", "counts"),)
    for stream, hint in ((ecg, "none of the channels that the model reads: eda"), (eda, "unit?")):
        engine = Engine(config.recipe)
        drive(inputs_of(write_xdf(tmp_path / "new.xdf", stream, every_s=10), config), engine)
        assert any(hint in problem for problem in engine.people["p1"].problems())
    other = write_xdf(tmp_path / "other.xdf", ecg, markers, every_s=10)
    with pytest.raises(HsdaemonError, match="made for other features: it reads eda, and the rec"):
        teach(other, model=tmp_path / "out/model.json")


@pytest.mark.parametrize("shuffle", [False, True])
def test_the_four_classes_of_case_beat_chance_unless_shuffled(data, trained, shuffle):
    films = ("amusement", "boredom", "fear", "relaxation")
    request = Request(trained / "case", Config(), classes=films, shuffle=shuffle)
    run(Study(find_sources([data / "physio/case_eda"]), request.out, request.config), request)
    scores = json.loads((request.out / "scores.json").read_text())
    assert scores["questions"]["class"]["beats_chance"] != shuffle
    assert score(scores) == pytest.approx(0.25 if shuffle else 0.41, abs=0.07)
