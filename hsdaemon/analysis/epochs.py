"""Following one person through the conditions of a file, as the engine runs."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Mapping, Sequence

from hsdaemon.affect import AXES, EMOTIONS, Estimate, Event, Vote, likeliest
from hsdaemon.analysis.conditions import Span
from hsdaemon.analysis.epoch_features import MEASURES, Measure
from hsdaemon.channels.base import LEAST_QUALITY, STEP_HZ, Channel

LATEST_EVENT_S = 30.0
"""An event is found at most this long after it happened."""
FRESH_S = 2.0
"""A channel that has measured nothing for this long counts as without signal."""

_SHARES = {
    "valid_share": "share of the time with usable signal",
    "weight": "mean share in the estimate",
}
LOT = 100

type Row = dict[str, str | float | None]


def is_usable(vote: Vote) -> bool:
    """Tell whether a channel has fresh signal of some quality."""
    return vote.quality >= LEAST_QUALITY and (vote.age_s or 0.0) <= FRESH_S


class Epochs:
    """Sorts a person's ticks and events into their conditions.

    They are only listed as they come, and added up in lots, so that a tick costs next to nothing.
    """

    def __init__(self, spans: list[Span], rate_hz: float) -> None:
        self.waiting, self.tick_s = deque(spans), 1 / rate_hz
        self.steps_per_look = max(round(self.tick_s * STEP_HZ), 1)
        self.conditions: dict[tuple[str | None, str], _Condition] = {}
        self.open: list[_Stretch] = []
        self.recent: list[_Stretch] = []
        """The open stretches, and those that may still get late events."""
        self.ticks: list[Estimate] = []
        self.counted = 0
        """How many of the ticks the channels have been credited with."""
        self.events: list[Event] = []
        self.due = self.next_change = -math.inf

    def add(self, estimate: Estimate, channels: Mapping[str, Channel], events: list[Event]) -> None:
        """Take one tick."""
        if (t := estimate.t) >= self.due:
            self._credit_channels()
            if t >= self.next_change or len(self.ticks) >= LOT:
                self._add_up()
            if t >= self.next_change:
                self._change(t)
            for stretch in self.open:
                stretch.look(estimate, channels, self.steps_per_look)
            self.due = min((math.floor(t * STEP_HZ) + 1) / STEP_HZ, self.next_change)
        self.ticks.append(estimate)
        if events:
            self.events += events

    def rows(self) -> list[Row]:
        """Finish, and give a row for each participant and condition that had a tick."""
        for stretch in self.open if self.ticks else ():
            stretch.close(self.ticks[-1].t)
        self._credit_channels()
        self._add_up()
        return [
            {"participant": participant, "condition": name, **condition.row(self.tick_s)}
            for (participant, name), condition in self.conditions.items()
            if condition.ticks
        ]

    def meanings(self) -> dict[str, str]:
        """Describe the columns of this person's channels."""
        return {
            f"{name}.{feature}": f"{name}: {meaning}"
            for condition in self.conditions.values()
            for name, tally in condition.channels.items()
            for feature, meaning in (_SHARES | tally.measure.meanings).items()
        }

    def _credit_channels(self) -> None:
        for stretch in self.open:
            stretch.credit(len(self.ticks) - self.counted)
        if self.events:
            for stretch in self.recent:
                stretch.add_events(self.events)
        self.counted, self.events = len(self.ticks), []

    def _add_up(self) -> None:
        for stretch in self.open:
            stretch.condition.add_estimates(self.ticks)
        self.ticks, self.counted = [], 0

    def _change(self, t: float) -> None:
        while self.waiting and self.waiting[0].start <= t:
            span = self.waiting.popleft()
            key = span.participant, span.condition
            stretch = _Stretch(span, self.conditions.setdefault(key, _Condition()), t)
            self.open.append(stretch)
            self.recent.append(stretch)
        for stretch in self.open:
            if stretch.end <= t:
                stretch.close(stretch.end)
        self.open = [stretch for stretch in self.open if stretch.end > t]
        self.recent = [stretch for stretch in self.recent if stretch.end > t - LATEST_EVENT_S]
        starts = [self.waiting[0].start] if self.waiting else []
        self.next_change = min((*starts, *(s.end for s in self.open)), default=math.inf)


