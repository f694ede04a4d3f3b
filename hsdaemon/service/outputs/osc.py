"""Estimates and events as Open Sound Control."""

import logging
from collections.abc import Iterator
from typing import Any

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import build_msg
from pythonosc.udp_client import UDPClient

from hsdaemon.affect import AXES
from hsdaemon.config.outputs import OscOutput

log = logging.getLogger(__name__)

UNKNOWN = "unknown"
type Values = Iterator[tuple[str, float | str]]


class Osc:
    """Sends each message as one bundle, with one value to an address."""

    topics: tuple[str, ...] = ("emotion/", "event/", "group/")

    def __init__(self, settings: OscOutput) -> None:
        self._settings = settings
        self._client = UDPClient(str(settings.host), settings.port, allow_broadcast=True)
        self._fault: str | None = None

    def take(self, topic: str, message: dict[str, Any]) -> None:
        """Send a bundle. A network that is down is logged once."""
        read = {"emotion": _estimate, "event": _event, "group": _group}[topic.partition("/")[0]]
        root = f"/{self._settings.prefix}/{message.get('person', 'group')}"
        bundle = OscBundleBuilder(IMMEDIATELY)
        for address, value in read(message):
            bundle.add_content(build_msg(f"{root}/{address}", [value]))
        try:
            self._client.send(bundle.build())
            self._fault = None
        except OSError as error:
            if error.strerror != self._fault:
                log.warning("cannot send OSC to %s: %s", self._settings.host, error.strerror)
            self._fault = error.strerror

    def close(self) -> None:
        """Close the socket."""
        self._client.close()


def _axes(message: dict[str, Any]) -> Values:
    """OSC has no nil that receivers agree on, and NaN would silence a patch."""
    for axis in AXES:
        yield f"{axis}_known", int(message[axis] is not None)
        if message[axis] is not None:
            yield axis, float(message[axis])


def _estimate(estimate: dict[str, Any]) -> Values:
    yield "state", estimate["state"]
    yield from _axes(estimate)
    yield from ((f"{axis}_sd", float(sd)) for axis, sd in estimate["sd"].items())
    yield from ((f"{axis}_rise", float(p)) for axis, p in (estimate["trend"] or {}).items())
    yield "emotion", estimate["emotion"] or UNKNOWN
    yield from ((f"emotions/{name}", float(p)) for name, p in (estimate["emotions"] or {}).items())


def _event(event: dict[str, Any]) -> Values:
    value = event["value"]
    sent = value.partition("\0")[0][:4096] if isinstance(value, str) else float(value or 0)
    yield f"{event['channel']}/{event['kind']}", sent


def _group(group: dict[str, Any]) -> Values:
    yield "tone", group["tone"] or UNKNOWN
    yield "people", group["people"]
    yield from (
        (key, float(group[key])) for key in ("positive", "negative") if group[key] is not None
    )
    yield from _axes(group)
