"""The messages of Polar's measurement service, PMD. All is little-endian."""

import struct
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from hsdrivers.framer import whole_numbers
from hsdrivers.stamper import Counts

SERVICE, CONTROL, DATA = (f"fb005c8{n}-02e7-f387-1cad-8acd2d8df0c8" for n in range(3))
TYPES = {"ecg": 0, "ppg": 1, "acc": 2, "rr": 3}
ASK, START, STOP = 1, 2, 3
OK, ALREADY = 0, 6
COMPRESSED = 0x80


class Setting(IntEnum):
    """What can be set for a measurement."""

    RATE = 0
    RESOLUTION = 1
    RANGE = 2
    MILLI_RANGE = 3
    CHANNELS = 4
    FACTOR = 5


_FORMATS = dict(zip(Setting, "HHHIBf", strict=True))
_LAYOUTS = {
    (TYPES["ecg"], 0): (1, 3),
    (TYPES["ppg"], 0): (4, 3),
    (TYPES["ppg"], COMPRESSED): (4, 3),
    (TYPES["acc"], 0): (3, 1),
    (TYPES["acc"], 1): (3, 2),
    (TYPES["acc"], 2): (3, 3),
    (TYPES["acc"], COMPRESSED): (3, 2),
    (TYPES["acc"], COMPRESSED | 1): (3, 2),
}
"""Channels, and bytes for each, by measurement and frame type."""


class Reply(NamedTuple):
    """The control point's answer to a command, or one part of it."""

    operation: int
    type: int
    status: int
    has_more: bool
    parameters: bytes

    @classmethod
    def decode(cls, data: bytes) -> Reply | None:
        """Read an indication, if it is a reply."""
        if len(data) < 4 or data[0] != 0xF0:
            return None
        return cls(data[1], data[2], data[3], any(data[4:5]), data[5:])


class Frame(NamedTuple):
    """One notification of data."""

    type: int
    time_ns: int
    """Of the last sample."""
    frame_type: int
    samples: Counts
    """Shape (samples, channels). For intervals: bpm, milliseconds, their error, and flags."""

    @classmethod
    def decode(cls, data: bytes) -> Frame | None:
        """Read a notification, unless it is of an unknown type or cut short."""
        if len(data) <= 10:
            return None
        first, time_ns, frame_type = struct.unpack_from("<BQB", data)
        layout, payload = (first & 0x3F, frame_type), data[10:]
        samples: Counts | None = None
        if layout == (TYPES["rr"], 0) and not len(payload) % 6:
            samples = np.array(list(struct.iter_unpack("<BHHB", payload)))
        elif layout in _LAYOUTS:
            samples = (expand if frame_type & COMPRESSED else _plain)(payload, *_LAYOUTS[layout])
        return None if samples is None else cls(layout[0], time_ns, frame_type, samples)


def offered_kinds(features: bytes) -> list[str]:
    """List the kinds of signal in the control point's value."""
    return [kind for kind, bit in TYPES.items() if len(features) > 1 and features[1] >> bit & 1]


def decode_settings(data: bytes) -> dict[Setting, tuple[float, ...]]:
    """Read the values of each setting, as far as they make sense."""
    settings, at = {}, 0
    while at + 2 <= len(data) and data[at] in _FORMATS:
        setting = Setting(data[at])
        values = struct.Struct(f"<{data[at + 1]}{_FORMATS[setting]}")
        if at + 2 + values.size > len(data):
            break
        if values.size:
            settings[setting] = values.unpack_from(data, at + 2)
        at += 2 + values.size
    return settings


def encode_settings(chosen: dict[Setting, float]) -> bytes:
    """Write one value for each setting."""
    return b"".join(struct.pack(f"<BB{_FORMATS[s]}", s, 1, value) for s, value in chosen.items())


def expand(payload: bytes, channels: int, size: int) -> Counts | None:
    """Undo delta compression: one whole sample, then blocks of steps of some width in bits."""
    at = channels * size
    if len(payload) < at or (reference := _plain(payload[:at], channels, size)) is None:
        return None
    steps = [reference]
    while at < len(payload):
        width, count = payload[at : at + 2].ljust(2, b"\xff")
        length = width * count * channels
        block = payload[at + 2 : (at := at + 2 + (length + 7) // 8)]
        if width > 32 or at > len(payload):
            return None
        bits = np.unpackbits(np.frombuffer(block, np.uint8), count=length, bitorder="little")
        weights = 1 << np.arange(width)
        weights[-1:] *= -1
        steps.append(bits.reshape(count, channels, width) @ weights)
    return np.concatenate(steps).cumsum(axis=0)


def _plain(payload: bytes, channels: int, size: int) -> Counts | None:
    if len(payload) % (channels * size):
        return None
    octets = np.frombuffer(payload, np.uint8).reshape(-1, channels * size)
    return whole_numbers(octets, size, order="<", signed=True)
