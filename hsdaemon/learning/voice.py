"""Training the voice's head: ``python -m hsdaemon.learning.voice SPEECH_FOLDER CACHE_FOLDER``.

It is ridge regression from the encoder's pooled states, over clean and augmented speech. Small
networks did no better on unseen speakers, and gained less from adapting to them.
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hsdaemon.affect import AXES, EMOTIONS
from hsdaemon.dsp.kernel import Floats
from hsdaemon.learning.speech_corpus import ACTED, MEETINGS, READ, Clip, encode_versions, read_clips
from hsdaemon.models.heads import VOICE_HEAD, Head, write_head

type Singles = NDArray[np.float32]

VERSIONS = 6
RIDGE = 1.8
ITERATIONS = 32
TEMPERATURE = 8.0
"""Makes logits of the regression's outputs. It gave unseen speakers the best likelihood."""
WEIGHTS = {READ: 0.5, MEETINGS: 1.5}
"""Of a piece of ordinary speech, against an acted neutral one."""
UNRATED_WEIGHT = 0.05
"""Of a piece whose axes are only the mean ratings of its emotion, against a rated one."""
STRETCH = (1.2, 1.35, 1.22)
"""Undoes the ridge's shrinkage of the axes."""
SDS = (0.24, 0.3, 0.23)
"""The spreads whose 90 % intervals hold nine in ten ratings of unseen speakers."""
UNRATED_EMOTIONS = {
    "disgust": (0.0, -0.5, 0.2),
    "fear": (0.4, -0.5, -0.4),
    "surprise": (0.45, 0.25, 0.1),
    "calm": (-0.5, 0.1, -0.15),
}
"""Model-labelled axes for the emotions that EmoTale lacks."""


class VoiceTrainer:
    """Holds all the encoded speech, standardised, and fits heads to parts of it."""

    def __init__(self, clips: list[Clip], cache: Path, versions: int = VERSIONS) -> None:
        encoded = encode_versions(clips, versions, cache)
        self.clips = [clips[at] for at in encoded[0].clips]
        self.vectors = np.stack([version.vectors for version in encoded], dtype=np.float32)
        self.mean = self.vectors[:2].mean(axis=(0, 1))
        self.sd = self.vectors[:2].std(axis=(0, 1)) + 1e-3
        self.vectors -= self.mean
        self.vectors /= self.sd

    def fit(self, choices: Sequence[Callable[[Clip], bool]], ridge: float = RIDGE) -> list[Head]:
        """Fit a head to each choice of clips. Together they cost little more than one."""
        tasks = [self._pose(np.array(list(map(chosen, self.clips)))) for chosen in choices]
        targets, shares = (np.hstack(part, dtype=np.float32) for part in zip(*tasks, strict=True))
        weights, offsets = _regress(self.vectors, targets, shares, ridge)
        scores = self.vectors.mean(axis=0) @ weights + offsets
        plain = weights / self.sd[:, None]
        heads: list[Head] = []
        for own in np.split(np.arange(targets.shape[1]), len(choices)):
            members = (targets * shares)[:, own[: len(EMOTIONS)]]
            members *= np.array([[clip.corpus in ACTED] for clip in self.clips])
            typical = (members / (members.sum(axis=0) + 1e-9)).T @ scores[:, own]
            heads.append(
                {
                    "weights": plain[:, own],
                    "offsets": offsets[own] - self.mean @ plain[:, own],
                    "typical": typical,
                    "sds": np.array(SDS, np.float32),
                }
            )
        return heads

    def _pose(self, is_used: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """Give each piece's targets, and its share in the fit of each."""
        emotions = np.array([[clip.emotion == name for name in EMOTIONS] for clip in self.clips])
        counts = emotions[is_used & [clip.corpus in ACTED for clip in self.clips]].sum(axis=0)
        balance = emotions @ (1 / np.maximum(counts, 1))
        for_emotions = is_used * balance * [WEIGHTS.get(clip.corpus, 1.0) for clip in self.clips]
        ratings, is_rated = _ratings(self.clips, is_used)
        for_axes = is_used * np.where(is_rated, 1.0, UNRATED_WEIGHT)
        middle = np.average(ratings, axis=0, weights=for_axes)
        targets = np.hstack((TEMPERATURE * emotions, middle + STRETCH * (ratings - middle)))
        shares = np.column_stack([for_emotions] * len(EMOTIONS) + [for_axes] * len(AXES))
        return targets, shares / shares.sum(axis=0)


def _ratings(clips: list[Clip], is_used: NDArray[np.bool_]) -> tuple[Floats, NDArray[np.bool_]]:
    """Give the listeners' ratings, or else the mean ratings of the emotion portrayed."""
    ratings = np.array([clip.ratings for clip in clips])
    is_rated, names = np.isfinite(ratings[:, 0]), np.array([clip.emotion for clip in clips])
    for name in set(names):
        rated = ratings[is_used & is_rated & (names == name)]
        usual = rated.mean(axis=0) if len(rated) else UNRATED_EMOTIONS.get(name, 0.0)
        ratings[~is_rated & (names == name)] = usual
    return ratings, is_rated


def _regress(
    vectors: Singles, targets: Singles, shares: Singles, ridge: float
) -> tuple[Singles, Singles]:
    """Give weights and offsets for vectors (versions, pieces, width), each column on its own.

    By conjugate gradients, because the normal equations would hold the width squared.
    """
    flat = vectors.reshape(-1, vectors.shape[2])
    targets, shares = np.tile(targets, (len(vectors), 1)), np.tile(shares, (len(vectors), 1))
    shares /= len(vectors)

    def pull(outputs: Singles) -> Singles:
        centred = outputs - (shares * outputs).sum(axis=0)
        pulled: Singles = ((shares * centred).T @ flat).T
        return pulled

    direction = residual = pull(targets)
    weights = np.zeros_like(residual)
    for _ in range(ITERATIONS):
        image, size = pull(flat @ direction) + ridge * direction, (residual**2).sum(axis=0)
        step: Singles = size / ((direction * image).sum(axis=0) + 1e-20)
        weights, residual = weights + step * direction, residual - step * image
        kept: Singles = (residual**2).sum(axis=0) / (size + 1e-20)
        direction = residual + kept * direction
    return weights, (shares * (targets - flat @ weights)).sum(axis=0)


def main(speech: Path, cache: Path) -> None:
    """Fit to everyone, and replace the shipped head."""
    trainer = VoiceTrainer(read_clips(speech), cache)
    write_head(trainer.fit([lambda clip: True])[0], VOICE_HEAD)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
