"""The voice's accuracy through `analyze`, with heads that never heard the speaker.

The first run encodes the training speech, which takes some minutes, and keeps it in the cache.
"""

import sys
import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import soundfile

from benchmarks.common import report
from hsdaemon.affect import AXES, EMOTIONS
from hsdaemon.learning.speech_corpus import ACTED, MEETINGS, READ, read_clips, read_labels
from hsdaemon.learning.voice import VoiceTrainer
from hsdaemon.models import heads
from hsdaemon.perceivers import voice
from tests.support.data import CACHE, DATA
from tests.support.sound import RATE_HZ, Analysed, silence, use_test_models

SPEECH = DATA / "speech"
FOLDS = 5
PAUSE_S = 1.2
WOMEN = {
    *(f"ravdess{number:02}" for number in range(2, 25, 2)),
    *(f"emodb{number:02}" for number in (8, 9, 13, 14, 16)),
}
"""Only these two corpora come with their speakers' sex."""


class Judge:
    """Runs `analyze` with other heads in place of the shipped one."""

    def __init__(self, folder, clips, training_cache):
        self.folder = folder
        speakers = dict.fromkeys(clip.speaker for clip in clips)
        self.fold = {speaker: at % FOLDS for at, speaker in enumerate(speakers)}
        choices = {n: lambda clip, n=n: self.fold[clip.speaker] != n for n in range(FOLDS)}
        choices |= {name: lambda clip, name=name: clip.corpus != name for name in ACTED}
        fitted = VoiceTrainer(clips, training_cache).fit(list(choices.values()))
        for name, head in zip(choices, fitted, strict=True):
            heads.write_head(head, folder / f"{name}.npz")

    def hear(self, path, clip, tests, **settings):
        """Give an analysis for each test. They share the encoder's work."""
        once = cache(
            lambda mel, encode=voice.encode: encode(np.frombuffer(mel, "f").reshape(-1, 80))
        )
        for test in tests:
            name = self.fold[clip.speaker] if test == "speaker" else clip.corpus
            with (
                patch.object(heads, "VOICE_HEAD", self.folder / f"{name}.npz"),
                patch.object(voice, "encode", lambda mel: once(mel.tobytes())),
            ):
                yield test, Analysed(path, self.folder / "out", **settings)


def alone(judge, clips):
    """Each clip is a file of its own. Every third is also heard by a head without its corpus."""
    for at, clip in enumerate(clips):
        tests = ["speaker", "corpus"] if clip.corpus in ACTED and at % 3 == 0 else ["speaker"]
        for test, result in judge.hear(clip.path, clip, tests):
            yield describe(clip, test, result.summary)


def in_sessions(judge, clips):
    """Half of a speaker's clips, shuffled into one file. Each counts by its last estimate."""
    random, by_speaker = np.random.default_rng(0), defaultdict(list)
    for at in random.permutation(len(clips))[: len(clips) // 2]:
        by_speaker[clips[at].speaker].append(clips[at])
    for own in by_speaker.values():
        sounds = [np.append(soundfile.read(clip.path)[0], silence(PAUSE_S)) for clip in own]
        soundfile.write(path := judge.folder / "session.wav", np.concatenate(sounds), RATE_HZ)
        ends = np.cumsum(list(map(len, sounds))) / RATE_HZ
        unsmoothed = {"fusion": {"smoothing_s": 0.0}}
        for test, result in judge.hear(path, own[0], ["speaker", "corpus"], **unsmoothed):
            rows = result.table("estimates").dropna(subset="emotion")
            rows = rows[rows.arousal.diff() != 0]  # Not those held over from the clip before.
            last = rows.groupby(ends.searchsorted(rows.t)).last().to_dict("index")
            yield from (describe(clip, test, last.get(at, {})) for at, clip in enumerate(own))


def describe(clip, test, answer):
    return {
        **clip._asdict(),
        **{axis: answer.get(axis) for axis in AXES},
        "test": test,
        "said": answer.get("emotion"),
    }


def mean_recall(rows):
    """No answer is a wrong answer."""
    rows = rows[rows.emotion.isin(EMOTIONS)]
    return (rows.said == rows.emotion).groupby(rows.emotion).mean().mean()


def concordance(rows):
    rows = rows[rows.corpus == "emotale"]
    truth, said = np.stack(rows.ratings), rows[list(AXES)].astype(float).fillna(0).to_numpy()
    shared = ((truth - truth.mean(0)) * (said - said.mean(0))).mean(0)
    each = 2 * shared / (truth.var(0) + said.var(0) + (truth.mean(0) - said.mean(0)) ** 2)
    return ", ".join(f"{value:.3f}" for value in each)


def report_acted(title, rows):
    unseen, foreign = rows[rows.test == "speaker"], rows[rows.test == "corpus"]
    own = [group for _, group in unseen.groupby("speaker")]
    draws = np.random.default_rng(0).integers(len(own), size=(200, len(own)))
    low, high = np.percentile(
        [mean_recall(pd.concat(own[at] for at in d)) for d in draws], [2.5, 97.5]
    )
    sexed = unseen[unseen.corpus.isin(("ravdess", "emodb"))]
    is_woman = sexed.speaker.isin(WOMEN)

    def by_corpus(rows):
        each = {name: mean_recall(rows[rows.corpus == name]) for name in ACTED}
        listed = ", ".join(f"{name} {value:.1%}" for name, value in each.items())
        return f"{np.mean(list(each.values())):.1%} ({listed})"

    report(
        title,
        [
            ("mean recall, pooled", f"{mean_recall(unseen):.1%} ({low:.1%} to {high:.1%})", "77%"),
            ("by corpus", by_corpus(unseen), ""),
            (
                "women, men",
                f"{mean_recall(sexed[is_woman]):.1%}, {mean_recall(sexed[~is_woman]):.1%}",
                "",
            ),
            ("clips without an answer", f"{unseen.said.isna().mean():.1%}", ""),
            ("corpus left out", by_corpus(foreign), "50%"),
            ("EmoTale concordance", concordance(unseen), "0.88, 0.70, 0.80"),
        ],
    )


def report_ordinary(judge, clips):
    read = pd.DataFrame(alone(judge, [clip for clip in clips if clip.corpus == READ]))
    ticks, files = [], []
    for clip in (clip for clip in clips if clip.corpus == MEETINGS):
        for _, result in judge.hear(clip.path, clip, ["speaker"]):
            ticks += list(result.table("estimates").emotion.dropna() == "neutral")
            files.append(result.summary["emotion"] == "neutral")
    noises = [
        Analysed(SPEECH / "noise" / row["file"], judge.folder / "out").summary["emotion"]
        for row in read_labels(SPEECH / "noise")
    ]
    report(
        "Ordinary sound",
        [
            ("read speech called neutral", f"{(read.said == 'neutral').mean():.1%}", "90%"),
            ("meetings called neutral: estimates", f"{np.mean(ticks):.1%}", "75%"),
            ("meetings called neutral: files", f"{sum(files)} of {len(files)}", ""),
            ("noise given any emotion", f"{np.mean([bool(n) for n in noises]):.1%}", "under 10%"),
        ],
    )


def main(training_cache=CACHE / "training"):
    use_test_models()
    clips = read_clips(SPEECH)
    acted = [clip for clip in clips if clip.corpus in ACTED]
    with tempfile.TemporaryDirectory() as name:
        judge = Judge(Path(name), clips, training_cache)
        report_ordinary(judge, clips)
        report_acted("Each clip alone", pd.DataFrame(alone(judge, acted)))
        report_acted("A speaker's session", pd.DataFrame(in_sessions(judge, acted)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
