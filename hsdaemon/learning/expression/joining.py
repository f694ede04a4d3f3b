"""Export the network on pixels, fit the one on blendshapes, and weigh the two."""

import sys
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.neural_network import MLPClassifier

from hsdaemon.affect import EMOTIONS
from hsdaemon.learning.expression.export import write_network
from hsdaemon.learning.expression.portraits import see
from hsdaemon.learning.expression.stills import VOTED, Stills, read_filed, read_voted
from hsdaemon.models.heads import Head, write_head
from hsdaemon.perceivers.runtime import open_graph
from hsdaemon.perceivers.video import expression
from hsdaemon.perceivers.video.expression import Array

BALANCE = 0.5
"""A face weighs its emotion's count to the power of minus this. The web has few disgusted faces,
which is no reason to expect few before a camera."""


def fit_shapes(shapes: Array, emotions: Array, *, speaking: bool) -> Head:
    """Fit a perceptron to blendshapes."""
    known = np.isin(emotions, EMOTIONS)
    inputs = expression.shape_inputs(shapes[known], speaking=speaking)
    mean, sd = inputs.mean(axis=0), inputs.std(axis=0) + 0.02
    network = MLPClassifier((128,), alpha=0.05, early_stopping=True, random_state=0)
    network.fit((inputs - mean) / sd, [EMOTIONS.index(emotion) for emotion in emotions[known]])
    (first, second), thresholds = network.coefs_, network.intercepts_[0]
    mode = expression.mode_name(speaking=speaking)
    return {
        f"{mode}_first": first / sd[:, None],
        f"{mode}_thresholds": thresholds - mean / sd @ first,
        f"{mode}_second": second,
    }


def fit_trust(views: Array, stills: Stills, *, speaking: bool) -> Head:
    """Weigh logits of shape (faces, 2, emotions) on faces that neither network was fitted to."""
    shares = stills.shares[:, [VOTED.index(emotion) for emotion in EMOTIONS]]
    targets = shares * shares.sum(axis=0) ** -BALANCE

    def loss(values: Array) -> float:
        return -float((log_softmax(values[:2] @ views + values[2:], axis=1) * targets).sum())

    best = minimize(loss, np.zeros(2 + len(EMOTIONS))).x
    mode = expression.mode_name(speaking=speaking)
    return {f"{mode}_trust": best[:2], f"{mode}_offsets": best[2:]}


def join(data: Path, checkpoint: Path) -> None:
    """Write both files of the shipped model."""
    parts, filed = read_voted(data), read_filed(data)
    taught = parts["train"], filed[filed.emotions == "disgust"]
    shapes = np.concatenate([see(stills)[1] for stills in taught])
    emotions = np.concatenate([stills.emotions for stills in taught])
    tune_faces, tune_shapes = see(parts["tune"])
    write_network(dict(np.load(checkpoint)), tune_faces[:200], expression.PIXEL_NETWORK)
    graph = open_graph(expression.PIXEL_NETWORK)
    head: dict[str, Array] = {}
    for speaking in (False, True):
        head |= fit_shapes(shapes, emotions, speaking=speaking)
        by_pixels = [expression.pixel_logits(graph, face, speaking=speaking) for face in tune_faces]
        by_shapes = expression.shape_logits(head, tune_shapes, speaking=speaking)
        views = np.stack((np.array(by_pixels), by_shapes), axis=1)
        head |= fit_trust(views, parts["tune"], speaking=speaking)
    write_head(head, expression.EXPRESSION_HEAD)


if __name__ == "__main__":
    join(*map(Path, sys.argv[1:]))
