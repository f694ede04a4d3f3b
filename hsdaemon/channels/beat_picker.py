"""Choosing which peaks of an envelope are heartbeats.

After Pan and Tompkins (1985): an adaptive threshold, a look back when a beat is overdue,
and a stricter test just after a beat, where the T wave or the dicrotic wave lies. The levels
are medians and not running means, so that one artefact does not hide the beats after it.
"""

import math
from statistics import median

from hsdaemon.dsp.state import Stateful

LEARNING_S = 1.5
ECHO_S = 0.38


class BeatPicker(Stateful):
    """Takes peaks as (cell, height), in order, and gives back the cells of beats."""

    def __init__(self, grid_hz: int, *, echo_share: float) -> None:
        self.grid_hz = grid_hz
        self.echo_share = echo_share
        self.heights: list[float] = []
        self.lesser: list[float] = []
        self.intervals: list[float] = []
        self.passed: list[tuple[int, float]] = []
        """The peaks since the last beat."""
        self.last_cell = -math.inf
        self.quiet_since = 0

    def restart(self, cell: int, *, relearn: bool) -> None:
        """Begin a stretch. After a long gap the sensor may lie differently."""
        self.passed, self.last_cell, self.quiet_since = [], -math.inf, cell
        if relearn:
            self.heights, self.lesser, self.intervals = [], [], []

    def offer(self, cell: int, height: float) -> list[int]:
        """Judge a peak. It may also bring earlier ones to light."""
        if not self.heights or cell - self.quiet_since > 3 * self.grid_hz:
            return self._learn(cell, height)
        beats = self._look_back(cell)
        floor = median(self.lesser) if self.lesser else 0.0
        level = median(self.heights)
        if height > max(floor + 0.3 * (level - floor), 0.3 * level) and not self._is_echo(
            cell, height
        ):
            self.lesser = [*self.lesser, *(height for _, height in self.passed)][-8:]
            self.passed = []
            beats.append(self._accept(cell, height))
        else:
            self.passed.append((cell, height))
        return beats

    def rate_bpm(self) -> float:
        """Give the rate of the last few picks, believed or not."""
        return 60 * self.grid_hz / median(self.intervals) if self.intervals else math.nan

    def _learn(self, cell: int, height: float) -> list[int]:
        """Take the level from the highest recent peak, at the start or when beats are lost."""
        self.passed.append((cell, height))
        if cell - self.quiet_since < LEARNING_S * self.grid_hz:
            return []
        peaks = [peak for peak in self.passed if cell - peak[0] < 2.5 * self.grid_hz]
        self.heights, self.lesser, self.passed = [max(height for _, height in peaks)], [], []
        self.quiet_since = cell
        return [beat for peak in peaks for beat in self.offer(*peak)]

    def _look_back(self, cell: int) -> list[int]:
        if not (self.intervals and self.passed):
            return []
        usual = median(self.intervals)
        if cell - self.last_cell < 1.6 * usual:
            return []
        least = max(0.12 * median(self.heights), 1.5 * median(self.lesser or [0.0]))
        likely = [
            (height, at)
            for at, height in self.passed
            if height > least
            and at - self.last_cell > max(0.5 * usual, ECHO_S * self.grid_hz)
            and cell - at > 0.4 * usual
        ]
        if not likely:
            return []
        height, at = max(likely)
        self.passed = [peak for peak in self.passed if peak[0] > at]
        return [self._accept(at, height)]

    def _is_echo(self, cell: int, height: float) -> bool:
        usual = median(self.intervals) if self.intervals else self.grid_hz
        reach = min(ECHO_S * self.grid_hz, 0.7 * usual)
        return cell - self.last_cell < reach and height < self.echo_share * self.heights[-1]

    def _accept(self, cell: int, height: float) -> int:
        if cell - self.last_cell < 3 * self.grid_hz:
            self.intervals = [*self.intervals[-7:], cell - self.last_cell]
        self.heights = [*self.heights[-7:], height]
        self.last_cell = self.quiet_since = cell
        return cell
