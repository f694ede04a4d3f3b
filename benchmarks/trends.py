"""The direction of change on unseen people: the default through `analyze`, then every method.

The first run reads the clips and the stills, which takes some minutes, and keeps them in the cache.
"""

import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import soundfile

from benchmarks.common import PHYSIO
from hsdaemon.affect import AXES
from hsdaemon.config.lexicon import shipped_lexicon
from hsdaemon.config.trend_model import FORMAT, SOURCES, TrendModel
from hsdaemon.learning.biosignals import read_corpora, train
from hsdaemon.learning.examples import collect
from hsdaemon.learning.folds import folds_of
from hsdaemon.learning.speech_corpus import read_clips
from hsdaemon.learning.trend.ablation import FOLDS, arms_of, hits_of, run_arms
from hsdaemon.learning.trend.clips import unseen_heads
from hsdaemon.learning.trend.fitting import fit_learner
from hsdaemon.learning.trend.marks import as_markdown, mark
from hsdaemon.learning.trend.pairs import SCALE, Pairs
from hsdaemon.learning.trend.shipped import CHANGE, face_pairs, skin_pairs, voice_pairs
from hsdaemon.learning.trend.views import View, view
from hsdaemon.models import heads
from tests.support.data import CACHE, DATA
from tests.support.sound import RATE_HZ, Analysed, silence
from tests.support.video import all_models

KEPT = CACHE / "training"
APART = 0.2
"""Of the scale, which makes 0.4."""
PAIRS_A_SPEAKER = 36
JOINS = {
    "each clip cut or padded to 3 s": lambda sound: np.append(sound, silence(3))[: 3 * RATE_HZ],
    "whole clips, end to end": lambda sound: sound,
}


def show(title, pairs, hits):
    print("", *as_markdown(title, mark(pairs, hits)), sep="\n", flush=True)


def default_without(place, taught):
    """Train the default as it ships, but without one speaker."""
    others = taught.groups != np.unique(taught.groups)[place]
    names, values = view(taught, "estimates", shipped_lexicon())
    learner = fit_learner(
        View(names, values[others]), taught.directions[others], taught.groups[others]
    )
    return TrendModel(format=FORMAT, method="estimates", window_s=3.0, learners=[learner])


def draw_pairs(clips, random):
    for _ in range(PAIRS_A_SPEAKER):
        moved = np.zeros(len(AXES))
        while not (abs(moved[:2]) > APART * SCALE).any():
            first, second = (clips[at] for at in random.choice(len(clips), 2, replace=False))
            moved = np.subtract(second.ratings, first.ratings)
        yield (first, second), np.sign(moved) * (abs(moved) > APART * SCALE) * [1, 1, 0]


def two_clips(folder):
    """Two clips of a speaker make a file, which counts by its last trend. None is half right."""
    unseen, clips = unseen_heads(DATA / "speech", KEPT), read_clips(DATA / "speech")
    taught, random = voice_pairs(DATA, KEPT, 3.0, CHANGE), np.random.default_rng(0)
    groups, directions, rises = [], [], {name: [] for name in JOINS}
    for place, speaker in enumerate(sorted(unseen)):
        trend = {"model": default_without(place, taught)}
        for both, direction in draw_pairs([c for c in clips if c.speaker == speaker], random):
            groups.append(speaker)
            directions.append(direction)
            for name, fit in JOINS.items():
                sound = np.concatenate([fit(soundfile.read(clip.path)[0]) for clip in both])
                soundfile.write(path := folder / "pair.wav", sound, RATE_HZ)
                with patch.object(heads, "VOICE_HEAD", unseen[speaker]):
                    rows = Analysed(path, folder / "out", trend=trend).table("estimates")
                rises[name].append([*rows[["arousal_rise", "pleasure_rise"]].ffill().iloc[-1], 0])
    pairs = Pairs(np.array(groups), np.array(directions), {})
    hits = {name: hits_of(pairs, np.array(own, float)) for name, own in rises.items()}
    show("EmoTale through `analyze`; goals 86 and 79", pairs, hits)


def skin_models():
    """Give each CASE subject a model of skin conductance that never saw them."""
    examples = [collect(session, {}, kinds=("eda",)) for session in read_corpora(PHYSIO)]
    subjects = np.unique([e.session.subject for e in examples if e.session.corpus == "case_eda"])
    models = {}
    for is_out in folds_of(subjects, FOLDS):
        unseen = {("case_eda", subject) for subject in subjects[is_out]}
        seen = [e for e in examples if (e.session.corpus, e.session.subject) not in unseen]
        models |= dict.fromkeys(subjects[is_out], train(seen)[0])
    return models


def methods(_):
    models = skin_models()
    corpora = {
        "EmoTale voices, 3 s, 20 %": lambda: voice_pairs(DATA, KEPT, 3.0, APART),
        "FER+ faces, 3 s, 20 %": lambda: face_pairs(DATA, KEPT, 3.0, APART),
        "CASE skin conductance, 3 s, 10 %": lambda: skin_pairs(DATA, 3.0, 0.1, models),
        "CASE skin conductance, 5 s, 20 %": lambda: skin_pairs(DATA, 5.0, 0.2, models),
    }
    for title, find in corpora.items():
        pairs = find()
        show(title, pairs, run_arms(pairs, arms_of(list(SOURCES)), shipped_lexicon()))


def main(*names):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HSDAEMON_MODELS"] = str(all_models(Path(scratch, "models")))
        for part in two_clips, methods:
            if part.__name__ in names or not names:
                part(Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
