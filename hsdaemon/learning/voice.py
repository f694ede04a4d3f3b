"""Training the voice's head: ``python -m hsdaemon.learning.voice SPEECH_FOLDER CACHE_FOLDER``.

It is ridge regression from the encoder's pooled states, over clean and augmented speech. Small
networks did no better on unseen speakers, and gained less from adapting to them.
"""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve

from hsdaemon.affect import EMOTIONS
from hsdaemon.learning.speech_corpus import ACTED, MEETINGS, READ, Clip, encode_versions, read_clips
from hsdaemon.models.heads import VOICE_HEAD, Head, write_head

VERSIONS = 8
RIDGE = 1.0
TEMPERATURE = 8.0
"""Makes logits of the regression's outputs. It gave unseen speakers the best likelihood."""
WEIGHTS = {READ: 0.5, MEETINGS: 1.5}
"""Of a piece of ordinary speech, against an acted neutral one."""
UNRATED_WEIGHT = 0.05
"""Of a piece whose axes are only the mean ratings of its emotion, against a rated one."""
STRETCH = 1.12
"""Undoes the ridge's shrinkage of the axes."""
SDS = (0.25, 0.35, 0.28)
"""The axes' errors on unseen speakers, widened by a third because acted speech flatters."""
UNRATED_EMOTIONS = {
    "disgust": (0.0, -0.5, 0.2),
    "fear": (0.4, -0.5, -0.4),
    "surprise": (0.45, 0.25, 0.1),
    "calm": (-0.5, 0.1, -0.15),
}
"""Model-labelled axes for the emotions that EmoTale lacks."""


class VoiceTrainer:
    """Holds all the encoded speech, and fits a head to any part of it."""

    def __init__(self, clips: list[Clip], cache: Path) -> None:
        versions = encode_versions(clips, VERSIONS, cache)
        self.clips = [clips[at] for at in versions[0].clips]
        self.vectors = np.stack([version.vectors for version in versions])

    def fit(self, is_used: NDArray[np.bool_]) -> Head:
        """Fit to the pieces of ``clips`` that are marked."""
        clips = [clip for clip, used in zip(self.clips, is_used, strict=True) if used]
        vectors = self.vectors[:, is_used].astype(np.float32)
        emotions = np.array([[clip.emotion == name for name in EMOTIONS] for clip in clips], float)
        acted = emotions * np.array([[clip.corpus in ACTED] for clip in clips])
        balance = emotions @ (1 / np.maximum(acted.sum(axis=0), 1))
        importance = balance * [WEIGHTS.get(clip.corpus, 1.0) for clip in clips]
        parts = [_regress(vectors, TEMPERATURE * emotions, importance)]
        ratings, is_rated = _ratings(clips)
        importance = np.where(is_rated, 1.0, UNRATED_WEIGHT)
        middle = np.average(ratings, axis=0, weights=importance)
        stretched = middle + STRETCH * (ratings - middle)
        parts.append(_regress(vectors[: VERSIONS // 2], stretched, importance))
        weights, offsets = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
        scores = vectors.mean(axis=0) @ weights + offsets
        typical = acted.T @ scores / np.maximum(acted.sum(axis=0), 1)[:, None]
        head = {"weights": weights, "offsets": offsets, "typical": typical, "sds": np.array(SDS)}
        return {name: part.astype(np.float32) for name, part in head.items()}


def _ratings(clips: list[Clip]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Give the listeners' ratings, or else the mean ratings of the emotion portrayed."""
    ratings = np.array([clip.ratings for clip in clips])
    is_rated, names = np.isfinite(ratings[:, 0]), np.array([clip.emotion for clip in clips])
    for name in set(names):
        rated = ratings[is_rated & (names == name)]
        usual = rated.mean(axis=0) if len(rated) else UNRATED_EMOTIONS.get(name, 0.0)
        ratings[~is_rated & (names == name)] = usual
    return ratings, is_rated


def _regress(
    vectors: NDArray[np.float32], targets: NDArray[np.float64], importance: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Fit standardised vectors (versions, pieces, width). Give weights for the plain ones."""
    shares = (importance / importance.sum()).astype(np.float32)
    mean, sd = shares @ vectors.mean(axis=0), vectors[:2].std(axis=(0, 1)) + 1e-3
    standard = (vectors - mean) / sd
    moments = standard.mean(axis=0).T @ (targets * shares[:, None])
    standard *= np.sqrt(shares / len(vectors))[:, None]
    flat = standard.reshape(-1, len(mean))
    gram = flat.T @ flat + RIDGE * np.eye(len(mean), dtype=np.float32)
    weights = solve(gram, moments.astype(np.float32), assume_a="pos") / sd[:, None]
    return weights, shares @ targets - mean @ weights


def main(speech: Path, cache: Path) -> None:
    """Fit to everyone, and replace the shipped head."""
    trainer = VoiceTrainer(read_clips(speech), cache)
    write_head(trainer.fit(np.ones(len(trainer.clips), bool)), VOICE_HEAD)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
