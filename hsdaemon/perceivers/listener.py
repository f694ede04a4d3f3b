"""What the perceivers of sound share: resampling, holes, time, and finding the speech."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import soxr

from hsdaemon.channels.base import Features
from hsdaemon.channels.perceived import source_id_for
from hsdaemon.perceivers.attribution import Attribution
from hsdaemon.perceivers.hearing import BREAK_S, Wiring
from hsdaemon.perceivers.utterances import HOP, NOBODY, RATE_HZ, Heard, Sound, Utterances
from hsdrivers.stream import Chunk, Stream

LOUDEST = 2.0**32


class Listener(ABC):
    """A perceiver that gives a row at the start and for every hop, however the sound is cut."""

    waits_for_the_end: ClassVar[bool] = False
    """Set where a row tells of the utterance that is over, and not of the hop."""

    def __init__(self, wiring: Wiring, stream: Stream) -> None:
        self.wiring, self.stream = wiring, stream
        self.streams = {NOBODY: stream}
        self.expected = math.nan
        """The time at which the next sample is due."""
        self.lost = 0.0
        self._restart()

    @abstractmethod
    def describe(self, heard: Heard) -> Features:
        """Give what is known after a hop, by label."""

    def perceive(self, media: Chunk) -> Iterator[Stream | Chunk]:
        """Take sound, as floats from -1 to 1 or as integers that span their type."""
        rate_hz, start = self.wiring.rate_hz, media.stamps.item(0) + media.offset_s
        if math.isnan(self.expected):
            yield self.stream
            yield from self._rows(start, NOBODY, {})
        step_s = start - self.expected
        if abs(step_s) > BREAK_S:
            yield from self.finish()
        if step_s > self.wiring.jitter_s:
            self.lost += round(step_s * rate_hz)
        self.expected = media.stamps.item(-1) + media.offset_s + 1 / rate_hz
        self.taken += len(media.stamps)
        sound = _mix(media.values[:, self.wiring.columns].astype(np.float32))
        if np.issubdtype(media.values.dtype, np.integer):
            sound /= np.iinfo(media.values.dtype).max
        yield from self._take(sound, is_last=False)

    def finish(self) -> Iterator[Stream | Chunk]:
        """Judge the end of the sound, and be ready for more."""
        if self.taken:
            yield from self._take(np.zeros(0, np.float32), is_last=True)
        self._restart()

    def _restart(self) -> None:
        self.resampler: Any = None
        """Only while there is sound, as soxr complains of any that is left at exit."""
        self.utterances = Utterances()
        self.waiting: Sound = np.zeros(0, np.float32)
        self.taken = self.cut = 0
        """Samples before resampling, and after it as far as they are cut into hops."""
        self.attribution = Attribution(self.wiring.sharing) if self.wiring.sharing else None

    def _take(self, sound: Sound, *, is_last: bool) -> Iterator[Stream | Chunk]:
        self.resampler = self.resampler or soxr.ResampleStream(self.wiring.rate_hz, RATE_HZ, 1)
        self.waiting = np.concatenate((self.waiting, self.resampler.resample_chunk(sound, is_last)))
        origin = self.expected - self.taken / self.wiring.rate_hz
        for hop, speaker in self._hops(origin, is_last=is_last):
            heard = self.utterances.hear(hop, is_last=len(hop) < HOP, speaker=speaker)
            owner = heard.finished_by if self.waits_for_the_end else speaker
            t = origin + self.utterances.count / RATE_HZ
            yield from self._rows(t, owner, self.describe(heard), heard.noise_db)

    def _hops(self, origin: float, *, is_last: bool) -> Iterator[tuple[Sound, str]]:
        while len(self.waiting) >= HOP or is_last:
            hop, self.waiting = self.waiting[:HOP], self.waiting[HOP:]
            start, self.cut = origin + self.cut / RATE_HZ, self.cut + len(hop)
            yield from self.attribution.take(hop, start) if self.attribution else [(hop, NOBODY)]
            if len(hop) < HOP:
                return

    def _rows(
        self, t: float, owner: str, known: Features, noise_db: float = math.nan
    ) -> Iterator[Stream | Chunk]:
        """Give the owner what is known, and silence to all others who have spoken."""
        if owner not in self.streams and not any(value > 0 for value in known.values()):
            owner = NOBODY
        if owner not in self.streams:
            name = f"{self.stream.name} {owner}"
            self.streams[owner] = replace(self.stream, name=name, source_id=source_id_for(owner))
            yield self.streams[owner]
        shared, self.lost = {"lost": self.lost, "noise_db": noise_db}, 0.0
        for person, stream in self.streams.items():
            row = (known if person == owner else {"speech_share": 0.0}) | shared
            values = [row.get(column.label, math.nan) for column in stream.columns]
            yield Chunk(stream.key, np.array([t]), np.array([values]))


def _mix(columns: Sound) -> Sound:
    columns[~(abs(columns) < LOUDEST)] = 0  # Not a number, or nothing like sound.
    mixed: Sound = columns.mean(axis=1)
    # A balanced microphone in a stereo socket gives two columns that cancel.
    return columns[:, 0] if abs(mixed).max() < 0.05 * abs(columns[:, 0]).max() else mixed
