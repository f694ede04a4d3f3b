"""Estimates and events as LSL streams."""

import socket
from collections.abc import Iterable
from importlib.metadata import version
from math import nan
from typing import Any

import pylsl

from hsdaemon.affect import AXES, EMOTIONS, State
from hsdaemon.config.outputs import LslOutput
from hsdaemon.service.stream_info import stream_info
from hsdrivers.stream import OUTPUT_ID, Column, Stream

BUFFER_S = 60
_STATES = (State.NO_SIGNAL, State.WARMING, State.OK)
_TONES = (None, "negative", "mixed", "neutral", "positive")
_GROUP = ("positive", "negative", *AXES)


def _columns(labels: Iterable[str], unit: str, kind: str) -> tuple[Column, ...]:
    return tuple(Column(label, unit, kind) for label in labels)


_ESTIMATE_COLUMNS = (
    Column("state", "code", "State"),
    *_columns((name for axis in AXES for name in (axis, f"{axis}_sd")), "normalized", "Affect"),
    *_columns(EMOTIONS, "probability", "Emotion"),
    *_columns((f"{axis}_rise" for axis in AXES), "probability", "Trend"),
)
_GROUP_COLUMNS = (
    Column("tone", "code", "State"),
    *_columns(_GROUP, "normalized", "Affect"),
    Column("people", "count", "Misc"),
)
_EVENT_COLUMNS = _columns(("kind", "channel", "value"), "", "Marker")
_CODES = {"state": _STATES, "tone": _TONES}


class Outlets:
    """Makes each person's outlets as they first appear, and keeps them."""

    topics: tuple[str, ...] = ("emotion/", "event/", "group/")

    def __init__(self, settings: LslOutput, address: str, rate_hz: float | None) -> None:
        self._name, self._rate_hz = settings.name, rate_hz
        self._source_id = f"{OUTPUT_ID} {socket.gethostname()} {address}"
        """The same after a restart, so that inlets recover."""
        self._outlets: dict[str, pylsl.StreamOutlet] = {}
        self._replay_offset_s = 0.0

    def take(self, topic: str, message: dict[str, Any]) -> None:
        """Push a sample, stamped with when it happened."""
        person = message.get("person", "group")
        events = self._outlet(person, "events", _EVENT_COLUMNS)  # Before there is one to miss.
        row: list[Any]
        if topic.startswith("event/"):
            value = "" if message["value"] is None else str(message["value"])
            outlet, row = events, [message["kind"], message["channel"], value]
        elif topic == "group/":
            outlet, row = self._outlet(person, "tone", _GROUP_COLUMNS), _group_row(message)
        else:
            outlet, row = self._outlet(person, "estimates", _ESTIMATE_COLUMNS), _row(message)
            if self._rate_hz is None:  # A replay's times are on the recording's clock.
                self._replay_offset_s = pylsl.local_clock() - message["t"]
        stamp = message["t"] + self._replay_offset_s
        outlet.push_sample([nan if value is None else value for value in row], stamp)

    def _outlet(self, person: str, content: str, columns: tuple[Column, ...]) -> pylsl.StreamOutlet:
        if (name := f"{self._name}.{person}.{content}") not in self._outlets:
            source_id = f"{self._source_id} {person} {content}"
            if columns is _EVENT_COLUMNS:
                stream = Stream(name, "Markers", 0, columns, "string", source_id)
            else:
                stream = Stream(name, "Affect", self._rate_hz or 0, columns, "float32", source_id)
            self._outlets[name] = pylsl.StreamOutlet(_info(stream, person), max_buffered=BUFFER_S)
        return self._outlets[name]


def _info(stream: Stream, person: str) -> pylsl.StreamInfo:
    info = stream_info(stream)
    acquisition = info.desc().append_child("acquisition")
    acquisition.append_child_value("manufacturer", "hsdaemon")
    acquisition.append_child_value("version", version("hsdaemon"))
    info.desc().append_child_value("person", person)
    if codes := _CODES.get(stream.columns[0].label):
        legend = ", ".join(f"{code} {meaning}" for code, meaning in enumerate(codes) if meaning)
        info.desc().child("channels").child("channel").append_child_value("codes", legend)
    return info


def _row(estimate: dict[str, Any]) -> list[float | None]:
    sds, emotions, trend = (estimate[key] or {} for key in ("sd", "emotions", "trend"))
    return [
        _STATES.index(estimate["state"]),
        *(value for axis in AXES for value in (estimate[axis], sds.get(axis))),
        *map(emotions.get, EMOTIONS),
        *map(trend.get, AXES),
    ]


def _group_row(group: dict[str, Any]) -> list[float | None]:
    return [_TONES.index(group["tone"]) or None, *(group[key] for key in _GROUP), group["people"]]
