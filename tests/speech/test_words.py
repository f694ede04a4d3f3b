import pytest

from hsdaemon.perceivers.words import transcribe
from tests.support.daemon import hsdaemon
from tests.support.sound import Analysed, people_in, spoken, write_sound

pytestmark = pytest.mark.usefixtures("models")

GLAD = "Thank you so much, I love this wonderful present."
SAD = "I am so sad and lonely, this is the worst day of my life."


def test_whisper_is_converted_faithfully():
    english, text, _ = transcribe(spoken(GLAD))
    assert english > 0.9
    assert "thank you so much" in text.lower()


def test_words_move_pleasure_and_are_written_nowhere(tmp_path):
    paths = [write_sound(tmp_path / f"{n}.wav", spoken(text)) for n, text in enumerate((GLAD, SAD))]
    done = hsdaemon("analyze", *paths, "--words", "--no-report", "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    glad, sad = (people_in(tmp_path / "out" / name)["p1"] for name in "01")
    plain = [Analysed(path, tmp_path / "plain").summary["pleasure"] for path in paths]
    assert glad["pleasure"] > plain[0] + 0.1
    assert sad["pleasure"] < plain[1] - 0.05
    written = "".join(path.read_text() for path in (tmp_path / "out").rglob("*.*"))
    assert "words.count" in written
    assert not {"wonderful", "lonely"} & set((written + done.stderr).replace(",", " ").split())
    assert "words." not in (tmp_path / "plain" / "features.csv").read_text()


def test_another_language_leaves_it_to_the_voice(data, tmp_path):
    path = data / "speech/emodb/03a01Wa.ogg"
    with_words = Analysed(path, tmp_path / "words", speech={"words": True})
    assert with_words.table("features")["words.english"].max() < 0.5
    assert with_words.summary == Analysed(path, tmp_path / "voice").summary
