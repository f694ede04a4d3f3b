import json
import math
import tracemalloc

import numpy as np
import pytest

from hsdaemon.analysis.analyze import analyze
from hsdaemon.analysis.report.bins import MOST_BINS, Bins
from hsdaemon.analysis.report.courses import Courses
from hsdaemon.analysis.report.variability import variability
from hsdaemon.analysis.report.writing import write_report
from hsdaemon.config.file import Config, load_config
from tests.support import waves
from tests.support.browser import chromium
from tests.support.daemon import lsl_source
from tests.support.files import table
from tests.support.seats import hand_over
from tests.support.video import calm_head, scene, smiling_head, use_models, write_video
from tests.support.xdf import Recorded, write_xdf

T = waves.clock(240, 250)
BEATS = waves.beat_times(240, lambda t: 60 if t < 160 else 100)
ECG = Recorded("strap", "ECG", 250, T, waves.ecg(T, BEATS) * ((T < 200) | (T > 224)))
MARKUP = '"><img src=x onerror=alert(1)></style>'
TEXTS = {
    0: "rest",
    40: MARKUP,
    80: "=休息",
    160: "task",
    160.1: "close",
    160.2: "task",
    239: "last",
}
MARKERS = Recorded("task", "Markers", 0, np.array([*TEXTS]), [*TEXTS.values()])


@pytest.fixture(scope="module")
def browser():
    with chromium() as page:
        yield page


def opened(browser, path, config=None):
    assert analyze(path, path.parent / "out", config or Config()).error is None
    browser.get((path.parent / "out/report.html").as_uri())
    return browser


