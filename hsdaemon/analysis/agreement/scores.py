"""LEIDO and CHRIS over a study, as plain data.

K. Choy et al., "Kaleidoscope: Detecting the Tone of the Room", 2024. Its text does not say how
kappa is taken for changes, so here it is over the changes that both judges noticed. The random
controls are an addition.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import combinations, permutations
from operator import attrgetter
from statistics import fmean
from typing import Any

from hsdaemon.analysis.agreement.accounts import Account, Video
from hsdaemon.analysis.agreement.kappa import cohen_kappa
from hsdaemon.analysis.agreement.matching import Judge, Match, confirmed, found_by, paired_emotions

CHANCES = ("at_random", "at_random_times")

type Scores = dict[str, Any]
type Labels = list[tuple[str, str]]


def score(videos: Collection[Video], window_s: float) -> Scores:
    """Score whatever the ratings allow; the rest is None."""
    markers = {name for video in videos for name, own in video.raters.items() if own.responses}
    # A video in which they saw no change still counts, or the system's there would go unpunished.
    marked = [video for video in videos if markers & video.raters.keys()]
    return {
        "videos": len(videos),
        "raters": sorted({name for video in videos for name in video.raters}),
        "window_s": window_s,
        "changes": {"leido": _leido(marked, window_s), "chris": _chris(marked, window_s)},
        "tone": _labels(videos, attrgetter("tones")),
        "emotion": _labels(videos, attrgetter("emotions")),
    }


def _judges(video: Video, window_s: float) -> dict[str, Judge]:
    raters = sorted(video.raters.items())
    return {name: Judge(own.responses, window_s, video.length_s) for name, own in raters}


def _leido(videos: Sequence[Video], window_s: float) -> Scores | None:
    used = {each.emotion for v in videos for own in v.raters.values() for each in own.responses}
    by_emotion: defaultdict[str, list[Match]] = defaultdict(list)
    by_raters: dict[int, list[Match]] = {1: [], 3: []}
    named: Labels = []
    for video in videos:
        if not video.system:
            continue
        # A return to calm can be confirmed only in a study whose raters mark those.
        kept = (r for r in video.system.responses if r.emotion != "neutral" or "neutral" in used)
        system, raters = Judge(kept, window_s, video.length_s), _judges(video, window_s)
        for rater in raters.values():
            named += paired_emotions(rater, system)
            for each, match in zip(rater.responses, found_by(rater.responses, system), strict=True):
                by_emotion[each.emotion].append(match)
        for least, matches in by_raters.items():
            matches += confirmed(system, [*raters.values()], least) if len(raters) >= least else ()
    if not by_emotion:
        return None
    return {
        "raters_matched": _share([match for matches in by_emotion.values() for match in matches]),
        "by_emotion": {emotion: _share(matches) for emotion, matches in sorted(by_emotion.items())},
        "system_matched_by_1": _share(by_raters[1]),
        "system_matched_by_3": _share(by_raters[3]),
        "same_emotion": _agreement(named),
    }


def _chris(videos: Sequence[Video], window_s: float) -> Scores | None:
    matches: defaultdict[tuple[str, str], list[Match]] = defaultdict(list)
    named: Labels = []
    for video in videos:
        raters = _judges(video, window_s)
        for one, other in permutations(raters, 2):
            matches[one, other] += found_by(raters[one].responses, raters[other])
        for first, second in combinations(raters.values(), 2):
            named += paired_emotions(first, second)
    pairs = [
        {"rater": one, "other": other, **_share(found)}
        for (one, other), found in sorted(matches.items())
        if found
    ]
    if not pairs:
        return None
    mean = {key: fmean(pair[key] for pair in pairs) for key in ("share", *CHANCES)}
    return {"mean": mean, "pairs": pairs, "same_emotion": _agreement(named)}


def _labels(videos: Collection[Video], of: Callable[[Account], Mapping[str, str]]) -> Scores:
    def both(first: Account, second: Account) -> Labels:
        return [(label, of(second)[who]) for who, label in of(first).items() if who in of(second)]

    leido: defaultdict[tuple[str, str], Labels] = defaultdict(list)
    chris: defaultdict[tuple[str, str], Labels] = defaultdict(list)
    for video in videos:
        for name, own in video.raters.items():
            leido[name, "system"] += both(own, video.system) if video.system else ()
        for one, other in combinations(sorted(video.raters), 2):
            chris[one, other] += both(video.raters[one], video.raters[other])
    return {"leido": _by_pair(leido), "chris": _by_pair(chris)}


def _by_pair(labels: Mapping[tuple[str, str], Labels]) -> Scores | None:
    pairs = [
        {"rater": one, "other": other, **_agreement(given)}
        for (one, other), given in sorted(labels.items())
        if given
    ]
    pooled = _agreement([pair for given in labels.values() for pair in given])
    return {"pooled": pooled, "pairs": pairs} if pairs else None


def _agreement(pairs: Labels) -> Scores:
    agreed = sum(first == second for first, second in pairs)
    share = agreed / len(pairs) if pairs else None
    return {"matched": agreed, "of": len(pairs), "share": share, "kappa": cohen_kappa(pairs)}


def _share(matches: Sequence[Match]) -> Scores:
    means = map(fmean, zip(*matches, strict=True)) if matches else (None, None, None)
    counts = {"matched": sum(match.is_matched for match in matches), "of": len(matches)}
    return counts | dict(zip(("share", *CHANCES), means, strict=True))
