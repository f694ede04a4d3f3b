"""The context channel: what the person is doing and where, and what that confounds."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from hsdaemon.channels.base import STALE_S, STEP_HZ, Channel, Features, next_step
from hsdaemon.config.readings import CONTEXT, READINGS
from hsdaemon.dsp.state import Stateful
from hsdaemon.dsp.statistics import ramp
from hsdaemon.fusion.method import sources_of

OF_THE_ROOM = {
    "light": {"light_lux": "level_lux"},
    "noise": {"noise_dba": "level_dba"},
    "room_temp": {"room_temp_c": "level_c"},
    "voice": {"noise_dbfs": "noise_db"},
}
"""By source: each reading, and the feature that gives it. Of several, the highest counts."""
OF_THE_PERSON = OF_THE_ROOM | {
    "acc": {"movement_g": "movement_g"},
    "face": {"speaking": "speaking_share", "brightness": "brightness_share"},
    "voice": {"noise_dbfs": "noise_db", "speaking": "speech_share", "voice_dbfs": "energy_db"},
    "heart": {"heart_rate_bpm": "heart_rate_mean_bpm"},
}


class Confound(NamedTuple):
    """A reading that makes some sources say less of affect."""

    reading: str
    harmless: float
    worst: float
    losses: Mapping[str, float]
    """The share of each source's weight that goes at the worst."""
    is_bias: bool
    """It moves the signal as affect would, and so explains that share of the decision away."""


_BY_EXERTION = {"heart": 0.95, "rsp": 0.95, "emg": 0.9, "posture": 0.9, "eeg": 0.8}
CONFOUNDS = (
    Confound("exertion", 0, 1, _BY_EXERTION, is_bias=True),
    Confound("exertion", 0, 1, {"eda": 0.6}, is_bias=False),
    Confound("warmth", 0.3, 0.8, {"eda": 0.9, "temp": 0.9}, is_bias=True),
    # Seldom from emotion alone, so exercise is likely even if no accelerometer says so.
    Confound("heart_rate_bpm", 110, 135, {"heart": 0.95}, is_bias=False),
    Confound("talk", 0, 0.6, {"rsp": 0.9}, is_bias=True),
    Confound("speaking", 0, 0.6, {"cheek": 0.9, "eeg": 0.5}, is_bias=True),
    Confound("speaking", 0, 0.6, {"face": 0.4}, is_bias=False),
    Confound("voice_over_noise_db", 15, 0, {"voice": 0.7, "words": 0.7}, is_bias=False),
    Confound("noise_dba", 60, 85, {"voice": 0.7, "words": 0.7}, is_bias=False),
    Confound("light_lux", 30, 3, {"face": 0.7, "posture": 0.7}, is_bias=False),
    Confound("room_temp_c", 26, 34, {"eda": 0.7, "temp": 0.7, "heart": 0.3}, is_bias=True),
    Confound("room_temp_c", 18, 10, {"eda": 0.5, "temp": 0.7, "emg": 0.5}, is_bias=False),
)
STILL_G, WALKING_G, JOGGING_G, RUNNING_G = 0.1, 0.2, 0.5, 1.0
ACTIVITY_S = 15.0
"""Gestures are as strong as steps, but do not fill most of this time."""
EXERTION_RISE_S, EXERTION_FALL_S = 5.0, 90.0
WARMTH_S = 180.0
"""A short walk quickens the heart, but it takes minutes of exercise to sweat."""
TALK_RISE_S, TALK_FALL_S = 2.0, 15.0
"""Breathing is measured over half a minute, so talk outlasts the speech."""


