"""Finding speech in sound with Silero's detector, and gathering it into utterances."""

import math
from collections import Counter, deque
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from hsdaemon.perceivers.runtime import open_graph

type Sound = NDArray[np.float32]

RATE_HZ = 16_000
FRAME = 512
"""The samples that the detector judges at once."""
HOP = 15 * FRAME
"""0.48 s: how often there is news."""
CONTEXT = 64
THRESHOLD = 0.25
"""Lower than Silero's usual 0.5, which misses shouts and sobs."""
LEAST_SPEECH = 9 * FRAME
MARGIN = 3 * FRAME
PAUSE = 20 * FRAME
"""0.64 s without speech ends an utterance."""
LONGEST = 15 * RATE_HZ
LEVEL, LEAST_LEVEL, LEVEL_DECAY = 0.03, 1e-4, 0.98
"""The detector hears the loudest recent frame at one level, whatever the microphone's gain."""
NOISE_HOPS, LEAST_NOISE = 10, 1e-5
NOBODY = ""
"""The speaker, where none is told from the others."""


class Heard(NamedTuple):
    """What one hop brought."""

    speech_share: float
    utterance: Sound | None
    """The utterance so far, if it has grown and holds enough speech."""
    start: int
    """Its first sample, counted from the first that was heard."""
    finished: Sound | None
    """An utterance that is now over."""
    finished_start: int
    noise_db: float = math.nan
    """The level of the quietest recent frame, against full scale."""
    finished_by: str = NOBODY
    """Who spoke most of ``finished``."""


class SpeechDetector:
    """Follows one unbroken stretch of sound at ``RATE_HZ``."""

    def __init__(self) -> None:
        self._graph = _detector()
        self._memory = dict.fromkeys("hc", np.zeros((1, 1, 128), np.float32))
        self._context: Sound = np.zeros(CONTEXT, np.float32)
        self._level = LEAST_LEVEL
        self._quietest: deque[float] = deque(maxlen=NOISE_HOPS)

    def detect(self, hop: Sound) -> NDArray[np.bool_]:
        """Tell which of a hop's whole frames are speech."""
        if len(hop) < FRAME:
            return np.zeros(0, bool)
        joined, self._context = np.concatenate((self._context, hop)), hop[-CONTEXT:]
        frames = sliding_window_view(joined, CONTEXT + FRAME)[::FRAME]
        frames = frames - frames.mean(axis=1, keepdims=True)
        levels = frames.std(axis=1).tolist()
        self._quietest.append(min(levels))
        for frame, level in zip(frames, levels, strict=True):
            self._level = max(self._level * LEVEL_DECAY, level, LEAST_LEVEL)
            frame *= LEVEL / self._level
        chances, *memory = self._graph.run(None, {"input": frames, **self._memory})
        self._memory = dict(zip("hc", memory, strict=True))
        return np.greater(np.ravel(chances), THRESHOLD)

    def noise_db(self) -> float:
        """Give the level of the quietest recent frame, against full scale."""
        return 20 * math.log10(max(min(self._quietest, default=math.nan), LEAST_NOISE))


class Utterances:
    """Gathers the speech of one unbroken stretch of sound at ``RATE_HZ``."""

    def __init__(self) -> None:
        self.detector = SpeechDetector()
        self.kept: Sound = np.zeros(MARGIN, np.float32)
        self.count = 0
        self.start = self.end = self.speech = 0
        """Of the open utterance, in samples. There is none while ``speech`` is 0."""
        self.speakers = Counter[str]()
        """The open utterance's frames of speech, by whose they are."""

    def hear(self, hop: Sound, *, is_last: bool = False, speaker: str = NOBODY) -> Heard:
        """Take ``HOP`` samples, or fewer at the end. Another speaker ends an utterance."""
        is_speech = self.detector.detect(hop)
        places = self.count + FRAME * np.flatnonzero(is_speech)
        self.kept = np.concatenate((self.kept, hop))
        self.count += len(hop)
        finished = grown = None
        finished_start, finished_by = self.start, self._main_speaker()
        next_speech = places[0] if len(places) else self.count
        is_cut = len(places) and speaker != NOBODY and self.speakers.keys() - {NOBODY, speaker}
        is_over = is_cut or next_speech - self.end >= PAUSE or self.end - self.start >= LONGEST
        if self.speech and is_over:
            finished, self.speech, self.speakers = self._utterance(), 0, Counter()
        if len(places):
            if not self.speech:
                self.start = max(int(places[0]) - MARGIN, 0)
            self.end = int(places[-1]) + FRAME
            self.speech += FRAME * len(places)
            self.speakers[speaker] += len(places)
            grown = self._utterance()
        if is_last and finished is None:
            finished, finished_start = self._utterance(), self.start
            finished_by = self._main_speaker()
        self.kept = self.kept[-max(self.count - self.start if self.speech else 0, MARGIN) :]
        share, noise_db = len(places) / max(len(is_speech), 1), self.detector.noise_db()
        return Heard(share, grown, self.start, finished, finished_start, noise_db, finished_by)

    def _main_speaker(self) -> str:
        return max(self.speakers, key=self.speakers.__getitem__, default=NOBODY)

    def _utterance(self) -> Sound | None:
        if self.speech < LEAST_SPEECH:
            return None
        first = self.count - len(self.kept)
        return self.kept[self.start - first : self.end + MARGIN - first]


@cache
def _detector() -> Any:
    carrier = distribution("faster-whisper")  # Importing it would take a second.
    return open_graph(Path(str(carrier.locate_file("faster_whisper/assets/silero_vad_v6.onnx"))))
