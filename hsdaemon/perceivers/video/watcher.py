"""The perceiver of pictures: a stream of face features and one of posture for each person."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from typing import NamedTuple

import cv2
import numpy as np

from hsdaemon.channels.face import Face
from hsdaemon.channels.perceived import PerceivedChannel
from hsdaemon.channels.posture import Posture
from hsdaemon.config.file import Config
from hsdaemon.config.source import Source
from hsdaemon.engine.inputs import ROOM
from hsdaemon.engine.router import DEFAULT_PERSON
from hsdaemon.perceivers.catalogue import is_watched
from hsdaemon.perceivers.video.body import BodyReader
from hsdaemon.perceivers.video.expression import ExpressionModel, portrait
from hsdaemon.perceivers.video.mesh import Mesh, MeshReader
from hsdaemon.perceivers.video.pace import Pace
from hsdaemon.perceivers.video.quality import judge
from hsdaemon.perceivers.video.regions import Picture
from hsdaemon.perceivers.video.seating import Seating
from hsdaemon.perceivers.video.speech import Lips
from hsdaemon.perceivers.video.tracking import BRIEF_S, Tracker
from hsdrivers.stream import Chunk, Stream

FEW_FACES = 4
FEW_HZ, MANY_HZ = 10.0, 5.0
POSTURE_EVERY_S = 1.5
COVERED_FOR_S = 2.0


@dataclass
class _Memory:
    """What the next reading of a person needs of the last few."""

    lips: Lips = field(default_factory=Lips)
    posture_at: float = -math.inf
    covered: float = 0.0


class _Sighting(NamedTuple):
    """Where the faces are in one frame."""

    t: float
    picture: Picture
    before: Picture | None
    """The frame read last, if the two can be compared."""
    faces: dict[str, Mesh | None]
    rate_hz: float
    unseated: int
    has_searched: bool


class Watcher:
    """Reads the frames that are due and passes over the rest. Use it from one thread."""

    def __init__(
        self,
        name: str,
        config: Config,
        source: Source | None,
        on_lips: Callable[[str, float, float], None] = lambda person, t, gap: None,
    ) -> None:
        self._name, self._rate_hz, self._on_lips = name, config.video.rate_hz, on_lips
        self._meshes, self._expressions = MeshReader(), ExpressionModel()
        self._bodies = BodyReader() if config.video.posture else None
        named = (source.people or [source.person]) if source else [DEFAULT_PERSON]
        self._named = [person for person in named if person != ROOM]
        self._tracker = Tracker(self._meshes)
        self.seating = Seating(self._named, _guest_names(config, source))
        self.pace = Pace(self._rate_hz or FEW_HZ)
        self._memories: dict[str, _Memory] = {}
        self._streams: dict[tuple[str, str], Stream] = {}
        self._before: tuple[float, Picture] | None = None
        self._unseated = 0

    def reopen(self) -> None:
        """Announce the streams anew. Everyone keeps their seat."""
        self._streams.clear()

    def perceive(self, media: Chunk) -> Iterator[Stream | Chunk]:
        """Take RGB frames of shape (frames, height, width, 3)."""
        for t, picture in zip((media.stamps + media.offset_s).tolist(), media.values, strict=True):
            if self.pace.is_due(t):
                yield from self.read(t, picture)

    def finish(self) -> Iterator[Stream | Chunk]:
        """Give nothing, as nothing waits."""
        return iter(())

    def read(self, t: float, picture: Picture) -> Iterator[Stream | Chunk]:
        """Read one frame, due or not. Faces go out before the slower work begins."""
        sighting = self._follow(t, picture)
        yield from self._faces(sighting)
        if not sighting.has_searched:
            self._search(t, sighting.picture)
        yield from self._postures(sighting)

    def sight(self, t: float, picture: Picture) -> Iterator[Stream | Chunk]:
        """Find the faces now, and give the rest of ``read``, which a second thread may do."""
        sighting = self._follow(t, picture)
        if not sighting.has_searched:
            self._search(t, sighting.picture)
        return chain(self._faces(sighting), self._postures(sighting))

    def _follow(self, t: float, picture: Picture) -> _Sighting:
        picture = self._at_first_width(picture)
        self._tracker.follow(t, picture)
        seats = self.seating.seats
        if searches_first := not (seats and all(seat.track.mesh for seat in seats)):
            self._search(t, picture)
        faces: dict[str, Mesh | None] = dict.fromkeys(self._named)
        faces |= {
            seat.person: seat.track.mesh for seat in seats if t - seat.track.seen_at < BRIEF_S
        }
        then, before = self._before or (-math.inf, picture)
        is_comparable = t - then < 0.5 and before.shape == picture.shape
        self._before, rate_hz = (t, picture), self.pace.rate_hz
        is_few = sum(map(bool, faces.values())) <= FEW_FACES
        self.pace.rate_hz = self._rate_hz or (FEW_HZ if is_few else MANY_HZ)
        earlier = before if is_comparable else None
        return _Sighting(t, picture, earlier, faces, rate_hz, self._unseated, searches_first)

    def _at_first_width(self, picture: Picture) -> Picture:
        """Keep the seats in place when a call or a reopened camera changes its resolution."""
        scale = self._before[1].shape[1] / picture.shape[1] if self._before else 1
        return picture if scale == 1 else cv2.resize(picture, None, fx=scale, fy=scale)

    def _search(self, t: float, picture: Picture) -> None:
        self._tracker.search(t, picture)
        self._unseated = self.seating.update(t, self._tracker.tracks)

    def _faces(self, sighting: _Sighting) -> Iterator[Stream | Chunk]:
        t, picture, scene = sighting.t, sighting.picture, (sighting.rate_hz, sighting.unseated)
        for person, mesh in sighting.faces.items():
            if mesh:
                values = self._face(t, picture, person, mesh)
            else:
                values = [float(picture[::16, ::16].mean()) / 255]
            yield from self._row(Face, person, t, [*scene, *values])

    def _face(self, t: float, picture: Picture, person: str, mesh: Mesh) -> list[float]:
        memory = self._memories.setdefault(person, _Memory())
        face, shapes = portrait(picture, mesh), self._meshes.blendshapes(mesh)
        speaking = memory.lips.are_speaking(t, gap := mesh.lip_gap())
        self._on_lips(person, t, gap)
        covered = memory.covered if t - memory.posture_at < COVERED_FOR_S else 0.0
        return [
            float(face.mean()) / 255,
            min(judge(picture, mesh, face, covered)),
            speaking,
            *mesh.box[:3],
            *mesh.pose(),
            *shapes.tolist(),
            *self._expressions.read(face, shapes, speaking=speaking).tolist(),
        ]

    def _postures(self, sighting: _Sighting) -> Iterator[Stream | Chunk]:
        """Take the bodies in turn, so that no one frame pays for them all."""
        if not self._bodies:
            return
        t, period_s = sighting.t, 1 / sighting.rate_hz
        meshes = {person: mesh for person, mesh in sighting.faces.items() if mesh}
        turns = sorted(meshes, key=lambda person: self._memories[person].posture_at)
        for person in turns[: math.ceil(len(turns) * period_s / POSTURE_EVERY_S)]:
            memory, mesh = self._memories[person], meshes[person]
            if t - memory.posture_at > POSTURE_EVERY_S - period_s / 2:
                body = self._bodies.read(sighting.picture, sighting.before, mesh)
                quality, *measures, memory.covered = body
                memory.posture_at = t
                row = [quality, mesh.box.side, mesh.pose()[1], *measures]
                yield from self._row(Posture, person, t, row)

    def _row(
        self, channel: type[PerceivedChannel], person: str, t: float, values: Sequence[float]
    ) -> Iterator[Stream | Chunk]:
        kind = channel.__name__.lower()
        if (stream := self._streams.get((kind, person))) is None:
            stream = channel.stream(kind, f"{self._name} {kind} {person}", person)
            self._streams[kind, person] = stream
            yield stream
        row = np.full((1, len(channel.columns)), math.nan)
        row[0, : len(values)] = values
        yield Chunk(stream.key, np.array([t]), row)


def _guest_names(config: Config, source: Source | None) -> Iterator[str]:
    """Name further faces, never as anyone whom the configuration or another camera names."""
    if source and source.people:
        return iter(())
    cameras = [other for other in config.source if is_watched(other)]
    prefix = f"p{cameras.index(source) + 1}-" if source in cameras[1:] else "p"
    taken = {name for other in config.source for name in other.people or [other.person]}
    numbers = count(1 if source and source.person == ROOM else 2)
    return (name for number in numbers if (name := f"{prefix}{number}") not in taken)
