"""How each source is doing, for ``status/`` and the log."""

import json
import logging
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from hsdaemon.engine.engine import Engine
from hsdrivers.stream import Condition, Link, Stream, Vitals

log = logging.getLogger(__name__)

SILENT_S = 3.0
RATE_WINDOW_S = 5
MOST_REMEMBERED = 8
STARTING = Condition(Link.WAITING, "starting")
_SUGGESTED = re.compile(r'\b(source_id|host) = "(?:[^"\\]|\\.)*"')


@dataclass
class StreamHealth:
    """What has come of one stream since it was opened."""

    stream: Stream
    heard_at: float
    problems: list[str]
    samples: int = 0
    counts: deque[tuple[float, int]] = field(default_factory=deque)

    def hear(self, samples: int, now: float) -> None:
        """Count a chunk."""
        self.samples += samples
        self.heard_at = now

    def is_silent(self, now: float) -> bool:
        """Markers may be silent at will, a face when it has left, and words while transcribed."""
        if self.stream.type in ("Face", "Posture", "Words"):
            return False
        period_s = 1 / self.stream.rate_hz if self.stream.rate_hz else 1.0
        return not self.stream.holds_markers and now - self.heard_at > SILENT_S + 2 * period_s

    def rate_hz(self, now: float) -> float | None:
        """Give the samples a second of late, once a second has passed."""
        self.counts.append((now, self.samples))
        while now - self.counts[0][0] > RATE_WINDOW_S + 0.5:
            self.counts.popleft()
        then, before = self.counts[0]
        return (self.samples - before) / (now - then) if now - then > 0.9 else None


@dataclass
class SourceHealth:
    """One source's streams, or why it has none."""

    driver: str
    title: str
    person: str
    streams: dict[str, StreamHealth] = field(default_factory=dict)
    """By the key that the engine knows them by."""
    condition: Condition | None = STARTING
    logged: list[Condition] = field(default_factory=lambda: [STARTING])
    """Since it last streamed. Retries may fail in several ways by turns, and each is told once."""
    vitals: Vitals = field(default_factory=Vitals)

    def open(self, key: str, stream: Stream, problems: list[str], now: float) -> StreamHealth:
        """Note a stream that has appeared or come back."""
        if key in self.streams and self.streams[key].stream.columns != stream.columns:
            log.warning("a stream of source %r is back with other columns", self.title)
        self.condition = None
        self.streams[key] = StreamHealth(stream, now, problems)
        return self.streams[key]

    def report(self, engine: Engine, now: float) -> dict[str, Any]:
        """Give this source's entry in ``status/``, and log a change of its state."""
        state, detail = condition = self.condition or self._judge(engine, now)
        self._log(condition)
        return {
            "driver": self.driver,
            "name": self.title,
            "person": self.person,
            "state": state.value,
            "detail": detail,
            **self.vitals._asdict(),
            "streams": [self._stream_report(key, engine, now) for key in self.streams],
        }

    def absence(self, now: float) -> str:
        """Say why a recording would lack this source; nothing if it would not."""
        return (
            self.condition.detail
            if self.condition
            else "; ".join(self._silences(now, self._is_due))
        )

    def _log(self, condition: Condition) -> None:
        """Name no stream that the configuration does not, since it may be called after a person."""
        state, detail = condition.link, condition.detail.partition("; visible: ")[0]
        detail = _SUGGESTED.sub(r'\1 = "..."', detail)
        for stream in (health.stream for health in self.streams.values()):
            if detail and stream.name not in self.title:
                detail = detail.replace(repr(stream.name), f"of type {stream.type!r}")
                detail = detail.replace(json.dumps(stream.name), '"..."')
        if (state, detail) not in self.logged:
            is_retry = state != Link.STREAMING and self.logged[-1].link != Link.STREAMING
            earlier = self.logged[-MOST_REMEMBERED:] if is_retry else []
            self.logged = [*earlier, Condition(state, detail)]
            level, reason = (logging.WARNING, f": {detail}") if detail else (logging.INFO, "")
            log.log(level, "source %r of %s is %s%s", self.title, self.person, state, reason)

    def _is_due(self, key: str) -> bool:
        """An irregular stream, such as one of blinks, may have nothing to say."""
        return self.streams[key].stream.is_regular

    def _silences(self, now: float, is_wanted: Callable[[str], bool]) -> list[str]:
        return [
            f"stream {health.stream.name!r} {'has stopped' if health.samples else 'sends nothing'}"
            for key, health in self.streams.items()
            if health.is_silent(now) and is_wanted(key)
        ]

    def _judge(self, engine: Engine, now: float) -> Condition:
        problems = [problem for health in self.streams.values() for problem in health.problems]
        channels = [channel for key in self.streams for channel in engine.channels_of(key)]
        if problems and not channels:
            return Condition(Link.FAILED, "; ".join(problems))
        for key in self.streams:
            person = engine.routes[key].person  # One camera may see several.
            owner = "" if person == self.person else f"{person}'s "
            problems += [
                f"{owner}{c.signal.name} {c.problem}" for c in engine.channels_of(key) if c.problem
            ]
        silent = self._silences(
            now, (lambda key: bool(engine.channels_of(key))) if channels else self._is_due
        )
        return Condition(Link.SILENT if silent else Link.STREAMING, "; ".join(silent + problems))

    def _stream_report(self, key: str, engine: Engine, now: float) -> dict[str, Any]:
        health, channels = self.streams[key], engine.channels_of(key)
        return {
            "name": health.stream.name,
            "type": health.stream.type,
            "channels": [channel.signal.name for channel in channels],
            "nominal_hz": health.stream.rate_hz,
            "rate_hz": health.rate_hz(now),
            "samples": health.samples,
            "lost": max((channel.lost for channel in channels), default=0),
            "silent_s": now - health.heard_at,
        }
