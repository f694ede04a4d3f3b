"""What each mouth's movement says about who is heard, in log odds against an unseen speaker."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsdaemon.dsp.kernel import Floats
from hsdaemon.perceivers.floor import Reading
from hsdaemon.perceivers.utterances import FRAME, HOP, RATE_HZ, Sound

STROKE_S = 0.2
"""A stroke is the change of the gap between the lips over this time, about a syllable."""
SOUND_LAG_S = 0.05
"""A mouth opens a little before its sound."""
VOWELS = slice(900 * FRAME // RATE_HZ, 2500 * FRAME // RATE_HZ)
"""The band whose loudness follows the opening of the mouth best."""
SPOKEN_STROKE, TALKING_STROKE, RESTING_STROKE = 0.025, 0.02, 0.007
"""In face heights: typical in speech, surely no listener's, and typical at rest."""
RESTING_STROKES = (0.005, 0.024)
"""Each face's own is learned in the pauses, so that chewing counts for little."""
LEARNING_RATE = 0.05
STROKE_ODDS, MOVING_ODDS = 4.0, 2.0
"""The most that one stroke's size says, and that sizes say on average. Between two mouths that
both move as in speech, it is then their timing that decides."""
IN_STEP = 2.0
"""For a wide stroke that goes with a wide swing of loudness."""


class Evidence(NamedTuple):
    """What one hop says of one face."""

    moving: float
    in_step: float
    is_talking: bool


class Mouths:
    """Sets lips against the latest sound.

    Attributes:
        resting: The size of each person's strokes when nobody speaks.
    """

    def __init__(self, hops: int) -> None:
        self.resting: dict[str, float] = {}
        self._kept = hops * HOP // FRAME
        self._frames: Floats = np.zeros((0, 3))
        """Each frame's time on the lips' clock, its loudness, and 1 if it is speech."""

    def hear(self, hop: Sound, start: float, is_speech: NDArray[np.bool_]) -> None:
        """Take a hop of sound."""
        frames = hop[: len(is_speech) * FRAME].reshape(-1, FRAME) * np.hanning(FRAME)
        loudness = np.linalg.norm(np.fft.rfft(frames)[:, VOWELS], axis=1)
        times = start + (np.arange(len(frames)) + 0.5) * FRAME / RATE_HZ - SOUND_LAG_S
        new = np.column_stack((times, loudness, is_speech))
        self._frames = np.vstack((self._frames[-self._kept :], new))

    def weigh(self, person: str, readings: list[Reading], starts: list[float]) -> list[Evidence]:
        """Judge the hops that begin at ``starts``, and learn from the pauses in the first."""
        strokes = self._strokes(readings)
        middles, resting = strokes[:, 0] - STROKE_S / 2, self.resting.get(person, RESTING_STROKE)
        hops = [strokes[(middles >= at) & (middles < at + HOP / RATE_HZ)] for at in starts]
        evidence = [_evidence(hop, resting) for hop in hops]
        for _, size, _, speech, weight in hops[0].tolist():
            if not speech:
                resting += LEARNING_RATE * weight * (abs(size) - resting)
        self.resting[person] = min(max(resting, RESTING_STROKES[0]), RESTING_STROKES[1])
        return evidence

    def _strokes(self, readings: list[Reading]) -> Floats:
        """Give each stroke's end, its size, the swing of loudness, its speech, and its weight."""
        if len(readings) < 2 or len(self._frames) < 3:
            return np.zeros((0, 5))
        t, gaps = np.array(readings).T
        times, loudness, is_speech = self._frames.T
        loudness = np.convolve(loudness, np.ones(3), "same")
        now, before = (np.interp(at, times, loudness) for at in (t, t - STROKE_S))
        speech = np.mean([np.interp(t - s * STROKE_S, times, is_speech) for s in (0, 0.5, 1)], 0)
        step_s = np.diff(t, prepend=-math.inf)
        columns = (
            t,
            gaps - np.interp(t - STROKE_S, t, gaps),
            (now - before) / (now + before + 1e-12),
            speech,
            np.minimum(step_s / STROKE_S, 1),
        )
        is_whole = (step_s < 2.5 * STROKE_S) & (t - t[0] > 0.7 * STROKE_S) & (t <= times[-1])
        strokes: Floats = np.column_stack(columns)[is_whole]
        return strokes


def _evidence(strokes: Floats, resting: float) -> Evidence:
    """Sizes are taken to be exponential, around one mean in speech and another at rest."""
    _, size, swing, speech, weight = strokes.T
    weight = weight * speech
    odds = math.log(resting / SPOKEN_STROKE) + abs(size) * (1 / resting - 1 / SPOKEN_STROKE)
    return Evidence(
        min(STROKE_ODDS * weight @ np.tanh(odds / STROKE_ODDS), MOVING_ODDS * weight.sum()),
        IN_STEP * weight @ (np.tanh(size / SPOKEN_STROKE) * swing),
        weight @ (abs(size) - TALKING_STROKE) > 0,
    )
