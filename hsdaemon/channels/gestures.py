"""Blinks, nods and shakes, found in a face's readings one at a time."""

import math

from hsdaemon.dsp.state import Stateful

BLINK_DEPTH = 0.22
LONGEST_BLINK_S = 0.5
LONGEST_STROKE_S = 0.7


class Blinks(Stateful):
    """A blink is a brief closing, measured from how far these eyes are usually closed."""

    def __init__(self) -> None:
        self.usual = self.closed_at = self.last_t = math.nan

    def take(self, t: float, closure: float) -> float | None:
        """Give the time at which a blink began, once the eyes are open again."""
        elapsed_s, self.last_t = t - self.last_t, t
        if not elapsed_s < LONGEST_BLINK_S:
            self.usual, self.closed_at = closure, math.nan
            return None
        depth = closure - self.usual
        self.usual += depth * -math.expm1(-elapsed_s / (2.0 if depth > 0 else 0.3))
        if depth > BLINK_DEPTH and math.isnan(self.closed_at):
            self.closed_at = t
        elif depth < BLINK_DEPTH / 2:
            closed_at, self.closed_at = self.closed_at, math.nan
            return closed_at if t - closed_at <= LONGEST_BLINK_S else None
        return None


class Swings(Stateful):
    """Finds runs of quick strokes to and fro in one angle of the head."""

    def __init__(self, least_deg: float, strokes: int) -> None:
        self.least_deg, self.strokes = least_deg, strokes
        self.recent: list[list[float]] = []
        """Time, angle and other angle, since the last stroke ended."""
        self.heading, self.count, self.began_at, self.stroke_at = 0.0, 0, -math.inf, -math.inf

    def take(self, t: float, angle: float, other: float) -> float | None:
        """Give the time at which a run began, once for each run.

        A stroke counts only if the ``other`` angle moved less.
        """
        self.recent = [entry for entry in self.recent if t - entry[0] <= LONGEST_STROKE_S]
        self.recent.append([t, angle, other])
        if t - self.stroke_at > LONGEST_STROKE_S:
            self.count, self.heading = 0, 0.0
        then, start, aside = max(
            self.recent,
            key=lambda e: (e[1] - angle) * self.heading if self.heading else abs(e[1] - angle),
        )
        stroke = angle - start
        if stroke * self.heading > 0 or abs(stroke) < max(self.least_deg, abs(other - aside)):
            return None
        self.heading, self.stroke_at = math.copysign(1, stroke), t
        self.recent = self.recent[-1:]
        self.count += 1
        if self.count == 1:
            self.began_at = then
        return self.began_at if self.count == self.strokes else None
