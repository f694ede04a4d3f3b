"""Turning a stream and its source's settings into a route, with stable channel names."""

import json
from collections import Counter
from collections.abc import Container, Sequence
from itertools import count

from hsdaemon.channels.perceived import PerceivedChannel, person_of
from hsdaemon.channels.registry import CHANNELS
from hsdaemon.config.source import SignalConfig, Source
from hsdaemon.engine.inputs import Route
from hsdaemon.engine.recognise import recognise, site_of
from hsdaemon.errors import SignalError
from hsdaemon.signals import GROUPED_KINDS, MEDIA_KINDS, RAW, Kind, Signal, spell_unit
from hsdrivers.stream import Stream

DEFAULT_PERSON = "p1"
MOST_CHANNELS = 256
_SCALE_MATTERS = (Kind.EDA, Kind.RR, Kind.TEMP)


class Router:
    """Declared signals are named in the configuration's order, others as they first appear."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources: list[Source] = []
        self.names: dict[str, dict[object, str]] = {}
        """By person, then by what the name was given to."""
        self.declared_for: dict[int, str] = {}
        self.add(sources)

    def add(self, sources: Sequence[Source]) -> None:
        """Take further sources, which are numbered on from the last."""
        declared = [
            (source.person, (number, place), signal)
            for number, source in enumerate(sources, len(self.sources))
            for place, signal in enumerate(source.signals or ())
            if signal.kind not in MEDIA_KINDS
        ]
        self.sources += sources
        for person, owner, signal in sorted(declared, key=lambda entry: entry[2].name is None):
            self._name(person, owner, signal.name or signal.kind)

    def release(self, gone: Container[int | str]) -> None:
        """Free the channel names of some sources, by number, and streams, by key."""
        for names in self.names.values():
            for owner in [o for o in names if isinstance(o, tuple) and o[0] in gone]:
                del names[owner]

    def route(
        self, key: str, stream: Stream, number: int | None, *, person: str | None = None
    ) -> tuple[Route, list[str]]:
        """Route the stream that chunks call ``key``: source ``number``'s, or else ``person``'s.

        Returns the route, with all signals that can be used, and what stands in the way of others.
        """
        source = None if number is None else self.sources[number]
        person = source.person if source else person or DEFAULT_PERSON
        if perceived_of := person_of(stream):
            return self._route_perceived(key, stream, perceived_of)
        declared = source.signals if source else None
        if declared == [] or (stream.holds_media and not declared):
            is_unheard = source and source.driver == "lsl" and declared is None
            return Route(key, person, ()), [_undeclared(stream)] if is_unheard else []
        if number is not None and declared and self.declared_for.setdefault(number, key) != key:
            line = f"type = {json.dumps(stream.type)}"
            problem = f"signals can be listed for one stream only; choose it, such as with {line}"
            return Route(key, person, ()), [f"stream {stream.name!r}: {problem}"]
        wanted = declared or recognise(stream)
        if len(wanted) > MOST_CHANNELS:
            problem = f"it has {len(wanted)} signals; choose up to {MOST_CHANNELS} with `signals`"
            return Route(key, person, ()), [f"stream {stream.name!r}: {problem}"]
        signals, problems = [], [] if wanted else [_unrecognised(stream)]
        seen = Counter[str]()
        for place, config in enumerate(wanted):
            if config.kind in MEDIA_KINDS:
                continue
            seen[config.kind] += 1
            owner = (number, place) if declared else (key, config.kind, seen[config.kind])
            try:
                signals.append(_resolve(config, stream, self._name(person, owner, config.kind)))
            except SignalError as error:
                problems.append(str(error))
        return Route(key, person, tuple(signals)), [
            f"stream {stream.name!r}: {p}" for p in problems
        ]

    def _route_perceived(self, key: str, stream: Stream, person: str) -> tuple[Route, list[str]]:
        kind, labels = stream.type.lower(), tuple(column.label for column in stream.columns)
        channel = CHANNELS.get(kind, PerceivedChannel)
        if not issubclass(channel, PerceivedChannel) or labels != channel.columns:
            problem = f"stream {stream.name!r}: its {kind} features are another version's"
            return Route(key, person, ()), [problem]
        name = self._name(person, (key, kind), kind)
        signal = Signal(name, kind, tuple(range(len(labels))), labels=labels)
        return Route(key, person, (signal,)), []

    def _name(self, person: str, owner: object, base: str) -> str:
        names = self.names.setdefault(person, {"features of several channels": "cross"})
        candidates = (f"{base}_{number}" if number > 1 else str(base) for number in count(1))
        if owner not in names:
            names[owner] = next(name for name in candidates if name not in names.values())
        return names[owner]


def _resolve(config: SignalConfig, stream: Stream, name: str) -> Signal:
    kind = config.kind
    if stream.format == "string" and kind != Kind.MARKERS:
        raise SignalError(f"it holds text, so it cannot be {kind}")
    places = find_columns(config, stream)
    labels = tuple(stream.columns[place].label for place in places)
    named = labels if all(labels) else places
    column = json.dumps(named[0] if len(named) == 1 else named)
    try:
        unit = spell_unit(kind, config.unit or stream.columns[places[0]].unit)
    except SignalError as error:
        if kind in _SCALE_MATTERS:
            line = f'signals = [{{ kind = "{kind}", column = {column}, unit = "..." }}]'
            raise SignalError(f"{error}. Name one in its [[source]]: {line}") from None
        unit = RAW
    rate_hz = config.rate_hz or stream.rate_hz
    if 0 < rate_hz < (least_hz := CHANNELS[kind].least_rate_hz):
        line = f'signals = [{{ kind = "{kind}", column = {column}, rate_hz = ... }}]'
        raise SignalError(f"{kind} needs {least_hz:g} Hz, not {rate_hz:g}. If it is faster: {line}")
    site = (config.site or site_of(labels[0]) or site_of(stream.name)) if kind == Kind.EMG else None
    return Signal(name, kind.value, places, rate_hz, unit, labels, site and site.value)


def find_columns(config: SignalConfig, stream: Stream) -> tuple[int, ...]:
    """Give the places of a signal's columns, or say what the stream has."""
    labels = [column.label for column in stream.columns]
    given = range(len(labels)) if config.column is None else config.column
    columns = [given] if isinstance(given, int | str) else list(given)
    if len(columns) > 1 and config.kind not in (*GROUPED_KINDS, *MEDIA_KINDS, Kind.MARKERS):
        line = f'signals = [{{ kind = "{config.kind}", column = 0 }}]'
        raise SignalError(
            f"{config.kind} takes one column of {_columns(stream)}. Say which: {line}"
        )
    for column in columns:
        if not (labels.count(column) == 1 if isinstance(column, str) else column < len(labels)):
            raise SignalError(f"there is no single column {column!r} among {_columns(stream)}")
    return tuple(labels.index(column) if isinstance(column, str) else column for column in columns)


def _undeclared(stream: Stream) -> str:
    line = f'signals = [{{ kind = "{stream.type.lower()}" }}]'
    return f"stream {stream.name!r} is analysed only if its [[source]] has {line}"


def _unrecognised(stream: Stream) -> str:
    return (
        f"no signal is recognised in {_columns(stream)}. If it holds one, say so in a [[source]] "
        f"with stream = {json.dumps(stream.name)}, such as: "
        'signals = [{ kind = "ecg", column = 0 }]'
    )


def _columns(stream: Stream) -> str:
    labels = [column.label for column in stream.columns]
    listed = f" ({', '.join(map(repr, labels[:16]))})" if any(labels) else ""
    return (
        f"its columns 0 to {len(labels) - 1}{listed}"
        if len(labels) > 1
        else f"its column 0{listed}"
    )
