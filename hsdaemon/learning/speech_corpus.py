"""The labelled speech, and the encoder's view of it, clean and augmented."""

import csv
import math
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from numpy.typing import NDArray

from hsdaemon.affect import AXES
from hsdaemon.learning.augmentation import augment
from hsdaemon.perceivers.utterances import HOP, RATE_HZ, Sound, Utterances
from hsdaemon.perceivers.voice_encoder import encode, levelled, log_mel, pool

ACTED = ("ravdess", "emodb", "nemo", "emotale")
READ, MEETINGS = "librispeech_neutral", "meeting_turns"
LONGEST_PIECE = 5 * RATE_HZ
SHORTEST_PIECE = RATE_HZ


class Clip(NamedTuple):
    """A file and its labels. A missing rating is NaN."""

    path: Path
    corpus: str
    speaker: str
    emotion: str
    ratings: tuple[float, ...]


class Encoded(NamedTuple):
    """Pieces of speech."""

    clips: NDArray[np.int64]
    """The place of each one's clip."""
    vectors: NDArray[np.float16]


def read_clips(speech: Path) -> list[Clip]:
    """List the acted, read and meeting speech. Meetings that share a speaker count as one."""
    clips = [
        Clip(
            speech / corpus / row["file"],
            corpus,
            row["subject"],
            row["emotion"],
            tuple(float(row[axis] or math.nan) for axis in AXES),
        )
        for corpus in (*ACTED, READ)
        for row in read_labels(speech / corpus)
    ]
    turns = read_labels(speech / MEETINGS)
    groups = {row["file"]: row["file"] for row in turns}
    first_heard_in: dict[str, str] = {}
    for row in turns:
        joined = groups[row["file"]], groups[first_heard_in.setdefault(row["subject"], row["file"])]
        groups = {file: min(joined) if old in joined else old for file, old in groups.items()}
    unrated = (math.nan,) * len(AXES)
    return clips + [
        Clip(speech / MEETINGS / file, MEETINGS, group, "neutral", unrated)
        for file, group in groups.items()
    ]


def read_labels(folder: Path) -> list[dict[str, str]]:
    """Give the rows of a corpus's ``labels.csv``."""
    with (folder / "labels.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def encode_versions(clips: list[Clip], versions: int, cache: Path) -> list[Encoded]:
    """Encode all the speech as it is, and then augmented. Each version is kept in ``cache``."""
    cache.mkdir(parents=True, exist_ok=True)
    listing = zlib.crc32(" ".join(clip.path.name for clip in clips).encode())
    paths = [cache / f"voice-{listing:08x}-{version}.npz" for version in range(versions)]
    pieces: list[tuple[int, Sound]] = []
    for version, path in enumerate(paths):
        if not path.exists():
            pieces = pieces or [
                (at, piece) for at, clip in enumerate(clips) for piece in _cut(clip)
            ]
            random = np.random.default_rng(version)
            sounds = (_vary(sound, random) if version else sound for _, sound in pieces)
            vectors = [pool(encode(log_mel(levelled(sound)))) for sound in sounds]
            np.savez(path, clips=[at for at, _ in pieces], vectors=np.array(vectors, np.float16))
    return [_load(path) for path in paths]


def _load(path: Path) -> Encoded:
    with np.load(path) as archive:
        return Encoded(**archive)


def _cut(clip: Clip) -> Iterator[Sound]:
    """Give the utterances that the product finds in a clip, the long ones in pieces."""
    sound, utterances = soundfile.read(clip.path, dtype="float32")[0], Utterances()
    for start in range(0, len(sound) + 1, HOP):
        hop = sound[start : start + HOP]
        if (found := utterances.hear(hop, is_last=len(hop) < HOP).finished) is not None:
            longest = LONGEST_PIECE // 2 if clip.corpus == MEETINGS else LONGEST_PIECE
            yield from np.array_split(found, math.ceil(len(found) / longest))


def _vary(sound: Sound, random: np.random.Generator) -> Sound:
    """Augment, and now and then keep only a part, as when an utterance is still under way."""
    if len(sound) > SHORTEST_PIECE and random.random() < 0.4:
        length = random.integers(SHORTEST_PIECE, len(sound))
        start = random.integers(len(sound) - length)
        sound = sound[start : start + length]
    return augment(sound, random)
