"""Following faces from one reading to the next, by where they are and nothing else."""

import math
from dataclasses import dataclass
from itertools import combinations

from hsdaemon.perceivers.video.mesh import Mesh, MeshReader
from hsdaemon.perceivers.video.regions import Picture, Region
from hsdaemon.perceivers.video.search import Search

MOST_FACES = 16
ONE_FACE = 0.6
"""Boxes closer than this hold the same face."""
LARGEST_STEP = 0.8
SURE = 3.0
"""The presence that a new face needs. Prints and patterns seldom reach it."""
BRIEF_S = 2.0
"""A face that reappears nearby within this time goes on with its track."""
NEARBY = 1.5
STILL = 0.6
REST_S = 1.0
SMALLEST_PX = 12
MOST_TRIALS = 2 * MOST_FACES
"""Of detections in one reading, so that a crowd cannot stall it."""


@dataclass(eq=False)
class Track:
    """One face, for as long as it is never out of sight for more than a moment."""

    box: Region
    seen_at: float
    mesh: Mesh | None
    """None while it is out of sight."""
    resting_at: Region
    resting_since: float
    velocity: tuple[float, float] = (0.0, 0.0)
    left: tuple[Region, float] | None = None
    """The last place at which it had rested, and when it left there."""

    def expected(self, t: float) -> Region:
        """Tell where it should be, had it kept moving for a moment."""
        right, down = (speed * min(t - self.seen_at, 0.3) for speed in self.velocity)
        return self.box._replace(x=self.box.x + right, y=self.box.y + down)

    def see(self, t: float, mesh: Mesh) -> None:
        """Take a new sighting."""
        box, elapsed_s = mesh.box, t - self.seen_at
        is_steady = self.mesh is not None and elapsed_s > 0
        moved = (box.x - self.box.x) / (elapsed_s or 1), (box.y - self.box.y) / (elapsed_s or 1)
        self.velocity = moved if is_steady else (0.0, 0.0)
        self.box, self.seen_at, self.mesh = box, t, mesh
        if box.distance(self.resting_at) > STILL:
            if t - self.resting_since > REST_S:
                self.left = self.resting_at, t
            self.resting_at, self.resting_since = box, t


class Tracker:
    """Detects now and then, and follows the landmarks in between."""

    def __init__(self, meshes: MeshReader) -> None:
        self.tracks: list[Track] = []
        self._meshes, self._search = meshes, Search()
        self._close_up: list[Region] = []
        self._has_swept = False

    def follow(self, t: float, picture: Picture) -> None:
        """Find the known faces again."""
        self.tracks = [track for track in self.tracks if 0 <= t - track.seen_at <= BRIEF_S]
        found: dict[Track, tuple[Mesh, float]] = {}
        self._close_up = self._search.close_up(picture)
        for track in self.tracks:
            if track.mesh and (mesh := self._find(picture, track.box, self._close_up)):
                surprise = mesh.box.distance(track.expected(t))
                if min(surprise, mesh.box.distance(track.box)) < LARGEST_STEP:
                    found[track] = mesh, surprise
        for (one, first), (other, second) in combinations(list(found.items()), 2):
            if first[0].box.distance(second[0].box) < ONE_FACE:  # One has passed behind the other.
                found.pop(one if first[1] > second[1] else other, None)
        for track in self.tracks:
            if track in found:
                track.see(t, found[track][0])
            else:
                track.mesh = None
        for track in list(self.tracks):
            self._look_back(t, picture, track)

    def search(self, t: float, picture: Picture) -> None:
        """Look for new faces, and for those just lost."""
        missing = [track.box for track in self.tracks if not track.mesh]
        was_empty = not self.tracks
        if self._has_swept:
            self._try(t, picture, self._search.in_turn(t, picture, missing, self._close_up))
        # Whoever is in view together should be found together, to be numbered in order.
        if not self._has_swept or (was_empty and self.tracks):
            self._has_swept = True
            self._try(t, picture, self._search.everywhere(picture))

    def _find(self, picture: Picture, box: Region, detected: list[Region]) -> Mesh | None:
        """Prefer a fresh detection's framing, which MediaPipe's own readings have too."""
        fresh = min(detected, key=box.distance, default=None)
        if fresh and fresh.distance(box) < ONE_FACE:
            mesh = self._meshes.read(picture, fresh)
            if mesh.presence > 0:
                return mesh
        return self._meshes.follow(picture, box)

    def _look_back(self, t: float, picture: Picture, track: Track) -> None:
        """Undo being carried off by a face that crossed in front: the first is still there."""
        if track.left is None or t - track.left[1] > REST_S or self._is_known(track.left[0]):
            return
        place, passing = track.left[0], track.mesh
        mesh = self._meshes.follow(picture, place)
        if mesh and mesh.box.distance(place) < STILL and not self._is_known(mesh.box):
            track.mesh = None
            track.see(t, mesh)
            track.left = None
            if passing:
                self.tracks.append(Track(passing.box, t, passing, passing.box, t))

    def _try(self, t: float, picture: Picture, boxes: list[Region]) -> None:
        trials = 0
        for box in boxes:
            if trials == MOST_TRIALS or self._is_known(box):
                continue
            trials += 1
            mesh = self._find(picture, box, [box])
            if mesh and not self._is_known(mesh.box):
                self._take(t, mesh)

    def _is_known(self, box: Region) -> bool:
        """Tell whether a box is on a face in sight. A tile may have shown just a part of one."""
        return any(
            math.hypot(box.x - track.box.x, box.y - track.box.y) < ONE_FACE * track.box.side
            for track in self.tracks
            if track.mesh
        )

    def _take(self, t: float, mesh: Mesh) -> None:
        lost = {track: mesh.box.distance(track.box) for track in self.tracks if not track.mesh}
        if lost and min(lost.values()) < NEARBY:
            min(lost, key=lost.__getitem__).see(t, mesh)
        elif (
            mesh.presence > SURE and mesh.box.side >= SMALLEST_PX and len(self.tracks) < MOST_FACES
        ):
            self.tracks.append(Track(mesh.box, t, mesh, mesh.box, t))
