"""Whose speech a shared microphone hears: the one whose mouth moves with it, if that is clear.

Each hop of sound gives each face log odds against an unseen speaker. A speaker tends to go on, so
a hop is judged by the best path through all that came before it and a few that follow.
"""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hsdaemon.dsp.kernel import Floats
from hsdaemon.perceivers.floor import Reading
from hsdaemon.perceivers.hearing import Sharing
from hsdaemon.perceivers.utterances import FRAME, HOP, NOBODY, RATE_HZ, Sound, SpeechDetector

LOOK_AHEAD = 3
"""Hops. Live, this is how late a shared voice is."""
STROKE_S = 0.2
"""Lips are compared with themselves this much earlier, about a syllable."""
SOUND_LAG_S = 0.05
"""A mouth opens a little before its sound."""
VOWELS = slice(900 * FRAME // RATE_HZ, 2500 * FRAME // RATE_HZ)
"""The band whose loudness follows the opening of the mouth best."""
SPOKEN_STROKE, RESTING_STROKE = 0.025, 0.007
"""Typical sizes, in face heights."""
RESTING_STROKES = (0.005, 0.024)
"""Each face's own is learned in the pauses, so that chewing counts for little."""
LEARNING_RATE = 0.05
STROKE_ODDS, MOVING_ODDS = 4.0, 2.0
"""The most that one stroke's size says, and that sizes say on average. Between two mouths that
both move as in speech, it is then their timing that decides."""
IN_STEP = 2.0
"""The log odds for a wide stroke that goes with a wide swing of loudness."""
SWITCH = 10.0
"""The log odds against another speaker in the midst of speech. In a pause there are none."""
CLEAR = 1.25
"""The lead in log odds without which the speech is nobody's."""

Odds = dict[str, float]


class _Held(NamedTuple):
    sound: Sound
    start: float
    speech_share: float


class Attribution:
    """Follows one unbroken stretch of sound at ``RATE_HZ``."""

    def __init__(self, sharing: Sharing) -> None:
        self._sharing, self._detector = sharing, SpeechDetector()
        self._held: deque[_Held] = deque()
        self._frames: Floats = np.zeros((0, 3))
        """The latest frames' times, loudness, and 1 where they are speech."""
        self._past: Odds = {NOBODY: 0.0}
        self._speaking = NOBODY
        """Who had the hop before. To keep the floor, any lead is enough."""
        self._resting: dict[str, float] = {}

    def take(self, hop: Sound, start: float) -> Iterator[tuple[Sound, str]]:
        """Take a hop, of which only the last is short. Give those now judged and whose."""
        is_speech = self._detector.detect(hop)
        frames = hop[: len(is_speech) * FRAME].reshape(-1, FRAME) * np.hanning(FRAME)
        loudness = np.linalg.norm(np.fft.rfft(frames)[:, VOWELS], axis=1)
        times = start + (np.arange(len(frames)) + 0.5) * FRAME / RATE_HZ - SOUND_LAG_S
        earlier = self._frames[-(LOOK_AHEAD + 1) * HOP // FRAME :]
        self._frames = np.vstack((earlier, np.column_stack((times, loudness, is_speech))))
        self._held.append(_Held(hop, start, is_speech.sum() * FRAME / HOP))
        sole = self._sharing.sole if len(self._sharing.floor) < 2 else None
        while len(self._held) > (0 if sole or len(hop) < HOP else LOOK_AHEAD):
            speaker = sole or self._judge_oldest()
            yield self._held.popleft().sound, speaker

    def _judge_oldest(self) -> str:
        if not len(self._frames):
            return NOBODY
        first = self._held[0]
        lips = self._sharing.floor.between(first.start - 2 * STROKE_S, self._frames.item(-1, 0))
        allowed = self._sharing.people or lips
        strokes = {name: self._strokes(lips[name]) for name in lips if name in allowed}
        now, *later = (self._odds(strokes, held.start) for held in self._held)
        self._past = _extend(self._past, now, first.speech_share)
        future = dict.fromkeys(now, 0.0)
        for odds, held in zip(reversed(later), reversed(self._held), strict=False):
            joined = {name: future[name] + odds[name] for name in odds}
            future = _extend(joined, dict.fromkeys(odds, 0.0), held.speech_share)
        ranked = sorted((self._past[name] + future[name], name) for name in now)
        is_clear = len(ranked) > 1 and ranked[-1][0] - ranked[-2][0] >= CLEAR
        self._learn_rest(strokes, first.start)
        leader = ranked[-1][1]
        speaker = leader if is_clear or leader == self._speaking else NOBODY
        self._speaking = speaker if first.speech_share else NOBODY
        return speaker

    def _strokes(self, readings: list[Reading]) -> Floats:
        """Give each stroke's end, its size, the swing of loudness, its speech, and its weight."""
        if len(readings) < 2:
            return np.zeros((0, 5))
        t, gaps = np.array(readings).T
        times, loudness, is_speech = self._frames.T
        if len(times) >= 3:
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
        is_whole = (step_s < 2.5 * STROKE_S) & (t - t[0] > 0.7 * STROKE_S)
        strokes: Floats = np.column_stack(columns)[is_whole]
        return strokes

    def _odds(self, strokes: dict[str, Floats], start: float) -> Odds:
        odds = {NOBODY: 0.0}
        for name, own in strokes.items():
            _, size, swing, speech, weight = _in_hop(own, start).T
            resting, weight = self._resting.get(name, RESTING_STROKE), weight * speech
            # Sizes are taken to be exponential, around one mean in speech and another at rest.
            raw = math.log(resting / SPOKEN_STROKE) + abs(size) * (1 / resting - 1 / SPOKEN_STROKE)
            moving = STROKE_ODDS * weight @ np.tanh(raw / STROKE_ODDS)
            in_step = IN_STEP * weight @ (np.tanh(size / SPOKEN_STROKE) * swing)
            odds[name] = float(min(moving, MOVING_ODDS * weight.sum()) + in_step)
        return odds

    def _learn_rest(self, strokes: dict[str, Floats], start: float) -> None:
        for name, own in strokes.items():
            resting = self._resting.get(name, RESTING_STROKE)
            for _, size, _, speech, weight in _in_hop(own, start).tolist():
                if not speech:
                    resting += LEARNING_RATE * weight * (abs(size) - resting)
            self._resting[name] = min(max(resting, RESTING_STROKES[0]), RESTING_STROKES[1])


def _in_hop(strokes: Floats, start: float) -> Floats:
    middles = strokes[:, 0] - STROKE_S / 2
    return strokes[(middles >= start) & (middles < start + HOP / RATE_HZ)]


def _extend(paths: Odds, odds: Odds, speech_share: float) -> Odds:
    """Take the best paths one hop on."""
    switch = SWITCH * speech_share
    best = max(paths.values())
    return {
        name: own + max(paths.get(name, -math.inf) - best, -switch) for name, own in odds.items()
    }
