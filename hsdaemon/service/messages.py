"""The engine's results as the maps that clients receive."""

import math
from collections.abc import Mapping
from typing import Any

from hsdaemon.affect import AXES, Axes, Estimate, Event, likeliest
from hsdaemon.channels.base import Features

_NO_AXES = dict.fromkeys(AXES)


def estimate_message(estimate: Estimate, unix: float) -> dict[str, Any]:
    """Build an ``emotion/`` message."""
    channels = {}
    for channel, _, quality, age_s, decision in estimate.votes:
        weight = estimate.weights.get(channel, 0.0)
        channels[channel] = _add_axes(
            {"quality": quality, "age": age_s, "weight": weight}, decision.axes
        )
    message = {
        "person": estimate.person,
        "participant": estimate.participant,
        "t": estimate.t,
        "unix": unix,
        "newest": estimate.newest,
        "state": estimate.state.value,
        "emotion": likeliest(estimate.emotions),
        "emotions": estimate.emotions,
        "channels": channels,
        "trend": estimate.trend,
        "why": estimate.why,
        **estimate.extras,
    }
    return _add_axes(message, estimate.axes)


def event_message(person: str, event: Event) -> dict[str, Any]:
    """Build an ``event/`` message."""
    return {"person": person, **event._asdict()}


def features_message(t: float, person: str, features: Mapping[str, Features]) -> dict[str, Any]:
    """Build a ``features/`` message."""
    named = {
        f"{channel}.{name}": None if math.isnan(value) else value
        for channel, values in features.items()
        for name, value in values.items()
    }
    return {"t": t, "person": person, "features": named}


def _add_axes(message: dict[str, Any], axes: Axes) -> dict[str, Any]:
    message |= _NO_AXES
    message["sd"] = sds = {}
    for axis, (mean, sd) in axes.items():
        message[axis], sds[axis] = mean, sd
    return message
