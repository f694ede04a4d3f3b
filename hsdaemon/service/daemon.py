"""The engine joined to its outputs."""

import logging
import os
import platform
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hsdaemon.config.file import Config
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import ROOM, Input
from hsdaemon.engine.person import Result
from hsdaemon.group.tone import GROUP
from hsdaemon.service.health import SourceHealth
from hsdaemon.service.messages import estimate_message, event_message, features_message
from hsdaemon.service.publisher import Publisher
from hsdaemon.service.traces import Traces
from hsdaemon.wire import STATUS_TOPIC
from hsdrivers.clock import local_clock

log = logging.getLogger(__name__)

CHORES_EVERY_S = 0.05
STATUS_EVERY_S = 1.0
_NOT_LIVE: dict[str, Any] = {"recording": None, "disk": None, "alarms": [], "control": None}


class Daemon:
    """Feeds the engine and publishes what it gives. One thread owns it, live or in a replay."""

    def __init__(self, config: Config, publisher: Publisher, path: Path | None = None) -> None:
        self.config = config
        self.publisher = publisher
        self.engine = Engine(config.recipe)
        self.sources: list[SourceHealth] = []
        self.skipped_ticks = 0
        self.failures: dict[str, int] = {}
        self.more_status: Callable[[float], dict[str, Any]] = lambda now: _NOT_LIVE
        self.on_chores: list[Callable[[float], None]] = []
        self.alarm_sources: list[Callable[[float], list[str]]] = []
        self.on_status: list[Callable[[dict[str, Any]], None]] = []
        self.process = {"pid": os.getpid(), "host": platform.node(), "config": path and str(path)}
        self._traces = Traces(publisher)
        self._version = version("hsdaemon")
        self._started_at = self._status_at = self.chores_at = local_clock()

    def feed(self, item: Input, *, lag_s: float = 0.0) -> Result | None:
        """Pass on one input. A tick's ``lag_s`` is how long ago its time was."""
        if self._traces.watched:
            self._traces.keep(item)
        if result := self.engine.feed(item):
            self._publish(result, time.time() - lag_s)
        return result

    def do_chores(self, now: float) -> None:
        """Note new subscribers, and publish the status when it is due or asked for."""
        self.chores_at = now + CHORES_EVERY_S
        for chore in self.on_chores:
            chore(now)
        is_asked = STATUS_TOPIC.encode() in self.publisher.new_subscriptions()
        self._traces.publish(self.engine.routes)
        if now >= self._status_at:
            self._status_at = max(self._status_at + STATUS_EVERY_S, now)
        elif not is_asked:
            return
        status: dict[str, Any] = {
            "version": self._version,
            "process": self.process,
            "t": now,
            "unix": time.time(),
            "uptime_s": now - self._started_at,
            "rate_hz": self.config.rate_hz,
            "sources": [source.report(self.engine, now) for source in self.sources],
            "skipped_ticks": self.skipped_ticks,
            "channel_failures": self.failures,
            **self.more_status(now),
        }
        status["alarms"] = status["alarms"] + [a for ask in self.alarm_sources for a in ask(now)]
        self.publisher.send(STATUS_TOPIC, status)
        for listener in self.on_status:
            listener(status)

    def _publish(self, result: Result, unix: float) -> None:
        estimate, events, failures, group = result
        person, send = estimate.person, self.publisher.send
        if person != ROOM:
            send(f"emotion/{person}/", estimate_message(estimate, unix))
        if group:
            send("group/", dict(group))
        for event in events:
            owner = GROUP if event.channel == GROUP else person
            send(f"event/{owner}/", event_message(owner, event))
        if person != ROOM and self.publisher.is_wanted(topic := f"features/{person}/"):
            features = self.engine.people[person].features(estimate.t)
            send(topic, features_message(estimate.t, person, features))
        for channel, error in failures:
            name = f"{person}/{channel}"
            if name not in self.failures:
                log.error("channel %s failed and begins afresh", name, exc_info=error)
            self.failures[name] = self.failures.get(name, 0) + 1
