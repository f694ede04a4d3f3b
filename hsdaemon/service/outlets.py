"""Playing a recording into LSL outlets, as if its devices were there."""

import heapq
import logging
import math
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
import pylsl
from numpy.typing import NDArray

from hsdaemon.config.file import Config
from hsdaemon.dsp.kernel import Floats
from hsdaemon.errors import RecordingError
from hsdaemon.recording.formats import open_recording
from hsdaemon.recording.playback import LONGEST_HOLE_S, TAIL_S
from hsdaemon.recording.tracks import Track
from hsdaemon.recording.xdf_samples import NUMBER_TYPES
from hsdaemon.service.stream_info import stream_info
from hsdrivers.clock import local_clock
from hsdrivers.stream import Stream

log = logging.getLogger(__name__)

PUSH_EVERY_S = 0.02
JOINING_S = 10.0
"""The longest wait for every outlet to find a consumer, since LSL keeps nothing for latecomers."""
PARTING_S = 1.0
"""A consumer loses what it has not pulled when the outlet goes."""


def play_into_lsl(path: Path, config: Config, stop: Event, *, speed: float = 1.0) -> None:
    """Push each sample when its time comes, stamped with that time."""
    if speed == math.inf:
        raise RecordingError("LSL stamps samples as they are sent, so --lsl needs a finite speed")
    with open_recording(path, config) as recording:
        tracks = recording.tracks
        outlets = [_outlet(track.stream, speed) for track in tracks]
        log.info("offering %s on LSL", ", ".join(repr(t.stream.name) for t in tracks) or "nothing")
        deadline = local_clock() + JOINING_S
        while local_clock() < deadline and not all(outlet.have_consumers() for outlet in outlets):
            if not _sleep_until(local_clock() + 0.1, stop):
                return
        log.info("playing %s", path)
        pieces = (_pieces(track, at, PUSH_EVERY_S * speed) for at, track in enumerate(tracks))
        due, last = local_clock() + PARTING_S, math.inf
        for newest, at, times, values in heapq.merge(*pieces, key=lambda piece: piece[0]):
            step_s = newest - last
            due += (step_s if abs(step_s) < LONGEST_HOLE_S else TAIL_S * (step_s > 0)) / speed
            last = newest
            if not _sleep_until(due, stop):
                return
            outlets[at].push_chunk(values.tolist(), (due + (times - newest) / speed).tolist())
        _sleep_until(local_clock() + PARTING_S, stop)
        for note in recording.notes:
            log.warning("%s", note)
        log.info("the recording has ended")


def _outlet(stream: Stream, speed: float) -> pylsl.StreamOutlet:
    value_format = stream.format if stream.format in (*NUMBER_TYPES, "string") else "double64"
    played = replace(
        stream,
        name=stream.name or "unnamed",
        rate_hz=stream.rate_hz * speed,
        format=value_format,
        source_id=stream.source_id or "hsdaemon-replay",
    )
    return pylsl.StreamOutlet(stream_info(played))


def _pieces(
    track: Track, at: int, span_s: float
) -> Iterator[tuple[float, int, Floats, NDArray[Any]]]:
    """Cut a track into pushes, each with the time of its newest sample."""
    for times, values in track.runs():
        latest = np.maximum.accumulate(times)
        cuts = np.flatnonzero(np.diff(latest // span_s)) + 1
        for start, end in pairwise([0, *cuts.tolist(), len(times)]):
            yield latest.item(end - 1), at, times[start:end], values[start:end]


def _sleep_until(due: float, stop: Event) -> bool:
    while not stop.is_set() and (left_s := due - local_clock()) > 0:
        time.sleep(min(left_s, 0.1))
    return not stop.is_set()
