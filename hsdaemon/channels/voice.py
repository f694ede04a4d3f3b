"""The voice: a decision twice a second while someone speaks, adapted to that speaker."""

import numpy as np

from hsdaemon.affect import EMOTIONS, Decision, Event
from hsdaemon.channels.base import Features
from hsdaemon.channels.baseline import Learned
from hsdaemon.channels.speech import SCORES, SpeechChannel, decide, probabilities
from hsdaemon.channels.turns import Turns
from hsdaemon.dsp.kernel import Floats
from hsdaemon.models import heads
from hsdaemon.models.linear import Models
from hsdaemon.signals import Signal

MFCC = tuple(f"mfcc_{number}" for number in range(1, 13))
ENOUGH_S = 2.0
FIRST_QUALITY = 0.3
MOST_CLIPPED = 0.1

REMEMBERED = 100
PRIOR_STRETCHES = 8
"""The speaker is first taken to be an average one, with the weight of this many stretches."""
DOUBT = 0.4
"""Scales the logits when explaining the past, so that a bias cannot pass for an emotion."""
ONE_EMOTION, MANY_EMOTIONS = 5.0, 9.0
"""The summed variance of a speaker's logits in one emotion, and at least in several."""


class Speaker(Learned):
    """What is peculiar to this speaker, room and microphone.

    That bias is what remains of their past scores once the emotions that best explain those are
    taken away. It counts only as far as the speaker has varied: in someone who always sounds
    angry, a bias cannot be told from anger.

    Attributes:
        past: The final scores of the latest stretches of speech.
        latest: Those of the stretch under way, once it is long enough to count.
    """

    def __init__(self) -> None:
        self.forget()

    @property
    def emotion_bias(self) -> Floats:
        """Give the bias of the logits, less their mean."""
        logits = self.bias[: len(EMOTIONS)]
        centred: Floats = logits - logits.mean()
        return centred

    def end_stretch(self, typical: Floats) -> None:
        """Learn from the latest stretch."""
        self.past: Floats = np.concatenate((self.past, self.latest))[-REMEMBERED:]
        self.bias: Floats = speaker_bias(self.past, self.bias, typical)

    def forget(self) -> None:
        """Take the speaker for an average one."""
        self.latest: Floats = np.zeros((0, len(SCORES)))
        self.past, self.bias = self.latest.copy(), np.zeros(len(SCORES))

    def remember(self) -> list[float]:
        """Give the bias, and then the past scores."""
        return [*self.bias.tolist(), *self.past.ravel().tolist()]

    def recall(self, known: list[float]) -> None:
        """Go on from a bias and its past."""
        bias, *past = np.reshape(known, (-1, len(SCORES)))
        self.bias, self.past = bias, np.reshape(past, (-1, len(SCORES)))


class Voice(SpeechChannel):
    """Takes the speaker's bias from the scores."""

    feature_names = (
        *("speech_share", "pitch_hz", "pitch_spread_st", "energy_db", "noise_db"),
        *("harmonicity_db", "syllables_per_s", *MFCC),
    )
    columns = ("lost", "since_s", "heard_s", "clipped_share", *feature_names, *SCORES)
    hold_s = 1.5

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        self.speaker, self.turns = Speaker(), Turns()
        self.since = -np.inf

    def take(self, t: float, row: Features, events: list[Event]) -> None:
        """Also tell of each turn at speaking."""
        self.turns.take(t, row["speech_share"], self.signal.name, events)
        super().take(t, row, events)

    def judge(self, scores: Floats, since: float, row: Features) -> tuple[float, Decision]:
        """Trust more speech more, and clipped speech less."""
        head = heads.read_head(heads.VOICE_HEAD)
        if since - self.since > 0.1:  # Less is only the jitter of stamps.
            self.since = since
            self.speaker.end_stretch(head["typical"].astype(float))
        heard = min(row["heard_s"] / ENOUGH_S, 1.0)
        self.speaker.latest = scores[None] if heard >= 0.5 else scores[None][:0]
        clipping = min(row["clipped_share"] / MOST_CLIPPED, 1.0)
        self.problem = "is clipped; turn the microphone's gain down" if clipping > 0.5 else ""
        quality = (FIRST_QUALITY + (1 - FIRST_QUALITY) * heard) * (1 - clipping / 2)
        sds = head["sds"].astype(float) * (1.5 - heard / 2)
        return quality, decide(scores - self.speaker.bias, sds, self.since)


def speaker_bias(past: Floats, bias: Floats, typical: Floats) -> Floats:
    """Improve a bias, given past scores and each emotion's typical ones (emotions, scores)."""
    if not len(past):
        return bias
    logits = slice(len(EMOTIONS))
    explained = probabilities(DOUBT * (past - bias)[:, logits]) @ typical
    variety = np.interp(past[:, logits].var(axis=0).sum(), (ONE_EMOTION, MANY_EMOTIONS), (0, 1))
    better: Floats = variety * (past - explained).sum(axis=0) / (len(past) + PRIOR_STRETCHES)
    return better
