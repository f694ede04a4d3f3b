"""What ECG and pulse share: beats picked from a waveform, and believed only if alike."""

import math
from abc import abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from hsdaemon.affect import Event
from hsdaemon.channels.base import Features
from hsdaemon.channels.beat_picker import BeatPicker
from hsdaemon.channels.heart import LONGEST_S, SHORTEST_S, Heart
from hsdaemon.channels.sampled import SampledChannel
from hsdaemon.dsp.history import History
from hsdaemon.dsp.kernel import Floats
from hsdaemon.dsp.peaks import MASK, SHAPES_KEPT, peak_trace
from hsdaemon.models.linear import Models
from hsdaemon.signals import Signal

SURE, DOUBTFUL = 0.7, 0.3
"""Noise reaches a running score of 0.6 now and then, so belief needs more to begin than to last."""


class Beat(NamedTuple):
    """A beat as its channel judges it."""

    time: float
    score: float
    """From 0 to 1: how much it looks like a heartbeat."""
    is_typical: bool


class BeatingChannel(SampledChannel):
    """Noise has peaks too, so beats count only while their running score is high."""

    organ = "heart"
    is_prompt = True
    shape_cells: ClassVar[int]
    echo_share: ClassVar[float]
    """A peak just after a beat, and lower than this share of it, belongs to that beat."""

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        self.peaks = peak_trace()
        self.picker = BeatPicker(self.grid_hz, echo_share=self.echo_share)
        self.shapes = np.zeros((1 + SHAPES_KEPT, self.shape_cells))
        self.raw = History(self.grid_hz, 2)
        self.heart = Heart()
        self.beats_seen = 0
        self.trust = 0.0
        self.is_believed = False
        self.doubted: list[Beat] = []
        self.last_beat = -math.inf
        self.is_counting = False
        """The last measurement's rate was counted from beats, so each new one may update it."""

    @abstractmethod
    def scan(self, cells: Floats) -> int:
        """Trace the cells in ``peaks``, and return how many peaks that confirms."""

    @abstractmethod
    def judge(self, cell: int) -> Beat:
        """Place and score the beat whose envelope peaks at ``cell``."""

    def extract(self, cells: Floats, events: list[Event]) -> None:
        """Find the beats."""
        self.raw.extend(cells[:, 0])
        for number in range(self.scan(cells)):
            peak = self.peaks["found"].item(0, number)
            for cell in self.picker.offer(peak, self.peaks["envelope"].item(0, peak & MASK)):
                self.beats_seen += 1
                self._weigh(self.judge(cell), events)

    def restart(self, gap_s: float) -> None:
        """Let no interval span the gap."""
        self.peaks["peak_height"] = self.peaks["wave"] = self.peaks["envelope"] = 0
        self.picker.restart(self.cell, relearn=gap_s > 2)
        self.doubted, self.last_beat, self.is_counting = [], -math.inf, False

    def find_cues(self, features: Features) -> Features:
        """Give the cues of the heart."""
        return self.heart.cues(features)

    def disbelieve(self) -> None:
        """Take the recent beats for something else."""
        self.trust, self.is_believed, self.doubted = 0.0, False, []

    def _weigh(self, beat: Beat, events: list[Event]) -> None:
        self.trust += (beat.score - self.trust) / min(self.beats_seen, 4)
        self.is_believed = self.trust > (DOUBTFUL if self.is_believed else SURE)
        self.doubted = [*self.doubted[-7:], beat] if beat.score > 0.5 else [beat]
        if not self.is_believed:
            self.last_beat = -math.inf
            return
        for time, _, is_typical in self.doubted:
            interval_s = time - self.last_beat
            if interval_s > 0.15:
                self.heart.add(time, interval_s, is_typical=is_typical)
                value = interval_s * 1e3 if SHORTEST_S <= interval_s <= LONGEST_S else None
                events.append(Event(time, self.signal.name, "beat", value))
                self.last_beat = time
        self.doubted = []
        if self.is_counting and (rate_bpm := self.heart.rate_bpm(beat.time + 0.3)[0]) > 0:
            self.features = self.features | {"heart_rate_bpm": rate_bpm}
