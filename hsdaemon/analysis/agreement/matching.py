"""Which responses find a match, and how many would by chance.

Chance is worked out exactly, for two judges that answer as often as the real one for each person.
One draws its times and its emotions evenly; the other keeps the emotions and draws only the times.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from hsdaemon.analysis.agreement.words import FINER
from hsdaemon.analysis.results import Response

_ROUNDING_S = 1e-6


class Match(NamedTuple):
    """Whether a response is matched, and the two chances that it would be."""

    is_matched: bool
    at_random: float
    at_random_times: float


class Judge:
    """One judge's responses to one video, ready to be searched."""

    def __init__(self, responses: Iterable[Response], window_s: float, length_s: float) -> None:
        self.responses = sorted(responses)
        self.window_s, self.length_s = window_s + _ROUNDING_S, max(length_s, _ROUNDING_S)
        self.emotions = {*FINER, *(response.emotion for response in self.responses)}
        self.counts = Counter(response.person for response in self.responses)
        self.times: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
        for t, person, emotion in self.responses:
            self.times[person, emotion].append(t)

    def saw(self, response: Response) -> bool:
        """Tell whether it has the same person and emotion within the window, either way."""
        times = self.times[response.person, response.emotion]
        at = bisect_left(times, response.t - self.window_s)
        return at < len(times) and times[at] <= response.t + self.window_s

    def reach(self, t: float) -> tuple[float, float]:
        """Give the part of the video within the window of ``t``."""
        return max(t - self.window_s, 0.0), min(t + self.window_s, self.length_s)


def found_by(responses: Iterable[Response], other: Judge) -> Iterator[Match]:
    """Look for each response among another's, whom the controls replace."""
    for response in responses:
        start, end = other.reach(response.t)
        near = (end - start) / other.length_s
        alike = (response.emotion in other.emotions) / len(other.emotions)
        yield Match(
            other.saw(response),
            1 - (1 - near * alike) ** other.counts[response.person],
            1 - (1 - near) ** len(other.times[response.person, response.emotion]),
        )


def confirmed(system: Judge, raters: Sequence[Judge], least: int) -> Iterator[Match]:
    """Look for each of the system's responses in ``least`` raters. The controls replace it."""

    def is_confirmed(response: Response) -> bool:
        return sum(rater.saw(response) for rater in raters) >= least

    @cache
    def covered(person: str, emotion: str) -> float:
        marks = (t for rater in raters for t in rater.times[person, emotion])
        pieces = pairwise(sorted({edge for t in marks for edge in system.reach(t)}))
        lengths = (b - a for a, b in pieces if is_confirmed(Response((a + b) / 2, person, emotion)))
        return sum(lengths) / system.length_s

    for response in system.responses:
        any_emotion = fmean(covered(response.person, emotion) for emotion in system.emotions)
        yield Match(is_confirmed(response), any_emotion, covered(response.person, response.emotion))


def paired_emotions(first: Judge, second: Judge) -> Iterator[tuple[str, str]]:
    """Pair one person's changes one to one, nearest first and blind to the emotion."""
    times = [response.t for response in second.responses]
    candidates = sorted(
        (abs(times[other] - t), own, other)
        for own, (t, person, _) in enumerate(first.responses)
        for other in range(
            bisect_left(times, t - first.window_s), bisect_right(times, t + first.window_s)
        )
        if second.responses[other].person == person
    )
    taken_own, taken_other = set[int](), set[int]()
    for _, own, other in candidates:
        if own not in taken_own and other not in taken_other:
            taken_own.add(own)
            taken_other.add(other)
            yield first.responses[own].emotion, second.responses[other].emotion
