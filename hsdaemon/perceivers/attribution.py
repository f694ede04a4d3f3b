"""Whose speech a shared microphone hears: the one whose mouth moves with it, if that is clear.

A speaker tends to go on, so a hop is judged by the best path through all that came before it and
the few that follow.
"""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from hsdaemon.perceivers.hearing import Sharing
from hsdaemon.perceivers.mouths import STROKE_S, Evidence, Mouths
from hsdaemon.perceivers.utterances import FRAME, HOP, NOBODY, RATE_HZ, Sound, SpeechDetector

LOOK_BACK, LOOK_AHEAD = 4, 3
"""Hops. Live, a shared voice is late by those ahead."""
SWITCH = 10.0
"""The log odds against another speaker in the midst of speech. In a pause there are none."""
CLEAR, CLEARLY_IN_STEP = 1.25, 3.0
"""The lead in log odds that takes the floor, and the one that beats a rival who talks along."""
RIVAL_HOPS, RIVAL_SHARE = 3, 0.7
RESTLESS = 1.6
"""A mouth that moves this many times more in the pauses than the leader's is no rival."""

type Odds = dict[str, float]
type Hop = dict[str, Evidence]


class _Held(NamedTuple):
    sound: Sound
    start: float
    speech_share: float


class Attribution:
    """Follows one unbroken stretch of sound at ``RATE_HZ``."""

    def __init__(self, sharing: Sharing) -> None:
        self._sharing, self._detector = sharing, SpeechDetector()
        self._mouths = Mouths(LOOK_AHEAD + 1)
        self._held: deque[_Held] = deque()
        self._judged: deque[Hop] = deque(maxlen=LOOK_BACK)
        self._paths: Odds = {NOBODY: 0.0}
        self._speaking = NOBODY
        """Who had the hop before. To keep the floor, any lead is enough."""

    def take(self, hop: Sound, start: float) -> Iterator[tuple[Sound, str]]:
        """Take a hop, of which only the last is short. Give those now judged, with the speaker."""
        is_speech = self._detector.detect(hop)
        self._mouths.hear(hop, start, is_speech)
        self._held.append(_Held(hop, start, is_speech.sum() * FRAME / HOP))
        sole = self._sharing.sole if len(self._sharing.floor) < 2 else None
        while len(self._held) > (0 if sole or len(hop) < HOP else LOOK_AHEAD):
            speaker = sole or self._judge_oldest()
            yield self._held.popleft().sound, speaker

    def _judge_oldest(self) -> str:
        now, *later = self._weigh()
        self._judged.append(now)
        speech_share = self._held[0].speech_share
        self._paths = _add(now, _switched(self._paths, now, speech_share))
        future = dict.fromkeys(self._paths, 0.0)
        for hop, held in zip(reversed(later), reversed(self._held), strict=False):
            future = _switched(_add(hop, future), hop, held.speech_share)
        *others, (odds, leader) = sorted(
            (self._paths[name] + future[name], name) for name in future
        )
        is_clear = leader == self._speaking or all(odds - other >= CLEAR for other, _ in others)
        if not (leader and is_clear) or self._has_rival(leader, [*self._judged, *later]):
            leader = NOBODY
        self._speaking = leader if speech_share else NOBODY
        return leader

    def _weigh(self) -> list[Hop]:
        starts, (floor, people, _) = [held.start for held in self._held], self._sharing
        lips = floor.between(starts[0] - 2 * STROKE_S, starts[-1] + HOP / RATE_HZ)
        faces = {
            person: self._mouths.weigh(person, readings, starts)
            for person, readings in lips.items()
            if not people or person in people
        }
        return [{person: own[at] for person, own in faces.items()} for at in range(len(starts))]

    def _has_rival(self, leader: str, hops: list[Hop]) -> bool:
        """Tell whether another mouth mostly talks along with the leader's, and about as in step."""
        talking = [hop for hop in hops if leader in hop and hop[leader].is_talking]
        resting = self._mouths.resting
        for rival in hops[-1].keys() - {leader}:
            both = [hop for hop in talking if rival in hop and hop[rival].is_talking]
            lead = sum(hop[leader].in_step - hop[rival].in_step for hop in both)
            is_along = len(both) >= max(RIVAL_HOPS, RIVAL_SHARE * len(talking))
            if is_along and lead < CLEARLY_IN_STEP and resting[rival] <= RESTLESS * resting[leader]:
                return True
        return False


def _switched(paths: Odds, hop: Hop, speech_share: float) -> Odds:
    """Let anyone take over from the best path, at a cost."""
    best, least = max(paths.values()), -SWITCH * speech_share
    return {name: max(paths.get(name, -math.inf) - best, least) for name in (NOBODY, *hop)}


def _add(hop: Hop, paths: Odds) -> Odds:
    return paths | {name: paths[name] + own.moving + own.in_step for name, own in hop.items()}
