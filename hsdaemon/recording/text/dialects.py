"""What a table's columns mean: in a plain file, and in each maker's export."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from hsdaemon.dsp.kernel import Floats
from hsdaemon.engine.recognise import kind_named
from hsdaemon.errors import RecordingError
from hsdaemon.recording.text.cells import Block, Table
from hsdaemon.recording.text.clocks import Clock, chained, counted, stamped, time_places
from hsdaemon.recording.text.layout import GROUPED
from hsdaemon.recording.tracks import library_errors, name_streams
from hsdaemon.signals import RAW, Kind
from hsdrivers.bitalino import SENSORS
from hsdrivers.stream import MAX_RATE_HZ, Column

_STATED_RATE = re.compile(
    r"(?:sampl\w*[ _]*(?:rate|freq\w*)|\bfs\b|\bsrate\b)\D{0,12}?(?<![a-z])"
    r"(\d+(?:[.,]\d+)?)( *k(?:hz|s|\b))?",
    re.IGNORECASE,
)
_CYTON_RAIL_UV = 187_000
_SHIMMER_STAMP = re.compile("(.*?)_(?:System_|Formatted)?Timestamp.*_(?:UN)?CAL", re.IGNORECASE)
_SHIMMER_TWINS = (("_UNCAL", "_CAL"), ("Resistance", "Conductance"), ("_WR_", "_LN_"))
"""A column is left out where one with the second word in place of the first is there."""


@dataclass
class Meaning:
    """How to turn a table into streams."""

    name: str
    clock: Clock
    columns: dict[int, Column]
    """By place; those that are worth reading."""
    converters: dict[int, Callable[[Block], Floats]] = field(default_factory=dict)
    """For columns that are not to be taken as written."""

    def read(self, block: Block, place: int) -> Floats:
        """Give a column's values, NaN where there is none."""
        convert = self.converters.get(place)
        return convert(block) if convert else block.numbers(place)


def find_meaning(table: Table, rate_hz: float | None) -> Meaning:
    """Recognise a maker's export, or else read the header. ``rate_hz`` is the configured one."""
    preamble = "".join(table.layout.preamble)
    rate_hz = rate_hz or _stated_rate_hz(preamble, table.layout.has_decimal_comma)
    if rate_hz and rate_hz > MAX_RATE_HZ:
        raise RecordingError(f"its rate of {rate_hz:g} Hz is past the limit of {MAX_RATE_HZ} Hz")
    labels = [column.label for column in table.layout.columns]
    if "OpenSignals Text File" in preamble:
        with library_errors("an OpenSignals text file"):
            return _opensignals(table)
    if "%OpenBCI" in preamble and rate_hz:
        return _openbci(table, rate_hz)
    meaning = _plain(table, rate_hz)
    if "phone timestamp" in map(str.lower, labels):
        _mend_polar(meaning)
    elif stamp := next(filter(None, map(_SHIMMER_STAMP.fullmatch, labels)), None):
        _mend_shimmer(meaning, labels, device=stamp[1])
    return meaning


def _stated_rate_hz(preamble: str, has_decimal_comma: bool) -> float | None:
    if not (stated := _STATED_RATE.search(preamble)):
        return None
    number, is_kilo = stated[1], stated[2] or "khz" in stated[0].lower()
    if GROUPED.fullmatch(number) and not is_kilo:
        number = number.replace("." if has_decimal_comma else ",", "")
    return float(number.replace(",", ".")) * (1000 if is_kilo else 1)


def _plain(table: Table, rate_hz: float | None) -> Meaning:
    times = time_places(table)
    columns = {p: column for p, column in enumerate(table.layout.columns) if p not in times}
    name = name_streams(table.path, columns.values())
    filled = [place for place in columns if not table.head.is_empty(place)]
    kinds = {p: kind_named(columns[p].label) for p in filled}
    if len(filled) == 1:
        kinds = {place: kind or kind_named(name) for place, kind in kinds.items()}
    beats = [place for place, kind in kinds.items() if kind == Kind.RR]
    if times:
        clock = stamped(table, times, rate_hz, is_beats=bool(beats))
    elif rate_hz:
        clock = counted(table, rate_hz)
    elif beats:
        clock = chained(table, beats[0])
    else:
        likeliest = next((place for place, kind in kinds.items() if kind), min(filled, default=0))
        raise RecordingError(
            "no column is headed time, and no rate is stated. Add either, or name the rate in a "
            '[[source]] with driver = "file", such as: '
            f'signals = [{{ kind = "ecg", column = {likeliest}, rate_hz = 250 }}]'
        )
    return Meaning(name, clock, columns)


