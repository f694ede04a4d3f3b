import subprocess
import sys

import numpy as np
import pytest
import soundfile

from hsdaemon.affect import AXES, EMOTIONS
from hsdaemon.analysis.analyze import analyze
from hsdaemon.config.file import Config
from hsdaemon.perceivers.prosody import Prosody
from tests.support.sound import RATE_HZ, Analysed, silence, spoken, write_sound
from tests.support.xdf import Recorded, write_xdf

pytestmark = pytest.mark.usefixtures("models")


@pytest.fixture
def hear(tmp_path):
    def hear(sound, name="a.wav", *form, **settings):
        path = write_sound(tmp_path / name, sound, *form)
        return Analysed(path, tmp_path / f"{name}.out", **settings)

    return hear


def axes(analysed):
    return [analysed.summary[axis] for axis in AXES]


def error_of(path):
    return analyze(path, path.parent / "out", Config(), with_report=False).error


def test_speech_gets_decisions_twice_a_second_and_silence_none(hear):
    result = hear(np.concatenate((silence(3), spoken(), silence(4))))
    rows, end = result.table("estimates"), 3 + len(spoken()) / RATE_HZ
    assert set(rows.state[(rows.t < 3) | (rows.t > end + 2.5)]) == {"no_signal"}
    assert set(rows.state[rows.t.between(4, end)]) == {"ok"}
    assert rows.arousal_sd.notna().sum() == rows.emotion.notna().sum()
    assert result.table("features")["voice.mfcc_1"].nunique() >= 2 * (end - 4)
    assert tuple(result.summary["emotions"]) == EMOTIONS
    assert sum(result.summary["emotions"].values()) == pytest.approx(1, abs=1e-3)


def test_one_second_is_enough(hear):
    assert None not in axes(hear(spoken()[:RATE_HZ]))


@pytest.mark.parametrize(
    "sound",
    [
        silence(3),
        silence(0.01),
        silence(3) + 0.5,
        silence(3) + np.nan,
        np.random.default_rng(0).normal(0, 0.2, 3 * RATE_HZ),
        np.sin(np.arange(3 * RATE_HZ) * 2 * np.pi * 220 / RATE_HZ),
    ],
    ids=["silence", "click", "offset", "nan", "hiss", "tone"],
)
def test_what_is_not_speech_is_unknown(hear, sound):
    result = hear(sound)
    assert (axes(result), result.summary["emotion"]) == ([None] * 3, None)


def test_gain_is_not_arousal(hear):
    loud, quiet = hear(spoken()), hear(spoken() / 30, "b.wav")
    assert axes(quiet) == pytest.approx(axes(loud), abs=0.02)
    louder_db = (
        loud.table("features")["voice.energy_db"] - quiet.table("features")["voice.energy_db"]
    )
    assert louder_db.median() == pytest.approx(29.5, abs=0.2)


@pytest.mark.parametrize(
    "form",
    [
        ("b.wav", "pcm_s24le", 44_100),
        ("B.FLAC", "flac", 96_000),
        ("b.mp3", "libmp3lame", 44_100),
        ("b.m4a", "aac", 48_000),
        ("ü: b.opus", "libopus", 48_000),
        ("b.webm", "libopus", 48_000),
    ],
    ids=str,
)
def test_formats_rates_and_stereo_agree(hear, form):
    plain, other = hear(spoken()), hear(np.column_stack((spoken(), spoken())), *form)
    assert axes(other) == pytest.approx(axes(plain), abs=0.15)
    assert other.table("estimates").t.max() == pytest.approx(len(spoken()) / RATE_HZ, abs=0.2)


def test_columns_that_cancel_are_still_heard(hear):
    assert axes(hear(np.column_stack((spoken(), -spoken())))) == axes(hear(spoken(), "b.wav"))


def test_clipping_is_pointed_out(hear):
    assert "gain down" in hear(np.clip(20 * spoken(), -1, 1)).notes[0]
    assert hear(spoken(), "b.wav").notes == []


def test_readable_features_follow_the_voice(hear):
    low = hear(spoken(pitch=20, words_per_min=110)).table("features").median(numeric_only=True)
    high = hear(spoken(pitch=90, words_per_min=200)).table("features").median(numeric_only=True)
    assert 60 < low["voice.pitch_hz"] < 100 < high["voice.pitch_hz"] < 200
    assert 1.5 < low["voice.syllables_per_s"] < high["voice.syllables_per_s"] < 7