class Context(Stateful):
    """Reads other channels twice a second, and casts no vote.

    Attributes:
        readings: Those that are known.
        discounts: By channel, the share of its weight and of its means that is left.
    """

    unsaved = ("gauges", "hearts", "confounds", "is_discounting")

    def __init__(self, *, is_discounting: bool) -> None:
        self.is_discounting = is_discounting
        self.gauges: list[tuple[Channel, Mapping[str, str]]] = []
        self.hearts: list[Channel] = []
        self.confounds: list[tuple[Confound, list[tuple[str, float]]]] = []
        self.read_at = self.due_at = -math.inf
        self.activity = self.exertion = self.warmth = self.talk = 0.0
        self.readings: Features = {}
        self.discounts: dict[str, list[float]] = {}

    def meet(self, channels: Mapping[str, Channel], room: Mapping[str, Channel]) -> None:
        """Find the channels that tell of the context, and those that it can confound."""
        self.gauges = [
            (channel, table[channel.model_name])
            for table, group in ((OF_THE_PERSON, channels), (OF_THE_ROOM, room))
            for channel in group.values()
            if channel.model_name in table
        ]
        self.hearts = [channel for channel in channels.values() if channel.organ == "heart"]
        self.confounds = []
        for confound in CONFOUNDS if self.is_discounting else ():
            losses = [
                (name, confound.losses[source])
                for name, channel in channels.items()
                for source in sources_of(channel)
                if source in confound.losses
            ]
            self.confounds += [(confound, losses)] if losses else []

    def update(self, t: float) -> None:
        """Take the readings, and work out the discounts."""
        elapsed_s = t - self.read_at if self.read_at > -math.inf else 1 / STEP_HZ
        self.read_at, self.due_at = t, next_step(t)
        known: Features = {}
        for channel, features in self.gauges:
            if t - channel.measured_at <= STALE_S:
                for reading, feature in features.items():
                    value = channel.features.get(feature, math.nan)
                    if value > known.get(reading, -math.inf):
                        known[reading] = value
        if len(self.hearts) > 1 and "heart_rate_bpm" in known:
            # A pulse that has locked on to an overtone must not discredit a sound ECG.
            best = max(self.hearts, key=lambda heart: heart.vote(t).quality)
            known["heart_rate_bpm"] = best.features["heart_rate_mean_bpm"]
        self._derive(known, elapsed_s)
        self.readings = {name: known[name] for name in known if name in READINGS[CONTEXT]}
        self.discounts = self._discount(known)

    def describe(self) -> dict[str, Any]:
        """Give the message's key, if there is anything to tell."""
        if not (self.readings or self.discounts):
            return {}
        discounts = {channel: weight for channel, (weight, _) in self.discounts.items()}
        return {CONTEXT: {**self.readings, "discounts": discounts}}

    def _derive(self, known: Features, elapsed_s: float) -> None:
        """Add the readings that outlast their cause, as the body's answer to it does."""
        if "movement_g" in known or self.exertion + self.warmth > 0.005:
            movement_g = known.get("movement_g", 0.0)
            moving = ramp(movement_g, STILL_G, WALKING_G) + ramp(movement_g, JOGGING_G, RUNNING_G)
            self.activity = _follow(self.activity, moving, elapsed_s, ACTIVITY_S, ACTIVITY_S)
            effort = ramp(self.activity, 0.7, 0.9)
            known["exertion"] = self.exertion = _follow(
                self.exertion, effort, elapsed_s, EXERTION_RISE_S, EXERTION_FALL_S
            )
            known["warmth"] = self.warmth = _follow(
                self.warmth, effort * self.activity, elapsed_s, WARMTH_S, WARMTH_S
            )
        if "speaking" in known or self.talk > 0.005:
            known["talk"] = self.talk = _follow(
                self.talk, known.get("speaking", 0.0), elapsed_s, TALK_RISE_S, TALK_FALL_S
            )
        if "voice_dbfs" in known and "noise_dbfs" in known:
            known["voice_over_noise_db"] = known["voice_dbfs"] - known["noise_dbfs"]

    def _discount(self, known: Features) -> dict[str, list[float]]:
        """Let the worst confound of each channel count, since two may be one cause seen twice."""
        discounts: dict[str, list[float]] = {}
        for (reading, harmless, worst, _, is_bias), losses in self.confounds:
            if reading in known and (degree := ramp(known[reading], harmless, worst)):
                for channel, loss in losses:
                    if (left := round(1 - degree * loss, 2)) < 1:
                        weight, reach = discounts.get(channel, (1.0, 1.0))
                        discounts[channel] = [min(weight, left), min(reach, left if is_bias else 1)]
        return discounts


def _follow(level: float, target: float, elapsed_s: float, rise_s: float, fall_s: float) -> float:
    return target + (level - target) * math.exp(-elapsed_s / (rise_s if target > level else fall_s))