def _opensignals(table: Table) -> Meaning:
    """Read the header, by which each device has a counter, digital lines and then sensors."""
    line = next(line for line in table.layout.preamble if "{" in line)
    header = json.loads(line[line.index("{") : line.rindex("}") + 1])
    devices = sorted(header.values(), key=lambda device: device.get("position", 0))
    wrap = 16 if "bitalino" in devices[0]["device"] else 65536
    meaning = Meaning("OpenSignals", counted(table, devices[0]["sampling rate"], 0, wrap), {})
    end = 0
    for device in devices:
        end, count = end + len(device["column"]), len(device["sensor"])
        sensors = zip(device["label"], device["sensor"], device["resolution"][-count:], strict=True)
        for place, (label, sensor, bits) in enumerate(sensors, end - count):
            unit, span, zero = SENSORS.get(kind_named(sensor) or "", (RAW, 0.0, 0.0))
            if device.get("convertedValues"):
                unit = unit if span else ""
            elif span and device["device"] == "bitalino_rev":
                meaning.converters[place] = partial(_scale, place, 2**bits, zero, span)
            else:
                unit = RAW
            meaning.columns[place] = Column(label, unit, sensor)
    return meaning


def _scale(place: int, levels: int, zero: float, span: float, block: Block) -> Floats:
    return (block.numbers(place) / levels - zero) * span


def _openbci(table: Table, rate_hz: float) -> Meaning:
    """Take the time from the counter, since the stamps tell only when packets came."""
    labels = [column.label for column in table.layout.columns]
    if not any(labels):
        clock = next(filter(table.head.holds_clock, range(len(labels))), len(labels))
        count = max(count for count in (0, 4, 8, 16) if count < max(clock - 3, 1))
        labels = ["Sample Index", *(f"EXG Channel {n}" for n in range(count))]
        labels += [f"Accel Channel {n}" for n in range(3)]
    counts = table.head.numbers(0)
    wrap = (
        256 if np.nanmax(counts) > 200 or not np.any(np.diff(counts) < 0) else np.nanmax(counts) + 1
    )
    meaning = Meaning("OpenBCI", counted(table, rate_hz, 0, int(wrap)), {})
    inputs = [place for place, label in enumerate(labels) if label.startswith("EXG")]
    unused = [p for p in inputs if np.mean(abs(table.head.numbers(p)) > _CYTON_RAIL_UV) > 0.99]
    if unused == inputs:
        unused = []
    elif unused:
        table.notes.append(f"columns {unused} begin at the rail, so they are not taken as EEG")
    axes = [place for place, label in enumerate(labels) if label.startswith("Accel")]
    for place, label in enumerate(labels):
        if place in inputs:
            meaning.columns[place] = Column(label, "uV", "" if place in unused else "EEG")
        elif place in axes:
            meaning.columns[place] = Column(label, "g")
            meaning.converters[place] = partial(_unless_all_zero, place, axes)
        elif label.startswith(("Analog", "Digital", "Marker")):
            meaning.columns[place] = Column(label)
    return meaning


def _unless_all_zero(place: int, axes: list[int], block: Block) -> Floats:
    """Blank the zeros that the accelerometer, being slower, leaves between its samples."""
    is_sample = np.any([block.numbers(axis) != 0 for axis in axes], axis=0)
    return np.where(is_sample, block.numbers(place), math.nan)


def _mend_polar(meaning: Meaning) -> None:
    places = {column.label.lower(): place for place, column in meaning.columns.items()}
    for label, place in places.items():
        column = meaning.columns[place]
        if label.startswith("channel") and "ambient" in places:
            meaning.columns[place] = replace(column, type="PPG")
        elif column.unit == "mg":
            meaning.columns[place] = replace(column, type="ACC")
        elif label == "pp-interval" and "blocker" in places:
            meaning.converters[place] = partial(_unless_flagged, place, places["blocker"])
    meaning.name = "Polar"


def _unless_flagged(place: int, flag: int, block: Block) -> Floats:
    return np.where(block.numbers(flag) == 0, block.numbers(place), math.nan)


def _mend_shimmer(meaning: Meaning, labels: list[str], *, device: str) -> None:
    """Take the device's name off the labels, and keep one of each pair that says the same."""
    meaning.name = "Shimmer"
    for place, column in list(meaning.columns.items()):
        twins = (column.label.replace(a, b) for a, b in _SHIMMER_TWINS if a in column.label)
        if any(twin in labels for twin in twins) or re.search("_BMP[12]80", column.label):
            del meaning.columns[place]
        else:
            unit = RAW if column.label.endswith("UNCAL") else column.unit
            meaning.columns[place] = Column(column.label.removeprefix(f"{device}_"), unit)
