"""Prometheus metrics and the health address. They tell of the machinery, never of a participant."""

import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import Metric
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from hsdaemon.config.outputs import MetricsOutput
from hsdaemon.web.serving import serving

SILENT_S = 3.0
"""A daemon whose last status is older is down. The engine's own thread sends it."""
STALE_S = 25.0
"""Over two periods at the slowest rate."""
MEANINGS = {
    "up": "1 while the engine's thread publishes its status.",
    "build_info": "The version, as a label.",
    "uptime_seconds": "Since the daemon started.",
    "alarms": "How many things are wrong with recording, profiles or a reload.",
    "skipped_ticks_total": "Ticks left out because the machine was busy.",
    "recording": "1 while a file is being written.",
    "recording_bytes": "The size of that file.",
    "recording_lost_samples": "Samples that could not be written to it.",
    "disk_free_bytes": "Room left for recordings.",
    "source_streaming": "1 while a source delivers.",
    "source_battery_ratio": "A device's charge.",
    "stream_rate_hertz": "Samples a second, as measured.",
    "stream_samples_total": "Samples received.",
    "stream_lost_samples_total": "Samples known to be missing.",
    "estimates_total": "Estimates published, by their state.",
    "channel_quality_ratio": "A channel's signal quality.",
    "channel_age_seconds": "Since the last sample behind a channel's decision.",
    "channel_failures_total": "How often a channel has failed and begun afresh.",
}
type Sample = tuple[str, dict[str, str], float | None]


class Metrics:
    """Keeps the newest messages, and words them when asked."""

    topics: tuple[str, ...] = ("status/", "emotion/")

    def __init__(self) -> None:
        self._lock = Lock()
        self._status: tuple[float, dict[str, Any]] = (-math.inf, {})
        self._channels: dict[str, tuple[float, dict[str, Any]]] = {}
        self._estimates = Counter[tuple[str, str]]()

    def take(self, topic: str, message: dict[str, Any]) -> None:
        """Note a message."""
        with self._lock:
            if topic == "status/":
                self._status = time.monotonic(), message
            else:
                self._channels[message["person"]] = time.monotonic(), message["channels"]
                self._estimates[message["person"], message["state"]] += 1

    def collect(self) -> Iterable[Metric]:
        """Give every metric that is known."""
        families: dict[str, Metric] = {}
        with self._lock:
            samples = list(self._samples())
        for name, labels, value in samples:
            if value is not None:
                if name not in families:
                    kind = "counter" if name.endswith("_total") else "gauge"
                    base = f"hsdaemon_{name.removesuffix('_total')}"
                    families[name] = Metric(base, MEANINGS[name], kind)
                families[name].add_sample(f"hsdaemon_{name}", labels, value)
        return families.values()

    def health(self) -> tuple[str, list[str]]:
        """Give ``ok``, ``degraded``, ``alarm`` or ``down``, and the reasons."""
        if not (status := self._fresh_status()):
            return "down", ["the daemon is starting, or has stalled"]
        problems = [
            f"source {number} ({source['driver']}, {source['person']}) is {source['state']}"
            for number, source in enumerate(status["sources"], 1)
            if source["state"] != "streaming"
        ]
        if status["alarms"]:  # Their texts name files, and so participants.
            return "alarm", ["there is an alarm; see `hsdaemon status`", *problems]
        return "degraded" if problems else "ok", problems

    def _fresh_status(self) -> dict[str, Any] | None:
        heard_at, status = self._status
        return status if time.monotonic() - heard_at < SILENT_S else None

    def _samples(self) -> Iterator[Sample]:
        status = self._fresh_status()
        yield "up", {}, status is not None
        for (person, state), count in self._estimates.items():
            yield "estimates_total", {"person": person, "state": state}, count
        if not status:
            return
        yield from _of_daemon(status)
        for number, source in enumerate(status["sources"], 1):
            yield from _of_source(number, source)
        for person, (heard_at, channels) in self._channels.items():
            for name, report in channels.items() if time.monotonic() - heard_at < STALE_S else ():
                labels = {"person": person, "channel": name}
                yield "channel_quality_ratio", labels, report["quality"]
                yield "channel_age_seconds", labels, report["age"]


def _of_daemon(status: dict[str, Any]) -> Iterator[Sample]:
    recording = status["recording"] or {}
    yield "build_info", {"version": status["version"]}, 1
    yield "uptime_seconds", {}, status["uptime_s"]
    yield "alarms", {}, len(status["alarms"])
    yield "skipped_ticks_total", {}, status["skipped_ticks"]
    yield "recording", {}, bool(recording)
    yield "recording_bytes", {}, recording.get("bytes")
    yield "recording_lost_samples", {}, recording.get("lost")
    yield "disk_free_bytes", {}, (status["disk"] or {}).get("free_bytes")
    for name, count in status["channel_failures"].items():
        person, _, channel = name.partition("/")
        yield "channel_failures_total", {"person": person, "channel": channel}, count


def _of_source(number: int, source: dict[str, Any]) -> Iterator[Sample]:
    """Sources and streams go by number, since their names may be a participant's."""
    labels = {"source": str(number), "driver": source["driver"], "person": source["person"]}
    yield "source_streaming", labels, source["state"] == "streaming"
    yield "source_battery_ratio", labels, source["battery_pct"] and source["battery_pct"] / 100
    for place, stream in enumerate(source["streams"], 1):
        of_stream = labels | {"stream": str(place), "channels": ",".join(stream["channels"])}
        yield "stream_rate_hertz", of_stream, stream["rate_hz"]
        yield "stream_samples_total", of_stream, stream["samples"]
        yield "stream_lost_samples_total", of_stream, stream["lost"]


@contextmanager
def serve_metrics(settings: MetricsOutput) -> Iterator[Metrics]:
    """Serve ``/metrics`` and ``/health``, and give what must be told the messages."""
    metrics = Metrics()

    async def scrape(_: Request) -> Response:
        return Response(generate_latest(metrics), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    async def check(_: Request) -> Response:
        health, problems = metrics.health()
        code = 200 if health in ("ok", "degraded") else 503
        return JSONResponse({"health": health, "problems": problems}, code)

    app = Starlette(routes=[Route("/metrics", scrape), Route("/health", check)])
    with serving(app, settings, needs_token=settings.token_file is not None):
        yield metrics
