"""What a person's channels have learned of them, taken out and put back."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from hsdaemon.channels.base import Channel
from hsdaemon.channels.baseline import Baseline, learned_parts
from hsdaemon.signals import RAW, Kind


def baselines_of(channel: Channel) -> list[Baseline]:
    """List the levels that a calibration sets."""
    return [part for _, part in learned_parts(channel) if isinstance(part, Baseline)]


def remember_channel(channel: Channel) -> dict[str, Any] | None:
    """Give a ``ChannelMemory`` as plain data, if the channel learns anything that lasts."""
    signal = channel.signal
    if (signal.kind, signal.unit) == (Kind.EDA, RAW):
        return None  # It is scaled by its first sample, so its levels fit no later stream.
    known = ((path, part.remember()) for path, part in learned_parts(channel))
    parts = {path: numbers for path, numbers in known if math.isfinite(sum(numbers))}
    return {"kind": signal.kind, "unit": signal.unit, "parts": parts} if parts else None


def recall_channel(channel: Channel, known: Mapping[str, Any] | None) -> None:
    """Take up what ``remember_channel`` gave, as far as it fits this signal."""
    if known and (known["kind"], known["unit"]) == (channel.signal.kind, channel.signal.unit):
        for path, part in learned_parts(channel):
            with suppress(KeyError, ValueError):  # A part that is new begins afresh.
                part.recall(known["parts"][path])


def forget_channel(channel: Channel) -> None:
    """Forget the person, but go on with the signal."""
    for _, part in learned_parts(channel):
        part.forget()
