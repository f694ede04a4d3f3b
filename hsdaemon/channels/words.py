"""The words: one decision for each English utterance."""

from hsdaemon.affect import Decision
from hsdaemon.channels.base import Features
from hsdaemon.channels.speech import SCORES, SpeechChannel, decide
from hsdaemon.dsp.kernel import Floats
from hsdaemon.models import heads

ENOUGH_WORDS = 5
BEST_QUALITY = 0.6
"""The head learned from writing, and reads a transcript that may be wrong."""


class Words(SpeechChannel):
    """It learns nothing about the speaker."""

    organ = "words"
    feature_names = ("english", "confidence", "count")
    columns = ("lost", "since_s", *feature_names, *SCORES)
    hold_s = 4.0

    def judge(self, scores: Floats, since: float, row: Features) -> tuple[float, Decision]:
        """Trust a clear transcript of a whole sentence most."""
        sds = heads.read_head(heads.WORDS_HEAD)["sds"].astype(float)
        quality = BEST_QUALITY * row["confidence"] * min(row["count"] / ENOUGH_WORDS, 1.0)
        return quality, decide(scores, sds, since)
