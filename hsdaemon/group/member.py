"""One seat, as the group sees it."""

import math
from collections.abc import Mapping

from hsdaemon.affect import AXES, Estimate, Event, State
from hsdaemon.channels.base import STALE_S, STEP_HZ, Channel, next_step
from hsdaemon.channels.face import Face
from hsdaemon.channels.speech import SpeechChannel
from hsdaemon.config.group import Group
from hsdaemon.dsp.history import History
from hsdaemon.dsp.state import Stateful
from hsdaemon.fusion.weighted import mix
from hsdaemon.group.changes import Changes, mean_emotions
from hsdaemon.group.tone import leaning

ABSENT_AFTER_S = 3.0
SYNCHRONY_WINDOW_S = 60


class Member(Stateful):
    """Its latest estimate on the grid of ``STEP_HZ``, and what the group keeps of the earlier.

    Attributes:
        axes: The means, NaN if unknown.
        emotions: Since the step before. They are unsmoothed, or changes would be found late.
        basis: The kinds of channel behind ``leaning``.
        course: Arousal and heart rate, at the group's steps.
    """

    def __init__(self, settings: Group) -> None:
        self.due_at = self.present_at = -math.inf
        self.axes = [math.nan] * len(AXES)
        self.emotions: dict[str, float] = {}
        self.unread: list[dict[str, float]] = []
        self.leaning: list[float] = []
        self.basis: list[str] = []
        self.heart_rate_bpm = math.nan
        self.course = History(STEP_HZ, SYNCHRONY_WINDOW_S, 2)
        self.changes = Changes(settings.change_strength)

    def is_present(self, t: float) -> bool:
        """Tell whether anyone has been in the seat just now."""
        return t - self.present_at <= ABSENT_AFTER_S

    def take(
        self, estimate: Estimate, channels: Mapping[str, Channel], events: list[Event]
    ) -> None:
        """Take a tick and the channels that count, and add any change of emotion to ``events``."""
        if estimate.emotions:
            heeded = [vote for vote in estimate.votes if vote.channel in channels]
            self.unread.append(dict(mix(heeded).emotions or estimate.emotions))
        if estimate.t >= self.due_at:
            self._step(estimate, channels, events)

    def _step(
        self, estimate: Estimate, channels: Mapping[str, Channel], events: list[Event]
    ) -> None:
        t, axes, emotions = estimate.t, estimate.axes, estimate.emotions
        self.due_at = next_step(t)
        if estimate.state != State.NO_SIGNAL or _is_there_unread(t, channels):
            self.present_at = t
        self.axes = [axes[axis][0] if axis in axes else math.nan for axis in AXES]
        self.emotions, self.unread = mean_emotions(self.unread), []
        self.leaning = leaning(emotions, axes["pleasure"][0] if "pleasure" in axes else None)
        self.basis = _basis(estimate, channels) if self.leaning else []
        self.heart_rate_bpm = _heart_rate_bpm(t, channels)
        if self.emotions and (began_at := self.changes.take(t, self.emotions)) is not None:
            events.append(Event(began_at, "emotion", "change", self.changes.current))


def _is_there_unread(t: float, channels: Mapping[str, Channel]) -> bool:
    """A face may be turned away. With no camera, the owner of a live microphone may be silent."""
    faces = [c.seen_at for c in channels.values() if isinstance(c, Face)]
    heard = [c.latest for c in channels.values() if isinstance(c, SpeechChannel)]
    return t - max(faces or heard, default=-math.inf) < 1


def _basis(estimate: Estimate, channels: Mapping[str, Channel]) -> list[str]:
    return [
        str(channels[name].signal.kind)
        for name, _, _, _, (axes, emotions, _) in estimate.votes
        if name in channels and (emotions if estimate.emotions else "pleasure" in axes)
    ]


def _heart_rate_bpm(t: float, channels: Mapping[str, Channel]) -> float:
    for channel in channels.values():
        rate_bpm = channel.features.get("heart_rate_bpm", math.nan)
        if rate_bpm > 0 and t - channel.measured_at <= STALE_S:
            return rate_bpm
    return math.nan