class _ChannelTally:
    def __init__(self, kind: str) -> None:
        self.measure = MEASURES.get(kind, Measure)()
        self.valid_ticks, self.weight = 0, 0.0


class _Condition:
    """All the stretches of one participant's condition, pooled."""

    def __init__(self) -> None:
        self.start, self.end = math.inf, -math.inf
        self.stretches = self.ticks = self.valid_ticks = self.answered = 0
        self.sums: defaultdict[str, float] = defaultdict(float)
        self.counts = Counter[str]()
        """With the sums, by the name of a column."""
        self.channels: dict[str, _ChannelTally] = {}

    def tally(self, channel: Channel) -> _ChannelTally:
        if (name := channel.signal.name) not in self.channels:
            self.channels[name] = _ChannelTally(channel.signal.kind)
        return self.channels[name]

    def add_estimates(self, ticks: list[Estimate]) -> None:
        answers = [tick.axes for tick in ticks if tick.axes]
        self.ticks += len(ticks)
        self.answered += len(answers)
        for axis in AXES:
            if known := [axes[axis] for axes in answers if axis in axes]:
                means, sds = zip(*known, strict=True)
                self._add(axis, means)
                self._add(f"{axis}_sd", sds)
        if chances := [tick.emotions for tick in ticks if tick.emotions]:
            for name in EMOTIONS:
                self._add(f"{name}_p", [each.get(name, 0.0) for each in chances])

    def _add(self, column: str, values: Sequence[float]) -> None:
        self.sums[column] += sum(values)
        self.counts[column] += len(values)

    def row(self, tick_s: float) -> Row:
        total_weight = sum(tally.weight for tally in self.channels.values())
        means = {column: total / self.counts[column] for column, total in self.sums.items()}
        emotions = {name: means[f"{name}_p"] for name in EMOTIONS if f"{name}_p" in means}
        row: Row = {
            "start": self.start,
            "end": self.end,
            "stretches": self.stretches,
            "duration_s": self.ticks * tick_s,
            "valid_share": self.valid_ticks / self.ticks,
            "answered_share": self.answered / self.ticks,
            "channels": " ".join(name for name, tally in self.channels.items() if tally.weight),
            "emotion": likeliest(emotions),
            **means,
        }
        for name, tally in self.channels.items():
            row[f"{name}.valid_share"] = tally.valid_ticks / self.ticks
            row[f"{name}.weight"] = tally.weight / total_weight if total_weight else None
            features = tally.measure.features(tally.valid_ticks * tick_s)
            row |= {f"{name}.{feature}": value for feature, value in features.items()}
        return row


class _Stretch:
    """One span under way. Ticks count with the channels as they were at the last look."""

    def __init__(self, span: Span, condition: _Condition, first_t: float) -> None:
        self.start, self.end, self.condition = span.start, span.end, condition
        self.seen: list[tuple[_ChannelTally, float]] = []
        """The channels that were usable at the last look, with their weights."""
        self.has_signal = False
        condition.start = min(condition.start, span.start if span.start > -math.inf else first_t)
        condition.stretches += 1

    def look(self, estimate: Estimate, channels: Mapping[str, Channel], steps: int) -> None:
        self.seen, self.has_signal = [], False
        for vote in estimate.votes:
            channel = channels[vote.channel]
            tally = self.condition.tally(channel)
            if is_usable(vote):
                tally.measure.look(channel, self.start, steps)
                self.seen.append((tally, estimate.weights.get(vote.channel, 0.0)))
                self.has_signal |= channel.decides

    def close(self, end: float) -> None:
        self.condition.end = max(self.condition.end, end)

    def add_events(self, events: list[Event]) -> None:
        for event in events:
            tally = self.condition.channels.get(event.channel)
            if tally and self.start <= event.t < self.end:
                tally.measure.count(event, self.start)

    def credit(self, count: int) -> None:
        self.condition.valid_ticks += count * self.has_signal
        for tally, weight in self.seen:
            tally.valid_ticks += count
            tally.weight += count * weight
