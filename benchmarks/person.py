"""What self-reports teach, through the engine, on people that the models never saw.

Name ``voice`` or ``case`` to run one part. The first run of the voice encodes the training speech,
which takes some minutes, and keeps it in the cache.
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import soundfile

from benchmarks.common import PHYSIO, table
from benchmarks.voice import PAUSE_S, SPEECH, Judge, concordance
from hsdaemon.affect import AXES, EMOTIONS, likeliest
from hsdaemon.channels.voice import Voice
from hsdaemon.engine.inputs import Tick
from hsdaemon.engine.router import Router
from hsdaemon.fusion.personal import axis_learner
from hsdaemon.learning.biosignals import collect_all, read_corpora, train
from hsdaemon.learning.corpus import RATED_AXES, play, read_traces
from hsdaemon.learning.speech_corpus import ACTED, read_clips
from hsdaemon.models import heads
from hsdaemon.perceivers.hearing import Wiring
from hsdaemon.perceivers.voice import VoicePerceiver
from hsdrivers.stream import Chunk
from tests.support.data import CACHE
from tests.support.engine import drive
from tests.support.person import engine_with, label, telling
from tests.support.sound import RATE_HZ, silence, use_test_models

MOST_CLIPS = 54
DRAWS = 4
FOLDS = 5
REPORTS, SPAN_S = 10, 10


def interval(statistic, people):
    """Give a statistic of an array with a row per person, and its 95 % interval over people."""
    draws = np.random.default_rng(0).integers(len(people), size=(2000, len(people)))
    return statistic(people), *np.percentile([statistic(people[d]) for d in draws], [2.5, 97.5])


def perceive(clip):
    """Give the stamps and the rows of a clip and a pause."""
    sound = np.append(soundfile.read(clip.path, dtype="float32")[0], silence(PAUSE_S))
    perceiver = VoicePerceiver(Wiring("", "p1", (0,), RATE_HZ))
    media = Chunk("", np.arange(len(sound)) / RATE_HZ, sound[:, None])
    rows = [row for row in (*perceiver.perceive(media), *perceiver.finish()) if type(row) is Chunk]
    return np.concatenate([r.stamps for r in rows]), np.concatenate([r.values for r in rows])


def hear_speakers(judge, clips):
    """Give each speaker's head, which never heard them, and some of their clips with the rows."""
    by_speaker = defaultdict(list)
    for at in np.random.default_rng(1).permutation(len(clips)):
        by_speaker[clips[at].speaker].append(clips[at])
    for speaker, own in by_speaker.items():
        with patch.object(heads, "VOICE_HEAD", judge.folder / f"{judge.fold[speaker]}.npz"):
            yield heads.VOICE_HEAD, [(clip, *perceive(clip)) for clip in own[:MOST_CLIPS]]


def speak(heard, labelled):
    """Play clips in turn, and label some as they end. Give the last estimate of each."""
    route = Router([]).route("voice", Voice.stream("voice", "", "p1"), None)[0]
    items, labels, ends = [route], [], [0.0]
    for at, (clip, stamps, rows) in enumerate(heard):
        times = ends[-1] + stamps
        items += [Chunk("voice", times, rows), *(Tick(t, "p1") for t in times.tolist())]
        ends.append(times[-1] + 0.1)
        labels += [label(times[-1], clip.emotion)] * (at in labelled)
    last = {}
    for estimate in drive(
        telling(items, *labels), engine_with(learn=True, smoothing_s=0)
    ).estimates:
        if estimate.emotions and not estimate.votes[0].age_s:  # Not held over from earlier.
            last[np.searchsorted(ends, estimate.t) - 1] = estimate
    return [last.get(at) for at in range(len(heard))]


def sessions(heard, random):
    """Two clips of each emotion come first, and the later ones are scored."""
    heard = [heard[at] for at in random.permutation(len(heard))]
    places = defaultdict(list)
    for at, (clip, *_) in enumerate(heard):
        places[clip.emotion].append(at)
    first = sorted(at for own in places.values() for at in own[:2])
    heard = [heard[at] for at in (*first, *np.setdiff1d(range(len(heard)), first))]
    emotions = [clip.emotion for clip, *_ in heard[: len(first)]]
    tests = {
        "none": (),
        "two clips of each emotion": range(len(first)),
        "one clip of each emotion": [emotions.index(emotion) for emotion in places],
        "two clips of one emotion": [at for at, e in enumerate(emotions) if e == emotions[0]],
    }
    for test, labelled in tests.items():
        for (clip, *_), said in list(zip(heard, speak(heard, labelled), strict=True))[len(first) :]:
            is_wrong = not said or likeliest(said.emotions) != clip.emotion
            axes = {axis: said and said.axes[axis][0] for axis in AXES}
            yield clip._asdict() | axes | {"test": test, "is_wrong": is_wrong}


