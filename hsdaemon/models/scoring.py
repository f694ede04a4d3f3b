"""Running a lab's classifiers, on one second live or on a whole study at once."""

from collections.abc import Mapping, Sequence

import numpy as np

from hsdaemon.dsp.kernel import Floats
from hsdaemon.models.lab import Classifier


class Scorer:
    """A classifier as arrays, reading a table whose columns are ``names``."""

    def __init__(self, classifier: Classifier, names: Sequence[str]) -> None:
        self.classifier = classifier
        places = {name: place for place, name in enumerate(names)}
        self.places = np.array([places[name] for name in classifier.inputs])
        self.usual = np.array(classifier.usual)
        self.low, self.high = np.array([classifier.low, classifier.high]) - self.usual
        self.projection = np.array(classifier.projection)
        self.offsets = np.array(classifier.offsets)
        self.centres = np.array(classifier.centres or [])
        self.whitenings = np.array(classifier.whitenings or [])
        self.thresholds = np.array(classifier.thresholds or [])
        self.steps = np.array(classifier.steps or [])

    def logits(self, table: Floats) -> Floats:
        """Give a row of logits for each row of the table; NaN where no input is known."""
        values = table[:, self.places] - self.usual
        is_unknown = np.isnan(values)
        values[is_unknown] = 0.0
        scores: Floats = np.minimum(np.maximum(values, self.low), self.high) @ self.projection
        if self.centres.size:
            distances = (scores - self.centres[:, None]) @ self.whitenings
            scores = -0.5 * (distances * distances).sum(axis=2).T
        elif self.thresholds.size:
            scores = (scores > self.thresholds) @ self.steps
        scores += self.offsets
        scores[is_unknown.all(axis=1)] = np.nan
        return scores


def expected_value(logits: Floats) -> Floats:
    """Give the answers on an axis, from the logits of -1 and 1."""
    return np.tanh((logits[:, 1] - logits[:, 0]) / 2)


def pool(logits: Mapping[str, Floats], organs: Mapping[str, str]) -> Floats:
    """Add up the channels' evidence for the classes. Channels of one organ count once together."""
    stacked = np.array(list(logits.values()))
    is_known = ~np.isnan(stacked[:, :, :1])
    names = [organs.get(channel) or channel for channel in logits]
    are_rivals = np.array([[a == b for b in names] for a in names], float)
    rivals = (are_rivals @ is_known[:, :, 0])[:, :, None]
    total: Floats = np.where(is_known, stacked / np.maximum(rivals, 1), 0.0).sum(axis=0)
    total[~is_known.any(axis=0)[:, 0]] = np.nan
    return total
