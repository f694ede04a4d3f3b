"""The perceiver of what is said. Text never leaves this module; only its scores do."""

import os
import zlib
from functools import cache
from typing import Any

import numpy as np

from hsdaemon.channels.base import Features
from hsdaemon.channels.speech import SCORES
from hsdaemon.channels.words import Words
from hsdaemon.models import heads
from hsdaemon.perceivers.catalogue import TRANSCRIBER
from hsdaemon.perceivers.hearing import Wiring
from hsdaemon.perceivers.listener import Listener
from hsdaemon.perceivers.runtime import unloadable
from hsdaemon.perceivers.text import score_text, text_encoder
from hsdaemon.perceivers.utterances import RATE_HZ, Heard, Sound
from hsdaemon.perceivers.voice_encoder import levelled, log_mel

PADDED = 30 * RATE_HZ
"""Whisper transcribes well only what is as long as its training clips."""
LEAST_ENGLISH = 0.5
LEAST_CONFIDENCE = 0.37
"""A mean log probability of -1 for each token, below which Whisper itself tries again."""
MOST_COMPRESSION = 2.4
"""Text that shrinks more is Whisper repeating itself."""
MOST_TOKENS_PER_S = 8
PROMPT = ("<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>")


class WordsPerceiver(Listener):
    """Scores each finished utterance that is English."""

    waits_for_the_end = True

    def __init__(self, wiring: Wiring) -> None:
        self.head = heads.read_head(heads.WORDS_HEAD)
        _transcriber()
        text_encoder()
        super().__init__(wiring, Words.stream("words", wiring.name, wiring.person))

    def describe(self, heard: Heard) -> Features:
        """Transcribe and score an utterance, if one has ended."""
        if (utterance := heard.finished) is None:
            return {}
        english, text, confidence = transcribe(utterance)
        row = {"english": english, "confidence": confidence, "count": len(text.split())}
        if text:
            row |= dict(zip(SCORES, score_text(text, self.head).tolist(), strict=True))
            row["since_s"] = (self.utterances.count - heard.finished_start) / RATE_HZ
        return row


def transcribe(utterance: Sound) -> tuple[float, str, float]:
    """Give the chance that it is English, its words if they are trusted, and the trust."""
    from ctranslate2 import StorageView

    whisper, tokenizer = _transcriber()
    mel = log_mel(np.pad(levelled(utterance), (0, PADDED - len(utterance))))
    states = whisper.encode(StorageView.from_array(np.ascontiguousarray(mel.T[None])))
    english = dict(whisper.detect_language(states)[0])["<|en|>"]
    if english < LEAST_ENGLISH:
        return english, "", 0.0
    most_tokens = 2 * (len(PROMPT) + round(MOST_TOKENS_PER_S * len(utterance) / RATE_HZ))
    [found] = whisper.generate(
        states, [list(PROMPT)], beam_size=1, max_length=most_tokens, return_scores=True
    )
    text, confidence = tokenizer.decode(found.sequences_ids[0]).strip(), np.exp(found.scores[0])
    is_looping = len(text.encode()) > MOST_COMPRESSION * len(zlib.compress(text.encode()))
    is_trusted = confidence >= LEAST_CONFIDENCE and not is_looping and any(map(str.isalpha, text))
    return english, text if is_trusted else "", float(confidence)


@cache
def _transcriber() -> tuple[Any, Any]:
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    from ctranslate2.models import Whisper
    from tokenizers import Tokenizer

    vocabulary = TRANSCRIBER.paths()[0]
    try:
        whisper = Whisper(str(vocabulary.parent), compute_type="int8", intra_threads=1)
        return whisper, Tokenizer.from_file(str(vocabulary))
    except Exception as error:  # The tokenizer raises nothing narrower.
        raise unloadable(vocabulary.parent) from error