def report_voice(speakers):
    random, rows = np.random.default_rng(0), []
    for head, heard in speakers:
        with patch.object(heads, "VOICE_HEAD", head):
            rows += [row for _ in range(DRAWS) for row in sessions(heard, random)]
    rows = pd.DataFrame(rows)
    errors = rows.pivot_table("is_wrong", "speaker", "test", aggfunc="sum")

    def line(test, own):
        pairs = errors[[test, "none"]].to_numpy()
        cut = interval(lambda pairs: 1 - pairs[:, 0].sum() / pairs[:, 1].sum(), pairs)
        by_corpus = own.groupby("corpus").is_wrong.mean()
        return (
            test,
            f"{own.is_wrong.mean():.1%}",
            "" if test == "none" else "{:.1%} ({:.1%} to {:.1%})".format(*cut),
            ", ".join(f"{by_corpus[corpus]:.1%}" for corpus in ACTED),
            concordance(own),
        )

    columns = ("Labelled", "Later errors", "Cut", ", ".join(ACTED), "EmoTale concordance")
    table(columns, (line(test, own) for test, own in rows.groupby("test", sort=False)))


def voice():
    use_test_models()
    clips = read_clips(SPEECH)
    acted = [clip for clip in clips if clip.corpus in ACTED and clip.emotion in EMOTIONS]
    with tempfile.TemporaryDirectory() as folder:
        report_voice(list(hear_speakers(Judge(Path(folder), clips, CACHE / "training"), acted)))


def schedules(session, random):
    """Give the times of the self-reports."""
    half_s = session.segments[-1].end / 2
    return {
        "evenly over the first half": np.linspace(0, half_s, REPORTS + 1)[1:].round(),
        "at random in the first half": np.sort(random.integers(20, half_s, REPORTS)).astype(float),
        "after each of ten films or rests": np.floor([s.end for s in session.segments[:REPORTS]]),
    }


def later_errors(session, models, random):
    """Give the root mean square error after the last report, by schedule, axis and learner."""
    items = list(play(session))
    plain = drive(items, engine_with(models=models))
    truth = read_traces(session.parts[0][0], plain.t)
    for schedule, times in schedules(session, random).items():
        spans = [(t - SPAN_S < plain.t) & (plain.t <= t) for t in times]
        said = [{axis: truth[axis][span].mean() for axis in RATED_AXES} for span in spans]
        labels = [label(t, span_s=SPAN_S, **own) for t, own in zip(times, said, strict=True)]
        learned = drive(telling(items, *labels), engine_with(learn=True, models=models))
        with patch.object(axis_learner, "WEIGHT_SD", 0.0):
            shrunk = drive(telling(items, *labels), engine_with(learn=True, models=models))
        for axis in RATED_AXES:
            unlearned = plain.axis(axis)
            offset = np.nanmean((truth[axis] - unlearned)[np.any(spans, axis=0)])
            courses = unlearned, unlearned + offset, shrunk.axis(axis), learned.axis(axis)
            squares = (np.array(courses) - truth[axis])[:, plain.t > times[-1]] ** 2
            yield (schedule, axis), np.sqrt(np.nanmean(squares, axis=1))


def case():
    examples = collect_all(read_corpora(PHYSIO))
    people = [part.session for part in examples if part.session.corpus == "case_eda"]
    random, errors = np.random.default_rng(0), defaultdict(list)
    for unseen in (people[fold::FOLDS] for fold in range(FOLDS)):
        models, _ = train([part for part in examples if part.session not in unseen])
        for session in unseen:
            for key, own in later_errors(session, models, random):
                errors[key].append(own)

    def line(key, own):
        change = interval(np.mean, own[:, -1] - own[:, 0])
        means = (f"{error:.3f}" for error in own.mean(axis=0))
        return *key, *means, "{:+.3f} ({:+.3f} to {:+.3f})".format(*change)

    learners = ("No learning", "Mean offset", "Shrunk offset", "Learning", "Change")
    table(("Reports", "Axis", *learners), (line(k, np.array(own)) for k, own in errors.items()))


def main(*parts):
    for part in (voice, case):
        if not parts or part.__name__ in parts:
            part()


if __name__ == "__main__":
    main(*sys.argv[1:])