def texts(page, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
    return page.execute_script(script, selector)


def table_under(page, heading):
    """Give the first table after a heading, by the names of its rows and columns."""
    found = page.find_element("xpath", f"//h3[starts-with(., '{heading}')]/following::table")
    script = "return [...arguments[0].rows].map((r) => [...r.cells].map((c) => c.textContent))"
    header, *rows = page.execute_script(script, found)
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def figure(text):
    return float(text.split()[0].replace("\u2212", "-"))


def test_a_study_in_the_browser(browser, tmp_path):
    page = opened(browser, write_xdf(tmp_path / "<i>a&b.xdf", ECG, MARKERS))
    assert page.title == texts(page, "h1")[0] == "<i>a&b.xdf"
    assert texts(page, ".flags div") == ["rest", MARKUP, "=休息", "task +2", "last"]
    assert not texts(page, "script, img")
    assert not page.execute_script("return performance.getEntriesByType('resource')")
    assert not page.get_log("browser")
    assert texts(page, ".title b") == ["Arousal", "Heart rate (bpm)"]

    plot, flag = (
        page.find_element("css selector", ".plot"),
        page.find_elements("css selector", ".flags div")[3],
    )
    assert (flag.rect["x"] - plot.rect["x"]) / plot.rect["width"] == pytest.approx(2 / 3, abs=0.01)
    hole = page.find_elements("css selector", ".strip .unusable")[-1].rect
    assert (hole["x"] - plot.rect["x"]) / plot.rect["width"] == pytest.approx(200 / 240, abs=0.03)
    assert page.find_elements("css selector", ".plot .line")[-1].get_attribute("d").count("M") == 2

    conditions = table_under(page, "By condition")
    assert figure(conditions["task"]["Arousal"]) > figure(conditions[MARKUP]["Arousal"]) + 0.2
    assert figure(table_under(page, "Signal")["ecg"]["Usable time"]) == pytest.approx(88, abs=3)
    heart = table_under(page, "Heart-rate variability")["ecg"]
    assert figure(heart["HF (ms²)"]) == pytest.approx(30**2 / 2, rel=0.15)

    page.execute_cdp_cmd(
        "Emulation.setDeviceMetricsOverride",
        {"width": 400, "height": 800, "deviceScaleFactor": 1, "mobile": False},
    )
    assert page.execute_script("return document.documentElement.scrollWidth") <= 400
    page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_a_meeting_has_its_tone_and_a_lane_for_each_face(browser, tmp_path, monkeypatch):
    use_models(monkeypatch)
    before, after = (scene((smiling_head(), 100), (f(), 500)) for f in (calm_head, smiling_head))
    path = write_video(tmp_path / "a.mp4", [before] * 25 + [after] * 35, np.arange(60) / 5)
    page = opened(browser, path)
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert texts(page, "h2") == ["The group", "p1", "p2"]
    assert texts(page, "#part-0 dd")[::3] == [summary["group"]["tone"], "faces alone"]
    assert texts(page, ".seat .title b") == ["p1", "p2"]
    assert texts(page, ".seat .lane")[0] == "happiness"
    changes = [
        row["emotion"] for row in table(tmp_path / "out/changes.csv") if row["person"] == "p2"
    ]
    assert texts(page, ".seat .flags span") == changes == ["happiness"]

    script = """return [...document.querySelector("#part-1 .legend").querySelectorAll("i")]
        .map((key) => getComputedStyle(key).backgroundImage)"""
    patterns = page.execute_script(script)
    assert len(set(patterns)) == len(patterns) == 7, "emotions must differ in more than their hue"


def test_seats_with_sensors_and_speech(browser, tmp_path):
    other = Recorded("other", "ECG", 250, T[:5000], ECG.values[:5000])
    (tmp_path / "c.toml").write_text(lsl_source("strap", "ann") + lsl_source("other", "bo"))
    page = opened(
        browser, write_xdf(tmp_path / "a.xdf", ECG, other), load_config(tmp_path / "c.toml")
    )
    assert texts(page, ".seat .title b") == ["ann", "bo"]
    assert len(texts(page, ".seat .plot")) == 2

    with (tmp_path / "out/events.csv").open("a") as events:
        events.write("0,ann,voice,speech,0.6\n0.6,bo,voice,speech,0.3\n0.9,room,voice,speech,0.1\n")
    write_report(tmp_path / "out", Courses(), [])
    page.refresh()
    shares = {
        name: figure(row["Speaking time"]) for name, row in table_under(page, "Person").items()
    }
    assert shares == {"ann": 60, "bo": 30, "speaker unclear": 10}
    assert len(texts(page, ".seat .speaking")) == 3


def test_two_participants_in_one_seat_are_kept_apart(browser, tmp_path, monkeypatch):
    hand_over(monkeypatch, 160.0)
    page = opened(browser, write_xdf(tmp_path / "a.xdf", ECG))
    rows = table_under(page, "Heart-rate variability")
    means = {name: figure(row["Mean interval (ms)"]) for name, row in rows.items()}
    assert means == pytest.approx({"ann: ecg": 1000, "bo: ecg": 600}, abs=10)


@pytest.mark.parametrize("span_s", [0.05, 30])
def test_a_file_without_a_usable_signal_still_has_its_page(browser, tmp_path, span_s):
    t = waves.clock(span_s, 250)
    page = opened(browser, write_xdf(tmp_path / "a.xdf", Recorded("strap", "ECG", 250, t, t * 0)))
    assert texts(page, "dd") == ["0 %"]
    assert not texts(page, ".plot")


def test_variability_spans_no_hole_and_no_premature_beat():
    times = waves.beat_times(600, 60)
    beats = np.column_stack((times[1:], 1e3 * np.diff(times)))
    clean = variability(beats)
    assert clean["RMSSD"] == pytest.approx(np.sqrt(np.mean(np.diff(beats[:, 1]) ** 2)))
    assert clean["SDNN"] == pytest.approx(beats[:, 1].std(ddof=1))
    beats[100] -= 0.4, 400
    beats[101, 1] += 400
    beats[300:] += 86_400, 100
    beats[300, 1] = math.nan
    spoilt = variability(beats)
    assert spoilt["intervals"] == clean["intervals"] - 3
    assert spoilt["RMSSD"] == pytest.approx(clean["RMSSD"], rel=0.005)
    assert spoilt["HF"] == pytest.approx(clean["HF"], rel=0.1)
    assert variability(beats[:20]) == {}
    paced = variability(np.column_stack((np.arange(200.0), np.full(200, 1e3))))
    assert paced["RMSSD"] == 0
    assert math.isnan(paced["LFHF"])


def test_bins_keep_their_size_and_their_means():
    def filled(span_s):
        tracemalloc.start()
        bins = Bins()
        for t in np.arange(0, span_s, 0.5).tolist():
            bins.add(t, [(("a", "b"), t)])
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        return bins, size

    (_, short), (bins, long) = filled(600), filled(8 * 3600)
    assert long < 1.5 * short
    line = bins.line("", ("a", "b"))
    assert MOST_BINS / 2 <= len(line.x) <= MOST_BINS
    np.testing.assert_allclose(line.y, line.x)
    assert bins.mean(("a", "b")) == pytest.approx(4 * 3600, abs=1)


def test_rare_ticks_join_up_and_a_hole_stays_empty():
    bins = Bins()
    for t in (*range(0, 100, 10), *range(300, 400, 10)):
        bins.add(t, [(("emotion", "fear"), 1)])
    assert np.isnan(bins.line("", ("emotion", "fear")).y).sum() == 1
    assert [stretch[:2] for stretch in bins.strongest("emotion")] == [(0, 100), (300, 390.5)]
