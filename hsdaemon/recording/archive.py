"""NumPy archives: an array for each kind of signal, with ``KIND_rate`` and ``KIND_scale``."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from hsdaemon.config.file import Config
from hsdaemon.dsp.kernel import Floats
from hsdaemon.errors import RecordingError
from hsdaemon.recording.tracks import Recording, Track, evenly_timed, library_errors
from hsdaemon.signals import GROUPED_KINDS, MEDIA_KINDS, Kind, Signal
from hsdrivers.stream import Column, Stream

SAMPLED_KINDS = [kind for kind in Kind if kind not in (*MEDIA_KINDS, Kind.MARKERS)]


def read_signals(path: Path) -> dict[str, tuple[float, Floats]]:
    """Give each signal's rate and its values, of shape (samples, columns)."""
    with library_errors("a NumPy archive of signals and their rates"), np.load(path) as archive:
        return {
            kind.value: (
                float(archive[f"{kind}_rate"]),
                archive[kind].reshape(len(archive[kind]), -1).astype(float)
                * float(archive.get(f"{kind}_scale", 1.0)),
            )
            for kind in SAMPLED_KINDS
            if kind in archive
        }


@contextmanager
def open_archive(path: Path, config: Config) -> Iterator[Recording]:
    """Give a track for each signal, timed from 0."""
    tracks = []
    for kind, (rate_hz, values) in read_signals(path).items():
        if not 0.01 <= rate_hz <= 1e6:
            raise RecordingError(f"its {kind}_rate of {rate_hz:g} is no sampling rate")
        if (width := values.shape[1]) > (256 if kind in GROUPED_KINDS else 1):
            raise RecordingError(f"its {kind} has {width} columns; give it a row for each sample")
        stream = Stream(kind, kind.upper(), rate_hz, (Column(kind),) * width)
        signal = Signal(kind, kind, tuple(range(width)), rate_hz)
        tracks.append(Track(stream, partial(evenly_timed, [values], rate_hz), signals=(signal,)))
    yield Recording(tracks, [], lambda: 0.0)
