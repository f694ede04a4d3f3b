"""The perceiver of how speech sounds."""

import numpy as np
from numpy.typing import NDArray

from hsdaemon.channels.base import Features
from hsdaemon.channels.speech import SCORES
from hsdaemon.channels.voice import Voice
from hsdaemon.models import heads
from hsdaemon.perceivers.hearing import Wiring
from hsdaemon.perceivers.listener import Listener
from hsdaemon.perceivers.prosody import Prosody, cepstrum
from hsdaemon.perceivers.utterances import HOP, RATE_HZ, Heard, Sound
from hsdaemon.perceivers.voice_encoder import Encoding, encode, encoder, levelled, log_mel, pool

BLOCK = 5 * HOP
"""The encoder hears a growing block again at each hop, so a block this long is closed."""
OVERLAP = HOP // 2
CLIPPED = 0.985


class VoicePerceiver(Listener):
    """Scores the open block of an utterance together with the one before: up to 5 s of speech."""

    def __init__(self, wiring: Wiring) -> None:
        self.head = heads.read_head(heads.VOICE_HEAD)
        encoder()
        self.start, self.prosody = -1, Prosody()
        self.closed: list[tuple[int, Encoding]] = []
        """Where the utterance's last two closed blocks end, and their encodings."""
        super().__init__(wiring, Voice.stream("voice", wiring.name, wiring.person))

    def describe(self, heard: Heard) -> Features:
        """Score and measure the utterance, if it has grown."""
        row = {"speech_share": heard.speech_share}
        if (utterance := heard.utterance) is None:
            return row
        if heard.start != self.start:
            self.start, self.prosody, self.closed = heard.start, Prosody(), []
        edges = [0, 0, *(end for end, _ in self.closed)][-2:]
        block = utterance[max(edges[1] - OVERLAP, 0) :]
        mel = log_mel(levelled(block))
        encoding = encode(mel)
        vector = pool(encoding, self.closed[-1][1] if self.closed else None)
        if len(block) >= BLOCK:
            self.closed = [*self.closed[-1:], (len(utterance), encoding)]
        scores = score_voice(vector, self.head)
        return {
            **row,
            **dict(zip(SCORES, scores.tolist(), strict=True)),
            **self.prosody.measure(utterance),
            **cepstrum(mel),
            "heard_s": (len(utterance) - edges[0]) / RATE_HZ,
            "since_s": (self.utterances.count - heard.start - edges[0]) / RATE_HZ,
            "clipped_share": _clipped_share(block),
        }

    def _restart(self) -> None:
        super()._restart()
        self.start = -1


def score_voice(vectors: NDArray[np.float32], head: heads.Head) -> NDArray[np.float32]:
    """Map pooled states to ``SCORES``."""
    return vectors @ head["weights"] + head["offsets"]


def _clipped_share(sound: Sound) -> float:
    sizes = abs(sound)
    return int(np.count_nonzero(sizes > CLIPPED * sizes.max())) / len(sound)
