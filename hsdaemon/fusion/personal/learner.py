"""Learning from a participant's self-reports, as they come."""

import math
from collections import deque
from collections.abc import Mapping
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from hsdaemon.affect import AXES, EMOTIONS, Axes, Vote
from hsdaemon.channels.base import STEP_HZ, Channel, next_step
from hsdaemon.channels.emotion_points import POINTS
from hsdaemon.channels.told import Label
from hsdaemon.channels.voice import Voice
from hsdaemon.dsp.kernel import Floats
from hsdaemon.fusion.personal.axis_learner import AxisLearner, Inputs
from hsdaemon.fusion.personal.emotion_learner import EmotionLearner, logits_of
from hsdaemon.fusion.personal.memory import Memory
from hsdaemon.fusion.personal.shifts import shifted
from hsdaemon.fusion.smoothing import share_kept

RECENT_S = 120
"""A self-report of an earlier time is recorded, but teaches nothing."""
_NO_BIAS = np.zeros(len(EMOTIONS))
_GAIN = "the estimate"


class Moment(NamedTuple):
    """What a self-report may later be held against."""

    t: float
    inputs: dict[str, Inputs]
    """By axis."""
    logits: dict[str, list[float]]
    """By channel."""
    speech: list[str]
    """The channels whose later decisions supersede their earlier ones."""


class Learner:
    """A named emotion teaches each channel that tells emotions; a rating teaches the estimate."""

    def __init__(self, memory: Memory, smoothing_s: float) -> None:
        self.axes = {axis: AxisLearner(memory.ratings.get(axis, ())) for axis in AXES}
        self.emotions = {name: EmotionLearner(own) for name, own in memory.emotions.items() if own}
        self._smoothing_s = smoothing_s
        self._channels: Mapping[str, Channel] = {}
        self._recent = deque[Moment](maxlen=RECENT_S * STEP_HZ)
        self._corrections: dict[str, float] = {}
        self._last_t = -math.inf

    def meet(self, channels: Mapping[str, Channel]) -> None:
        """Take note of the person's channels, whenever they change."""
        self._channels = channels

    def correct_votes(self, votes: list[Vote]) -> list[Vote]:
        """Give the votes as the named emotions have taught to read them."""
        if not self.emotions:
            return votes
        return [
            vote._replace(decision=learner.correct(vote.decision, self._bias(vote.channel)))
            if (learner := self.emotions.get(vote.channel))
            else vote
            for vote in votes
        ]

    def correct_axes(self, t: float, axes: Axes, votes: list[Vote]) -> Axes:
        """Give the fused axes as the ratings have taught to read them."""
        kept = share_kept(t - self._last_t, self._smoothing_s)
        before, self._corrections, self._last_t = self._corrections, {}, t
        for axis, (mean, _) in axes.items():
            if (learner := self.axes[axis]).examples:
                wanted = learner.correction(t, _inputs(axis, mean, votes))
                self._corrections[axis] = wanted + kept * (before.get(axis, wanted) - wanted)
        return shifted(axes, self._corrections)

    def watch(self, t: float, axes: Axes, votes: list[Vote]) -> None:
        """Keep what the channels and their fusion say, a few times a second."""
        if self._recent and t < next_step(self._recent[-1].t):
            return
        inputs = {axis: _inputs(axis, mean, votes) for axis, (mean, _) in axes.items()}
        logits, speech = {}, []
        for vote in votes:
            uncorrected = self._channels[vote.channel].decision.emotions
            if uncorrected and vote.decision.emotions:
                logits[vote.channel] = (logits_of(uncorrected) + self._bias(vote.channel)).tolist()
                speech += [vote.channel] * (vote.decision.since is not None)
        self._recent.append(Moment(t, inputs, logits, speech))

    def can_learn(self, label: Label) -> bool:
        """Tell whether anything was estimated that a self-report speaks to."""
        return any(
            (moment.inputs or moment.logits)
            if label.emotion
            else moment.inputs.keys() & label.ratings
            for moment in self._during(label)
        )

    def learn(self, label: Label) -> None:
        """Hold a self-report against what was estimated in its span."""
        moments, ratings = self._during(label), label.ratings
        if label.emotion and not self._learn_emotion(EMOTIONS.index(label.emotion), moments):
            ratings = dict(zip(AXES, POINTS[label.emotion], strict=True)) | ratings
        for axis, rating in ratings.items():
            if rows := [moment.inputs[axis] for moment in moments if axis in moment.inputs]:
                names = sorted({name for row in rows for name in row})
                inputs = {name: fmean(row.get(name, 0.0) for row in rows) for name in names}
                self.axes[axis].learn(label.t, rating - inputs[_GAIN], inputs)
                self._corrections.pop(axis, None)  # The answer to a report is not smoothed.

    def remember(self) -> dict[str, Any]:
        """Give the learner's part of a ``Memory``."""
        return {
            "ratings": {axis: own.examples for axis, own in self.axes.items() if own.examples},
            "emotions": {name: own.examples for name, own in self.emotions.items()},
        }

    def save(self) -> dict[str, Any]:
        """Give the state as plain data. None of its parts is ever changed in place."""
        return {
            "axes": {axis: learner.save() for axis, learner in self.axes.items()},
            "emotions": self.remember()["emotions"],
            "recent": [list(moment) for moment in self._recent],
            "corrections": dict(self._corrections),
            "last_t": self._last_t,
        }

    def restore(self, saved: dict[str, Any]) -> None:
        """Take up a saved state."""
        for axis, state in saved["axes"].items():
            self.axes[axis].restore(state)
        self.emotions = {name: EmotionLearner(own) for name, own in saved["emotions"].items()}
        self._recent.extend(Moment(*moment) for moment in saved["recent"])
        self._corrections, self._last_t = dict(saved["corrections"]), saved["last_t"]

    def _during(self, label: Label) -> list[Moment]:
        recent = (moment for moment in self._recent if self._recent[-1].t - moment.t < RECENT_S)
        return [moment for moment in recent if -label.span_s < moment.t - label.t <= 0]

    def _learn_emotion(self, emotion: int, moments: list[Moment]) -> bool:
        """Speech counts by its last decision, which heard the most; a face by its mean."""
        names = sorted({name for moment in moments for name in moment.logits})
        for name in names:
            own = [moment for moment in moments if name in moment.logits]
            rows = [moment.logits[name] for moment in (own[-1:] if name in own[-1].speech else own)]
            earlier = self.emotions[name].examples if name in self.emotions else []
            example = emotion, np.mean(rows, axis=0).tolist()
            self.emotions[name] = EmotionLearner([*earlier, example])
        return bool(names)

    def _bias(self, name: str) -> Floats:
        channel = self._channels[name]
        return channel.speaker.emotion_bias if isinstance(channel, Voice) else _NO_BIAS


def _inputs(axis: str, mean: float, votes: list[Vote]) -> Inputs:
    """A weight on how far a channel lies from the estimate is a change of its share in it."""
    inputs = {_GAIN: mean}
    for vote in votes:
        if own := vote.decision.axes.get(axis):
            inputs[vote.channel] = own[0] - mean
    return inputs
