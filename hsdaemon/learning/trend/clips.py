"""Rated clips of voices and stills of faces, as the rows that perceivers give for them.

Each is read by a model that was not trained on it. The rows are kept in a cache folder.
"""

import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from hsdaemon.channels.emotion_points import POINTS
from hsdaemon.channels.face import Face
from hsdaemon.channels.face_columns import EMOTION_COLUMNS, SHAPE_COLUMNS
from hsdaemon.channels.perceived import PerceivedChannel
from hsdaemon.channels.voice import Voice
from hsdaemon.dsp.kernel import Floats
from hsdaemon.learning.expression.portraits import see
from hsdaemon.learning.expression.stills import VOTED, read_voted
from hsdaemon.learning.speech_corpus import read_clips
from hsdaemon.learning.voice import VoiceTrainer
from hsdaemon.models.heads import read_head, write_head
from hsdaemon.perceivers.hearing import Wiring
from hsdaemon.perceivers.utterances import RATE_HZ
from hsdaemon.perceivers.video.expression import ExpressionModel
from hsdaemon.perceivers.voice import VoicePerceiver
from hsdrivers.stream import Chunk

FOLDS = 5
LONGEST_S = 5
LOTS = 20
"""The stills have no person ids, so they are dealt into this many lots."""


class Clips(NamedTuple):
    """Some clips of one kind of channel."""

    subjects: Floats
    ratings: Floats
    """(clips, axes)."""
    times: Floats
    """Of a clip's rows, from its start."""
    rows: Floats
    """(clips, times, the channel's columns)."""


def unseen_heads(speech: Path, cache: Path) -> dict[str, Path]:
    """Give each EmoTale speaker a voice head that never heard them."""
    clips = read_clips(speech)
    speakers = sorted({clip.speaker for clip in clips if clip.corpus == "emotale"})
    paths = [cache / f"head-without-{fold}.npz" for fold in range(FOLDS)]
    own = {speaker: paths[at % FOLDS] for at, speaker in enumerate(speakers)}
    if not all(path.exists() for path in paths):
        choices = [lambda clip, path=path: own.get(clip.speaker) != path for path in paths]
        for head, path in zip(VoiceTrainer(clips, cache).fit(choices), paths, strict=True):
            write_head(head, path)
    return own


def hear_voices(speech: Path, cache: Path) -> Clips:
    """Hear the start of each EmoTale clip, with silence after a short one."""
    if not (path := _rows_path(cache, Voice)).exists():
        heads = unseen_heads(speech, cache)
        clips = [clip for clip in read_clips(speech) if clip.speaker in heads]
        stamps, rows = np.arange(LONGEST_S * RATE_HZ) / RATE_HZ, []
        for clip in clips:
            sound = soundfile.read(clip.path, len(stamps), fill_value=0, always_2d=True)[0]
            perceiver = VoicePerceiver(Wiring("", "p1", (0,), RATE_HZ))
            perceiver.head = read_head(heads[clip.speaker])
            heard = [c for c in perceiver.perceive(Chunk("", stamps, sound)) if type(c) is Chunk]
            rows.append([chunk.values[0] for chunk in heard[1:]])
        np.savez(
            path,
            subjects=[sorted(heads).index(clip.speaker) for clip in clips],
            ratings=[clip.ratings for clip in clips],
            times=[chunk.stamps[0] for chunk in heard[1:]],
            rows=rows,
        )
    return _load(path)


def see_faces(data: Path, cache: Path) -> Clips:
    """Read FER+'s test stills. A rating is the mean of the points of the raters' votes."""
    if not (path := _rows_path(cache, Face)).exists():
        stills, model, rows = read_voted(data)["test"], ExpressionModel(), []
        for face, shapes in zip(*see(stills), strict=True):
            emotions = model.read(face, shapes, speaking=False)
            row = dict(zip(SHAPE_COLUMNS + EMOTION_COLUMNS, [*shapes, *emotions], strict=True))
            row |= {"quality": 1.0, "brightness": 0.5}
            rows.append([[row.get(label, 0.0) for label in Face.columns]])
        ratings = stills.shares @ np.array([POINTS[name] for name in VOTED])
        np.savez(path, subjects=np.arange(len(rows)) % LOTS, ratings=ratings, times=[0], rows=rows)
    return _load(path)


def _rows_path(cache: Path, channel: type[PerceivedChannel]) -> Path:
    columns = zlib.crc32(" ".join(channel.columns).encode())
    return cache / f"{channel.__name__.lower()}-rows-{columns:08x}.npz"


def _load(path: Path) -> Clips:
    with np.load(path) as archive:
        return Clips(**archive)