@pytest.mark.parametrize("pitch_hz", [70, 220, 520])
def test_pitch_and_rate_of_a_known_buzz(pitch_hz):
    t = np.arange(2 * RATE_HZ) / RATE_HZ
    buzz = sum(np.sin(2 * np.pi * pitch_hz * k * t) / k for k in range(1, 9))
    found = Prosody().measure((buzz * (1.1 + np.sin(2 * np.pi * 5 * t))).astype(np.float32))
    assert found["pitch_hz"] == pytest.approx(pitch_hz, rel=0.01)
    assert found["syllables_per_s"] == pytest.approx(5, abs=0.3)
    assert found["harmonicity_db"] > 12


def test_the_rate_of_ticks_changes_no_feature(hear):
    slow, fast = (hear(spoken(), f"{hz}.wav", rate_hz=hz).table("features") for hz in (2.0, 20.0))
    shared = fast[fast.t.isin(slow.t)].reset_index(drop=True)
    assert len(shared) > 5
    assert shared.equals(slow[: len(shared)])


def test_each_column_can_be_a_person(hear):
    sources = [
        {"driver": "file", "person": person, "signals": [{"kind": "audio", "column": column}]}
        for column, person in enumerate(("host", "guest"))
    ]
    people = hear(np.column_stack((0 * spoken(), spoken())), source=sources).people
    assert people["host"]["emotion"] is None
    assert people["guest"]["emotion"] in EMOTIONS


def test_a_file_that_is_cut_off_gives_what_it_has(tmp_path):
    path = write_sound(tmp_path / "a.flac", np.tile(spoken(), 2), "flac")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert Analysed(path, tmp_path / "out").summary["emotion"] in EMOTIONS


@pytest.mark.parametrize("content", [b"", b"not sound\n" * 100, b"RIFF\x24\0\0\0WAVEfmt "])
def test_a_broken_file_is_named(tmp_path, content):
    (path := tmp_path / "a.wav").write_bytes(content)
    assert (
        error_of(path) == f"cannot read {path}: it is not a file of sound or video, or is damaged"
    )


def test_a_playlist_leads_to_no_other_file(tmp_path):
    write_sound(tmp_path / "private.wav", spoken())
    (path := tmp_path / "a.wav").write_text("ffconcat version 1.0\nfile private.wav\n")
    assert "not a file of sound" in error_of(path)


@pytest.mark.parametrize(
    ("samples", "rate_hz", "why"), [(0, 16_000, "no samples"), (9, 500, "8000")]
)
def test_unusable_sound_is_explained(tmp_path, samples, rate_hz, why):
    soundfile.write(path := tmp_path / "a.wav", np.zeros(samples), rate_hz)
    assert why in error_of(path)


def test_the_base_install_names_the_extra(tmp_path):
    path = write_sound(tmp_path / "a.wav", silence(1))
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['av', 'librosa', 'onnxruntime', 'soxr']));"
        "from hsdaemon.cli.main import main; main()"
    )
    command = [sys.executable, "-c", script, "analyze", path, "--out", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.count("'.[audio]'` in the clone, on Python 3.14") == 1
    assert "Traceback" not in done.stderr


def test_an_actor_of_another_corpus_is_angry_and_then_neutral(data, tmp_path):
    def heard(name):
        (path := tmp_path / f"{name}.m4a").symlink_to(
            data / f"video/cremad_av/1001_DFA_{name}_XX.mp4"
        )
        return Analysed(path, tmp_path / name).summary

    angry, neutral = heard("ANG"), heard("NEU")
    assert (angry["emotion"], neutral["emotion"]) == ("anger", "neutral")
    assert angry["arousal"] > neutral["arousal"] + 0.1


def test_sound_in_an_xdf_file_is_heard(tmp_path):
    times = 1000 + np.arange(len(spoken())) / RATE_HZ
    write_xdf(path := tmp_path / "a.xdf", Recorded("Mic", "Audio", RATE_HZ, times, spoken()))
    rows = Analysed(path, tmp_path / "out").table("estimates").dropna(subset="emotion")
    assert 1000 < rows.t.min() < 1001.1
