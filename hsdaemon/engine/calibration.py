"""Taking a resting baseline."""

import math
from collections.abc import Mapping
from typing import Any

from hsdaemon.affect import Event
from hsdaemon.channels.base import Channel
from hsdaemon.channels.baseline import Baseline
from hsdaemon.channels.told import Calibrations
from hsdaemon.dsp.state import Stateful
from hsdaemon.engine.baselines import baselines_of


class Calibration(Stateful):
    """Begins and ends a rest at its exact times, whatever the rate of ticks.

    Attributes:
        state: ``running``, ``held`` or ``failed``; empty if there is nothing to tell.
        baselines: By channel, for those that have any.
    """

    unsaved = ("baselines", "orders")

    def __init__(self) -> None:
        self.state = ""
        self.began_at: float | None = None
        self.ends_at = math.inf
        self.duration_s = 0.0
        self.held: list[str] = []
        self.missing: list[str] = []
        self.baselines: dict[str, list[Baseline]] = {}
        self.orders: Calibrations | None = None

    def meet(self, channels: Mapping[str, Channel]) -> None:
        """Take note of the person's channels, which may have brought held levels with them."""
        self.orders = next((c for c in channels.values() if isinstance(c, Calibrations)), None)
        self.baselines = {name: own for name, c in channels.items() if (own := baselines_of(c))}
        self._list_held()
        if self.state == "running":
            for baseline in self._all():
                if baseline.at_rest is None:
                    baseline.begin_rest()
        elif self.held:
            self.state = self.state or "held"
        elif self.state == "held":
            self.state = ""

    def due_at(self) -> float:
        """Tell when next to ``act``."""
        if self.orders and self.orders.waiting:
            return min(self.orders.waiting[0][0], self.ends_at)
        return self.ends_at

    def act(self, t: float, events: list[Event]) -> None:
        """Do what is due at ``t``, the channels having advanced to then."""
        if t >= self.ends_at:
            self._finish()
            events.append(Event(t, "calibrations", "calibration", self.state))
        if self.orders and (duration_s := self.orders.duration_s) is not None:
            self.orders.duration_s = None
            self._begin(t, duration_s) if duration_s > 0 else self._clear()
            events.append(Event(t, "calibrations", "calibration", self.state or "cleared"))

    def report(self, t: float) -> dict[str, Any]:
        """Give an estimate's ``calibration``."""
        left_s = self.ends_at - t
        return {
            "state": self.state,
            "progress": max(1 - left_s / self.duration_s, 0.0) if left_s < math.inf else 1.0,
            "began": self.began_at,
            "held": self.held,
            "missing": self.missing,
        }

    def _begin(self, t: float, duration_s: float) -> None:
        self.state, self.missing = "running", []
        self.began_at, self.ends_at, self.duration_s = t, t + duration_s, duration_s
        for baseline in self._all():
            baseline.begin_rest()

    def _finish(self) -> None:
        self.ends_at = math.inf
        ended = {
            name: [baseline.end_rest(self.duration_s) for baseline in own]
            for name, own in self.baselines.items()
        }
        self.missing = [name for name, were_read in ended.items() if not any(were_read)]
        self.state = "held" if len(self.missing) < len(ended) else "failed"
        self._list_held()

    def _clear(self) -> None:
        self.state, self.began_at, self.ends_at = "", None, math.inf
        self.held, self.missing = [], []
        for baseline in self._all():
            baseline.let_go()

    def _list_held(self) -> None:
        self.held = [name for name, own in self.baselines.items() if any(b.is_held for b in own)]

    def _all(self) -> list[Baseline]:
        return [baseline for own in self.baselines.values() for baseline in own]
