"""The full method: in ``analyze``, live on its own thread, and in a replay without it."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from hsdaemon.config.recipe import Recipe
from hsdaemon.config.trend import Trend
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Seat
from hsdaemon.perceivers.meaning import MOST_CACHED, Interpreter, embed
from hsdaemon.service.interpreting import Interpreting
from hsdrivers.clock import local_clock
from tests.support import waves
from tests.support.daemon import Daemon, hsdaemon
from tests.support.engine import inputs
from tests.support.files import table
from tests.support.trends import CALM, SMILING, shown
from tests.support.xdf import Recorded, write_xdf

LASCA = '[trend]\nmethod = "lasca"\n'


def skin_file(folder):
    t = waves.clock(40, 20)
    stream = Recorded("Skin", "EDA", 20, 1000 + t, waves.eda(t, [20]), (("EDA", "uS"),))
    return write_xdf(folder / "skin.xdf", stream)


def analysed(path, folder, settings):
    (folder / "c.toml").write_text(settings)
    done = hsdaemon("analyze", path, "--out", folder, "-c", folder / "c.toml", "--no-report")
    assert done.returncode == 0, done.stderr
    return table(folder / path.stem / "estimates.csv")


def test_the_embedding_carries_meaning_and_its_cache_is_bounded(models):
    smile, grin, sweat = map(embed, ("Face: smile.", "Face: a grin.", "Skin: more sweat."))
    assert smile @ smile == pytest.approx(1)
    assert smile @ grin > smile @ sweat + 0.3
    assert embed.cache_info().maxsize == MOST_CACHED


def test_analyze_writes_the_trend_by_either_method_and_the_same_cues(models, tmp_path):
    (tmp_path / "words.toml").write_text('eda.level_us.high = "=more, \\"wet\\""')
    path, named = skin_file(tmp_path), 'lexicon = "words.toml"\n'
    plain, full = (analysed(path, tmp_path, start + named) for start in ("[trend]\n", LASCA))
    assert [row["why"] for row in plain] == [row["why"] for row in full]
    assert plain[225]["why"] == 'Skin: =more, "wet".'
    for rows in plain, full:
        assert float(rows[225]["arousal_rise"]) > 0.55
        assert float(rows[150]["pleasure_rise"]) == pytest.approx(0.5, abs=0.05)
    assert plain[225]["arousal_rise"] != full[225]["arousal_rise"]


def test_a_missing_encoder_is_named_with_the_fix(tmp_path, monkeypatch):
    monkeypatch.setenv("HSDAEMON_MODELS", str(tmp_path))
    (tmp_path / "c.toml").write_text(f'{LASCA}[[source]]\ndriver = "simulated"\n')
    done = hsdaemon("run", "-c", tmp_path / "c.toml")
    assert done.returncode
    assert "hsdaemon models fetch words" in done.stderr
    assert "Traceback" not in done.stderr


def test_no_tick_waits_for_a_stalled_encoder_and_no_answer_outlives_its_participant(models):
    settings, release = Trend(method="lasca"), Event()
    engine = Engine(Recipe(trend=settings))
    with ThreadPoolExecutor(1) as worker:
        interpreting = Interpreting(Interpreter(settings), worker)
        worker.submit(release.wait, 60)
        for item in inputs(shown("face", CALM, SMILING), rate_hz=2):
            if result := engine.feed(item):
                interpreting.ask(engine.people["p1"], item.t)
                assert interpreting.collect(engine.people["p1"]) is None
        release.set()
    assert (result.estimate.trend, result.estimate.why) == (None, "Face: smile, perhaps pleased.")
    assert interpreting.skipped == 10
    engine.feed(Seat("p1", "next"))
    assert interpreting.collect(engine.people["p1"]) is None


def test_a_live_run_replays_to_the_same_trends_without_the_encoder(models, tmp_path, monkeypatch):
    with (
        Daemon(tmp_path, f'{LASCA}[[source]]\ndriver = "simulated"\n') as daemon,
        daemon.control() as control,
        daemon.listen("emotion/") as listener,
    ):
        live = listener.until(lambda message: message["trend"])
        control.start_recording()
        until = local_clock() + 4
        live += listener.until(lambda message: message["t"] > until)
        control.stop_recording()
    [path] = tmp_path.rglob("*.xdf")
    again = analysed(path, tmp_path, "")
    assert again[0].keys() >= {"arousal_rise", "why"}

    monkeypatch.setenv("HSDAEMON_MODELS", str(tmp_path))
    with (
        Daemon(tmp_path, "", "--replay", path, "--speed", 4) as daemon,
        daemon.listen("emotion/") as listener,
    ):
        replayed = listener.until(lambda message: message["t"] >= live[-1]["t"])
    published = {message["t"]: (message["trend"], message["why"]) for message in live}
    assert [(m["trend"], m["why"]) for m in replayed] == [published[m["t"]] for m in replayed]
    assert len({m["trend"]["arousal"] for m in replayed if m["trend"]}) > 1
    assert hsdaemon("verify", path).returncode == 0


def test_another_program_s_file_is_replayed_with_the_encoder(models, tmp_path):
    with (
        Daemon(tmp_path, LASCA, "--replay", skin_file(tmp_path), "--speed", 10) as daemon,
        daemon.listen("emotion/") as listener,
    ):
        message = listener.first(lambda message: message["t"] >= 1022.5)
    assert message["trend"]["arousal"] > 0.55
