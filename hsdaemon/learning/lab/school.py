"""Whole models: which channel gets which method, and their answers for folds left out."""

from collections.abc import Mapping, Sequence

import numpy as np

from hsdaemon.channels.registry import CHANNELS
from hsdaemon.dsp.kernel import Floats
from hsdaemon.learning.folds import folds_of
from hsdaemon.learning.lab.course import Course, Graduate
from hsdaemon.learning.lab.lessons import Lessons
from hsdaemon.learning.lab.methods import DEFAULT, METHODS
from hsdaemon.learning.labels import LabelError
from hsdaemon.models.lab import CLASS, JOINED, Classifier
from hsdaemon.models.scoring import Scorer, expected_value, pool

FOLDS = 5
NONE = "none"
POOLED = "all channels"
LEAST_GAIN_SHARE = 1 / 3
"""On an axis, a channel that gains less than this of the best would only dilute it."""

type Classifiers = dict[str, dict[str, Classifier]]
"""By channel or ``JOINED``, and then by question."""
type Answers = dict[str, dict[str, Floats]]
"""By question, and then by who answers: a row of logits for each second, or a value on an axis."""


def read_methods(given: Sequence[str]) -> dict[str, str]:
    """Read ``METHOD`` and ``CHANNEL=METHOD``. The method of all other channels has no name."""
    methods = {"": DEFAULT}
    for text in given:
        channel, _, method = (part.strip() for part in text.rpartition("="))
        if method not in METHODS and method != NONE:
            raise LabelError(f"--method {text}: the methods are {', '.join(METHODS)} and {NONE}")
        methods[channel] = method
    return methods


class School:
    """All the courses of one study."""

    def __init__(self, lessons: Lessons, methods: Mapping[str, str]) -> None:
        self.lessons = lessons
        self.folds = np.argmax(list(folds_of(lessons.group, FOLDS)), axis=0)
        self.methods = _assign(methods, lessons.kinds)
        self.channels = [name for name in self.methods if name != JOINED]
        self.courses = {
            (reader, question): Course(
                lessons,
                self.folds,
                question,
                self.channels if reader == JOINED else [reader],
                method,
            )
            for reader, method in self.methods.items()
            for question in lessons.truth
        }

    def teach(self, *without: int) -> Classifiers:
        """Make every classifier from all folds but those named."""
        classifiers: Classifiers = {}
        for question in self.lessons.truth:
            graduates: dict[str, Graduate] = {
                reader: graduate
                for reader in self.methods
                if (graduate := self.courses[reader, question].graduate(*without))
            }
            best = max((g.gain for reader, g in graduates.items() if reader != JOINED), default=0)
            for reader, (classifier, gain) in graduates.items():
                if (
                    question == CLASS
                    or reader == JOINED
                    or gain >= min(best, LEAST_GAIN_SHARE * best)
                ):
                    classifiers.setdefault(reader, {})[question] = classifier
        return classifiers

    def cross_validate(self) -> Answers:
        """Answer every second with a model that was made without its fold."""
        answers: Answers = {}
        for fold in range(self.folds.max() + 1):
            is_unseen = self.folds == fold
            own = answer(self.teach(fold), self.lessons, self.lessons.table[is_unseen])
            for question, by_reader in own.items():
                for reader, values in by_reader.items():
                    blank = np.full((len(is_unseen), *values.shape[1:]), np.nan)
                    answers.setdefault(question, {}).setdefault(reader, blank)[is_unseen] = values
        return answers


def answer(classifiers: Classifiers, lessons: Lessons, table: Floats) -> Answers:
    """Give each classifier's answers to some rows, and those of the channels together."""
    organs = {name: CHANNELS[kind].organ for name, kind in lessons.kinds.items()}
    answers: Answers = {}
    for question in lessons.truth:
        asked = {reader: own[question] for reader, own in classifiers.items() if question in own}
        found = {reader: Scorer(c, lessons.names).logits(table) for reader, c in asked.items()}
        if question != CLASS:
            found = {reader: expected_value(logits) for reader, logits in found.items()}
        if channels := {reader: own for reader, own in found.items() if reader != JOINED}:
            if question == CLASS:
                found[POOLED] = pool(channels, organs)
            else:
                # The weighted mean, with the channels of one organ again counting once.
                votes = {
                    name: np.column_stack((means, means * 0 + 1)) / asked[name].sd ** 2
                    for name, means in channels.items()
                }
                found[POOLED] = np.divide(*pool(votes, organs).T)
        answers[question] = found
    return answers


def _assign(methods: Mapping[str, str], kinds: Mapping[str, str]) -> dict[str, str]:
    """Leave out channels such as movement unless they are named: they tell tasks, not feelings."""
    if JOINED in kinds:
        raise LabelError(f"a channel may not be named {JOINED}; give it another name")
    if unknown := sorted(methods.keys() - {"", JOINED, *kinds}):
        raise LabelError(
            f"--method names {unknown[0]}, but the usable channels are {', '.join(kinds) or NONE}"
        )
    assigned = {
        name: method
        for name, kind in kinds.items()
        if (method := methods.get(name, methods[""] if CHANNELS[kind].decides else NONE)) != NONE
    }
    joined = methods.get(JOINED, DEFAULT if methods[""] == NONE else methods[""])
    return assigned | ({JOINED: joined} if len(assigned) > 1 and joined != NONE else {})
