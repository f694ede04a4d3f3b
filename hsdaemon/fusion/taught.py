"""Running a lab's own model for one person, once a second, as it was trained."""

import math
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np

from hsdaemon.affect import Decision, Vote
from hsdaemon.channels.base import LEAST_QUALITY, Channel
from hsdaemon.channels.evidence import CUE, OWN, RELATIVE, evidence_of, new_norms, relate
from hsdaemon.channels.registry import CHANNELS
from hsdaemon.channels.speech import probabilities
from hsdaemon.dsp.kernel import Floats
from hsdaemon.dsp.state import Stateful
from hsdaemon.errors import ConfigError
from hsdaemon.models.lab import CLASS, JOINED, LabModel
from hsdaemon.models.scoring import Scorer, expected_value, pool

PATIENCE_S = 130
"""By then even the slowest feature is known."""


class Taught(Stateful):
    """On the axes that it was taught, it decides in the place of the channels that it reads.

    Attributes:
        joins_axes: Whether those channels are to cast one decision together.
        extras: The keys ``class`` and ``classes`` of the message, if the model has classes.
    """

    unsaved = ("model", "joins_axes", "is_joined", "reads", "scorers", "channels", "revised")

    def __init__(self, model: LabModel | None, is_joined: bool) -> None:
        self.model = model
        self.joins_axes = bool(model and is_joined and not model.classes)
        self.is_joined = bool(model and is_joined and JOINED in model.classifiers)
        self.reads = inputs_by_channel(model) if model else {}
        names = [f"{channel}.{name}" for channel, own in self.reads.items() for name in own]
        columns = names + [name + RELATIVE for name in names]
        self.scorers = {
            reader: {question: Scorer(classifier, columns) for question, classifier in own.items()}
            for reader, own in (model.classifiers if model else {}).items()
            if reader != JOINED or is_joined
        }
        self.channels: dict[str, Channel] = {}
        self.norms = new_norms(len(names))
        self.second = -math.inf
        self.answers: dict[str, dict[str, tuple[float, float]]] = {}
        """By channel or ``JOINED``, and then by axis."""
        self.revised: dict[tuple[str, str], tuple[Decision, Decision]] = {}
        self.extras: dict[str, Any] = {}

    def meet(self, channels: Mapping[str, Channel]) -> None:
        """Take note of the person's channels, whenever they change."""
        kinds = self.model.kinds if self.model else {}
        self.channels = {n: c for n, c in channels.items() if kinds.get(n) == c.signal.kind}

    def revise(self, t: float, votes: list[Vote]) -> list[Vote]:
        """Put the model's decisions into ``votes``, and give the votes that are to be fused."""
        if not self.model:
            return votes
        if t >= self.second + 1:
            self.second = math.floor(t)
            self._decide(self.model, t)
        if self.model.classes:
            return votes
        cast = votes.copy() if self.is_joined else votes
        for place, vote in enumerate(votes):
            if vote.channel in self.channels and vote.quality >= LEAST_QUALITY:
                name, organ, quality, age_s, own = vote
                votes[place] = Vote(name, organ, quality, age_s, self._revised(name, name, own))
                if self.is_joined:
                    joined = self._revised(name, JOINED, own)
                    cast[place] = Vote(name, JOINED, quality, age_s, joined)
        return cast

    def problems(self) -> list[str]:
        """Say where the model was made for other signals than these."""
        if not self.model:
            return []
        if not self.channels:
            return [f"has none of the channels that the model reads: {', '.join(self.reads)}"]
        problems, counts = [], iter(self.norms[:, 0].tolist())
        for channel, names in self.reads.items():
            seconds = dict(zip(names, counts, strict=False))
            lacking = [name for name, known_s in seconds.items() if not known_s]
            if max(seconds.values(), default=0) > PATIENCE_S and len(lacking) > len(names) / 3:
                problems.append(
                    f"gives the model no {channel}.{lacking[0]}, nor {len(lacking) - 1} more of "
                    "its inputs; was it trained with another sensor or unit?"
                )
        return problems

    def _decide(self, model: LabModel, t: float) -> None:
        values = []
        for name, wanted in self.reads.items():
            evidence = evidence_of(self.channels[name], t) if name in self.channels else {}
            values += [evidence.get(key, math.nan) for key in wanted]
        plain = np.array([values])
        table = np.concatenate((plain, relate(plain, self.norms)), axis=1)
        if model.classes:
            self._decide_class(model.classes, table)
            return
        self.answers, self.revised = {}, {}
        for reader, scorers in self.scorers.items():
            answers = self.answers[reader] = {}
            for axis, scorer in scorers.items():
                if not math.isnan(mean := expected_value(scorer.logits(table)).item()):
                    answers[axis] = mean, scorer.classifier.sd

    def _decide_class(self, classes: list[str], table: Floats) -> None:
        readers = [JOINED] if self.is_joined else [n for n in self.channels if n in self.scorers]
        logits = {reader: self.scorers[reader][CLASS].logits(table) for reader in readers}
        self.extras = {"class": None, "classes": None}
        if logits:
            pooled = pool(logits, {name: c.organ for name, c in self.channels.items()})[0]
            if not math.isnan(pooled.item(0)):
                shares = dict(zip(classes, probabilities(pooled).tolist(), strict=True))
                self.extras = {"class": classes[pooled.argmax()], "classes": shares}

    def _revised(self, channel: str, reader: str, own: Decision) -> Decision:
        """Keep what the model was not taught, such as a voice's emotions."""
        kept = self.revised.get((channel, reader))
        if kept is None or kept[0] is not own:
            taught = self.model.questions if self.model else []
            axes = {axis: answer for axis, answer in own.axes.items() if axis not in taught}
            revised = own._replace(axes=axes | self.answers.get(reader, {}))
            kept = self.revised[channel, reader] = own, revised
        return kept[1]


def inputs_by_channel(model: LabModel) -> dict[str, list[str]]:
    """List what a model reads of each channel, whether plainly or relative to the person."""
    names: dict[str, dict[str, None]] = {channel: {} for channel in model.kinds}
    for classifiers in model.classifiers.values():
        for name in (name for classifier in classifiers.values() for name in classifier.inputs):
            channel, _, key = name.partition(".")
            names[channel][key.removesuffix(RELATIVE)] = None
    return {channel: list(own) for channel, own in names.items()}


def check_features(model: LabModel | None) -> None:
    """Refuse a model that reads what this version does not measure, and load what runs it."""
    if model is None:
        return
    for channel, names in inputs_by_channel(model).items():
        kind = CHANNELS.get(model.kinds[channel])
        known = kind.feature_names if kind else ()
        for name in names:
            if name not in known and not (kind and name.startswith((CUE, OWN))):
                near = "".join(f" (the nearest is {n})" for n in get_close_matches(name, known, 1))
                raise ConfigError(
                    f"the model was made for other features: it reads {channel}.{name}, which "
                    f"this version does not measure{near}; train it again"
                )
    relate(np.zeros((1, 1)), new_norms(1))
