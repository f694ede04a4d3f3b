import math

import pytest

from hsdaemon.affect import EMOTIONS
from hsdaemon.learning.speech_corpus import Clip
from hsdaemon.learning.voice import VoiceTrainer
from hsdaemon.perceivers.voice import score_voice
from tests.support.sound import spoken, write_sound

pytestmark = pytest.mark.usefixtures("models")

MANNERS = {"anger": (95, 210), "sadness": (5, 110)}
LINES = {"ann": "Put it on the table.", "bob": "We leave at seven.", "eve": "Who has the keys?"}


def test_a_head_learns_from_its_own_clips_alone_and_carries_over(tmp_path):
    clips = [
        Clip(
            write_sound(tmp_path / f"{speaker}-{emotion}.wav", spoken(line, "en-us", *manner)),
            "emodb",
            speaker,
            emotion,
            (math.nan,) * 3,
        )
        for speaker, line in LINES.items()
        for emotion, manner in MANNERS.items()
    ]

    def head_and_vectors(clips):
        trainer = VoiceTrainer(clips, tmp_path / "cache", versions=3)
        [head] = trainer.fit([lambda clip: clip.speaker != "eve"])
        return head, trainer.vectors[0, -2:] * trainer.sd + trainer.mean

    head, unseen = head_and_vectors(clips)
    said = score_voice(unseen, head)[:, : len(EMOTIONS)].argmax(axis=1)
    assert [EMOTIONS[at] for at in said] == list(MANNERS)
    mislabelled = [*clips[:-2], *(clip._replace(emotion="fear") for clip in clips[-2:])]
    assert (head_and_vectors(mislabelled)[0]["weights"] == head["weights"]).all()
