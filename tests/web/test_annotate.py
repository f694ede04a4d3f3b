import json
import os
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
from selenium.webdriver.support.wait import WebDriverWait

from hsdaemon.analysis.analyze import analyze
from hsdaemon.config.file import Config
from hsdaemon.errors import RecordingError
from hsdaemon.web.annotate.marks import Marks
from tests.support.browser import chromium
from tests.support.daemon import COMMAND, hsdaemon, running
from tests.support.files import table
from tests.support.video import calm_head, scene, smiling_head, use_models, write_video
from tests.support.web import fetch, token_of


@pytest.fixture(scope="module")
def page():
    with chromium() as page:
        yield page


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "<b>&talk.mp4", np.zeros((60, 48, 64, 3), np.uint8), range(60))


@contextmanager
def annotating(video, *options, **variables):
    command = [*COMMAND, "annotate", video, *options]
    settings = {"cwd": video.parent, "env": os.environ | variables, "stdout": subprocess.PIPE}
    with running(command, text=True, **settings) as process:
        yield process.stdout.readline().strip(), process


def until(page, script):
    return WebDriverWait(page, 60, 0.05).until(lambda _: page.execute_script(f"return {script}"))


def text(page, selector):
    return until(page, f"document.querySelector('{selector}')?.innerText")


def click(page, *selectors):
    for selector in selectors:
        until(page, f"document.querySelector(`{selector}`)").click()


def choose(page, *values):
    click(page, *(f"input[value='{value}']" for value in values))


def post(address, **change):
    answer = fetch(address, f"/marks?token={token_of(address)}", body=change)
    return answer.status, json.loads(answer.text)


def test_a_rater_marks_shifts_and_each_is_on_the_disk_at_once(page, video):
    saved, player = video.parent / "ratings/b_talk.i_zoë.csv", "document.querySelector('video')"
    with annotating(video, HSDAEMON_MODELS=str(video.parent)) as (address, process):
        page.get(address)
        until(page, "!document.querySelector('#welcome').hidden")
        page.find_element("name", "rater").send_keys("=<i>Zoë\n")
        assert text(page, "#rater") == "Rated by =<i>Zoë"
        assert (text(page, "h1"), "token" in page.current_url) == (video.name, False)
        until(page, "document.querySelector('#seating').innerText.includes('row by row')")
        until(page, f"{player}.readyState")
        page.execute_script(f"{player}.currentTime = 12; {player}.play()")
        click(page, "#another")
        choose(page, "p1", "p2", "anger frustrated", "strong")
        t = until(page, f"{player}.paused && {player}.currentTime")
        click(page, "#save")
        until(page, f"!{player}.paused")
        rows = table(saved)
        assert [list(row.values())[3:7] for row in rows] == [
            [person, "anger", "frustrated", "strong"] for person in ("p1", "p2")
        ]
        assert (rows[0]["rater"], float(rows[0]["time_s"])) == ("'=<i>Zoë", pytest.approx(t, 0.01))
        assert not saved.stat().st_mode & 0o007
        click(page, ".remove")
        until(page, "document.querySelectorAll('#marks tr').length == 1")
        for tone in ("mixed", "negative"):
            choose(page, tone)
            until(page, f"document.querySelector('[value={tone}]').defaultChecked")
        assert not [entry for entry in page.get_log("browser") if entry["level"] == "SEVERE"]
        process.kill()
        process.wait()
        choose(page, "group", "fear", "slight")
        click(page, "#save")
        assert text(page, "#problem").startswith("Not saved")
        assert page.find_element("css selector", "[value=fear]").is_selected()
    with annotating(video, "--rater", "=<I>zoë", "--people", "Ann, Bo") as (address, process):
        page.get(address)
        assert "anger: frustrated" in text(page, "#marks")
        assert page.find_element("css selector", "[value=negative]").is_selected()
        until(page, "document.querySelector('[value=Bo]')")
    assert process.returncode == 0
    (saved.parent / "bo.csv").write_text(f"time,person,emotion,tone\n{t + 9},1,angry,negative")
    scores = json.loads(hsdaemon("agreement", saved.parent, "--json").stdout)
    assert [pair["share"] for pair in scores["changes"]["chris"]["pairs"]] == [1, 1]
    assert scores["tone"]["chris"]["pooled"]["share"] == 1


def test_the_server_gives_nothing_else_and_takes_only_what_the_page_offers(page, video):
    mark = {"t": 5, "people": ["Ann"], "emotion": "fear"}
    with annotating(video, "--people", "Ann") as (address, _):
        assert fetch(address, "/video").status == 401
        assert post(address, rater="a", add=mark) == post(address, rater="a", add=mark)
        assert post(address, rater="../b")[1]["marks"] == []
        assert fetch(address, f"/ratings/b_talk.a.csv?token={token_of(address)}").status == 404
        for wrong in ({"t": 99}, {"t": -1}, {"people": ["Bo"]}, {"word": "amused"}, {"people": []}):
            assert post(address, rater="a", add=mark | wrong)[0] == 400
        assert post(address, rater="..")[0] == post(address, rater="a", tone="fine")[0] == 400
        assert len(table(video.parent / "ratings/b_talk.a.csv")) == 1
        video.write_bytes(b"spoilt")
        page.get(address)
        until(page, "!document.querySelector('#welcome').hidden")
        page.find_element("name", "rater").send_keys("a\n")
        assert "cannot play" in text(page, "#unplayable")


def test_no_other_file_of_marks_is_written_over(tmp_path, video):
    marks = Marks(tmp_path, video, 60, "Ann B")
    marks.add([marks.blank._replace(tone="mixed")])
    for length_s, rater in ((75, "Ann B"), (60, "Ann-B")):
        with pytest.raises(RecordingError, match="another video or rater"):
            Marks(tmp_path, video, length_s, rater)
    marks.path.write_text("my notes")
    with pytest.raises(RecordingError, match="another program"):
        Marks(tmp_path, video, 60, "Ann B")


def test_a_video_without_letters_in_its_name_gets_no_hidden_file(tmp_path):
    assert (
        Marks(tmp_path, tmp_path / "\N{MOVIE CAMERA}.mp4", 60, "Ann").path.name == "video.ann.csv"
    )


def test_a_folder_that_takes_no_marks_is_refused_at_the_start(video):
    done = hsdaemon("annotate", video, "--out", video / "ratings")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "cannot save marks" in done.stderr


def test_people_are_pictured_under_the_names_that_analyze_gives(page, tmp_path, monkeypatch):
    use_models(monkeypatch)
    early, late = (smiling_head(), 500), (calm_head(), 100)
    frames = [scene(early)] * 10 + [scene(early, late)] * 40
    video = write_video(tmp_path / "two.mp4", frames, np.arange(50) / 10)
    analyze(video, tmp_path / "two", Config(), with_report=False)
    people = json.loads((tmp_path / "two/summary.json").read_text())["people"]
    with annotating(video, "--rater", "ann") as (address, _):
        page.get(address)
        until(page, "document.querySelectorAll('#people img').length == 2")
        assert text(page, "#people").split("\n") == [*people, "whole group"]
        told = json.loads(fetch(address, f"/people?token={token_of(address)}").text)
        assert told.keys() == {"people", "is_complete", "problem"}
        choose(page, "p2", "happiness", "clear")
        click(page, "#save")
        text(page, "#marks")
    done = hsdaemon("agreement", tmp_path / "ratings", "--system", tmp_path / "two", "--json")
    assert json.loads(done.stdout)["changes"]["leido"]["raters_matched"]["of"] == 1
