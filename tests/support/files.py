"""Reading what the product writes, and what its readers make of a file."""

import csv
import tomllib
from typing import NamedTuple

import numpy as np

from hsdaemon.config.file import Config
from hsdaemon.recording.playback import Playback
from hsdaemon.signals import Signal
from hsdrivers.stream import Chunk


class Played(NamedTuple):
    person: str
    signal: Signal
    times: np.ndarray
    values: np.ndarray


def table(path, delimiter=","):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def play(path, settings=""):
    """Give the samples that reach each channel, by its name, and the notes."""
    with Playback(path, Config.model_validate({"rate_hz": 0.1, **tomllib.loads(settings)})) as file:
        chunks = [item for item in file.play(100) if isinstance(item, Chunk)]
    played = {}
    for stream, person, signals in file.routes:
        if own := [chunk for chunk in chunks if chunk.stream == stream]:
            times = np.concatenate([chunk.stamps for chunk in own])
            values = np.concatenate([chunk.values for chunk in own])
            for signal in signals:
                columns = values[:, signal.columns]
                name = signal.name if person == "p1" else f"{person}.{signal.name}"
                one_or_all = columns[:, 0] if len(signal.columns) == 1 else columns
                played[name] = Played(person, signal, times, one_or_all)
    return played, file.notes
