"""Which face is which person. A seat is a place in the picture, and waits for its occupant."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hsdaemon.channels.face import LONG_ABSENCE_S
from hsdaemon.perceivers.video.regions import Region
from hsdaemon.perceivers.video.tracking import MOST_FACES, NEARBY, Track

OPENING_S = 0.5
"""Whoever is in view this early is seated at once."""
STAY_S = 1.0
"""Later, a face must keep its place this long, which a passer-by does not."""
SETTLE_S = 5.0
"""A seat moves to where its occupant has kept still this long."""
FOREGROUND = 1.5
"""A face this many times larger than any other is the one that the camera is for."""


@dataclass
class Seat:
    """A person's place, and their face while it is followed."""

    person: str
    place: Region
    track: Track


class Seating:
    """Seats the ``named`` people first, and then anyone else under the names in ``guests``."""

    def __init__(self, named: Sequence[str], guests: Iterator[str]) -> None:
        self.seats: list[Seat] = []
        self._named, self._guests = named, guests
        self._began_at = math.nan

    def update(self, t: float, tracks: Sequence[Track]) -> int:
        """Give seats to the faces that have stayed. Count those that stayed and got none."""
        if math.isnan(self._began_at):
            self._began_at = t
        for seat in self.seats:
            if seat.track.mesh and t - seat.track.resting_since >= SETTLE_S:
                seat.place = seat.track.resting_at
        seated = {seat.track for seat in self.seats}
        standing = [track for track in tracks if track.mesh and track not in seated]
        stay_s = 0.0 if t - self._began_at < OPENING_S else STAY_S
        staying = _row_by_row([track for track in standing if t - track.resting_since >= stay_s])
        if self.seats:
            staying = [track for track in staying if not self._returns(track, tracks)]
        elif len(staying) < len(self._named):  # There is no telling who is the missing one.
            return len(staying)
        else:
            staying = self._seat_named(staying)
        return sum(not self._seat_guest(t, track) for track in staying)

    def _seat_named(self, tracks: list[Track]) -> list[Track]:
        by_size = sorted(tracks, key=lambda track: -track.box.side)
        count = len(self._named)
        stand_out = len(tracks) > count and (
            by_size[count - 1].box.side > FOREGROUND * by_size[count].box.side
        )
        chosen = _row_by_row(by_size[:count] if stand_out else tracks)[:count]
        self.seats += map(Seat, self._named, (track.box for track in chosen), chosen, strict=False)
        return [track for track in tracks if track not in chosen]

    def _returns(self, track: Track, tracks: Sequence[Track]) -> bool:
        def distance(seat: Seat) -> float:
            return min(track.box.distance(seat.place), track.box.distance(seat.track.box))

        vacant = [seat for seat in self.seats if seat.track not in tracks]
        if not vacant or distance(seat := min(vacant, key=distance)) > NEARBY:
            return False
        seat.track = track
        return True

    def _seat_guest(self, t: float, track: Track) -> bool:
        if len(self.seats) < MOST_FACES and (name := next(self._guests, None)):
            self.seats.append(Seat(name, track.box, track))
            return True
        others = self.seats[len(self._named) :]
        seat = min(others, key=lambda seat: seat.track.seen_at, default=None)
        if seat is None or t - seat.track.seen_at < LONG_ABSENCE_S:
            return False
        seat.place, seat.track = track.box, track
        return True


def _row_by_row(tracks: Sequence[Track]) -> list[Track]:
    ordered, row = list[Track](), list[Track]()
    for track in sorted(tracks, key=lambda track: track.box.y):
        if row and track.box.y - row[0].box.y > 1.5 * max(track.box.side, row[0].box.side):
            ordered, row = ordered + sorted(row, key=lambda track: track.box.x), []
        row.append(track)
    return ordered + sorted(row, key=lambda track: track.box.x)
