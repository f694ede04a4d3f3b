"""Bare beat-to-beat intervals, as chest straps send them: late, and a few to a packet."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsdaemon.affect import Event
from hsdaemon.channels.base import NOTHING, STALE_S, STEP_HZ, Channel, Features
from hsdaemon.channels.heart import HEART_FEATURES, LONGEST_S, SHORTEST_S, Heart
from hsdaemon.dsp.kernel import Floats
from hsdaemon.dsp.ring import RingBuffer
from hsdaemon.models.linear import Models
from hsdaemon.signals import SCALES, Signal

PACKET_S = 0.05
"""Intervals stamped this close together came in one packet."""
_PACKETS_KEPT = 8
_LONGEST_PACKET = 64


class Intervals(Channel):
    """Places beats by chaining their intervals; a stamp says only when they had come.

    A lost packet shows as a chain that trails the stamps by more than it used to.
    """

    feature_names = HEART_FEATURES
    organ = "heart"

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        self.ring = RingBuffer(1)
        self.heart = Heart()
        self.last_beat = self.last_stamp = -math.inf
        self.lags_s: list[float] = []
        """How far the chain trailed the last few packets."""
        self.jitter_s = self.held = 0.0
        self.last_interval_s = 0.0

    def append(self, times: Floats, values: NDArray[Any]) -> None:
        """Keep intervals until the next tick."""
        if self.signal.rate_hz > 1 / SHORTEST_S:
            # Sampled faster than any heart beats, the stream holds each interval until the next.
            is_new = np.diff(values[:, 0], prepend=self.held) != 0
            self.held = float(values[-1, 0])
            times, values = times[is_new], values[is_new]
        self.ring.append(times, values)

    def advance(self, t: float, events: list[Event]) -> None:
        """Chain each packet that is whole by ``t``."""
        if self.ring.start == self.ring.end:
            return
        stamps, values = self.ring.waiting()
        packet: list[float] = []
        for stamp, following, value in zip(
            stamps.tolist(), [*stamps[1:].tolist(), math.inf], values[:, 0].tolist(), strict=True
        ):
            if stamp > t - PACKET_S:
                break
            packet.append(value)
            if abs(following - stamp) > PACKET_S or len(packet) == _LONGEST_PACKET:
                self.ring.start += len(packet)
                self._chain(stamp, [s for s in map(self._seconds, packet) if s > 0], events)
                packet = []

    def find_cues(self, features: Features) -> Features:
        """Give the cues of the heart."""
        return self.heart.cues(features)

    def _seconds(self, value: float) -> float:
        # No heart waits 20 s or beats in 20 ms, so a missing unit is plain from the value.
        interval_s = value * SCALES["rr"][self.signal.unit or ("ms" if value > 20 else "s")]
        return interval_s if SHORTEST_S <= interval_s <= LONGEST_S else 0.0

    def _chain(self, stamp: float, intervals_s: list[float], events: list[Event]) -> None:
        if not intervals_s or stamp <= self.last_stamp:
            return
        self.last_stamp = stamp
        total_s = sum(intervals_s)
        lag_s = stamp - self.last_beat - total_s
        lost_s = self._lost_s(lag_s, intervals_s[0])
        if lost_s:
            self._restart(stamp - total_s, lost_s, events)
        # No beat comes after its packet, so a chain that runs ahead is pulled back. One
        # that trails is eased forward, since the two clocks drift.
        shift_s = max(lag_s, -intervals_s[0] / 2) if lag_s < 0 else 0.02 * min(self.lags_s or [0])
        self.last_beat += shift_s
        self.lags_s = [lag - shift_s for lag in self.lags_s]
        for interval_s in intervals_s:
            self.last_beat += interval_s
            self._measure_until(self.last_beat)
            self.last_interval_s = interval_s
            self.heart.add(self.last_beat, interval_s)
            events.append(Event(self.last_beat, self.signal.name, "beat", interval_s * 1e3))

    def _lost_s(self, lag_s: float, interval_s: float) -> float:
        """Tell how much time the chain has lost: at once if that is plain, else when it lasts."""
        if self.lags_s:
            self.jitter_s = max(0.98 * self.jitter_s, self.lags_s[-1] - lag_s)
        is_settled = len(self.lags_s) == _PACKETS_KEPT
        usual_s = min(self.lags_s, default=0.0)
        self.lags_s = [*self.lags_s[1 - _PACKETS_KEPT :], lag_s]
        if lag_s > (self.jitter_s + 0.6 * interval_s if is_settled else STALE_S) + max(usual_s, 0):
            return lag_s
        return min(self.lags_s) if is_settled and min(self.lags_s) > 0.7 * interval_s else 0.0

    def _restart(self, latest: float, lost_s: float, events: list[Event]) -> None:
        if lost_s < math.inf:
            self.lost += max(round(lost_s / self.last_interval_s), 1)
            events.append(Event(self.last_beat, self.signal.name, "gap", lost_s))
        self.heart.add(self.last_beat, math.nan)
        self.last_beat = min(self.last_beat + lost_s, latest) if lost_s < math.inf else latest
        self.lags_s = [0.0] * len(self.lags_s) if lost_s < STALE_S else []
        if lost_s >= STALE_S:
            self.trace.interrupt(self.last_beat - self.measured_at)
            self.began_at = self.last_beat
            self.conclude(math.floor(self.last_beat * STEP_HZ) / STEP_HZ, *NOTHING)

    def _measure_until(self, time: float) -> None:
        while (now := self.measured_at + 1 / STEP_HZ) < time:
            rate_bpm, _, normal_share = self.heart.rate_bpm(now)
            if math.isnan(rate_bpm):
                self.trace.push(math.nan)
                self.conclude(now, *NOTHING)
            else:
                quality = 0.3 + 0.7 * normal_share
                self.conclude(now, quality, self.heart.measure(now, rate_bpm, self.trace))
