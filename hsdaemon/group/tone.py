"""The tone of a room, after Choy et al. (2024), from how each person in it leans.

The paper sums four negative emotions against happiness alone, so doubt reads as negative. Here an
emotion counts only by what it has beyond chance, and a room that hardly leans is neutral.
"""

from collections.abc import Mapping
from typing import Any

from hsdaemon.affect import AXES, EMOTIONS

GROUP = "group"
"""Stands for the person and the channel in the group's events."""
TONES = ("positive", "negative", "mixed", "neutral")
KEYS = (
    *("t", "tone", "strength", "positive", "negative", *AXES, "people", "emotion"),
    *("divergence", "arousal_synchrony", "heart_synchrony", "basis", "faces_only"),
)
NEGATIVE = ("anger", "disgust", "fear", "sadness")
CHANCE = 1 / len(EMOTIONS)
FAINT, CLEAR = 0.15, 0.55
"""Evidence as faint as a resting face gives is no leaning, and clear evidence is a whole one."""
LEAST_MINORITY = 0.35
"""A room is mixed when its smaller side is at least this share of the larger."""

type Tone = dict[str, Any]
"""The ``KEYS`` of a ``group/`` message."""


def leaning(emotions: Mapping[str, float] | None, pleasure: float | None) -> list[float]:
    """Tell how positive and how negative someone is, each from 0 to 1. Unknown is empty."""
    if emotions:
        positive = emotions["happiness"] - CHANCE
        negative = sum([max(emotions[name] - CHANCE, 0.0) for name in NEGATIVE])
        return [_ramp(positive / (1 - CHANCE)), _ramp(negative / (1 - CHANCE))]
    return [] if pleasure is None else [_ramp(pleasure), _ramp(-pleasure)]


def name_tone(positive: float, negative: float, least_share: float) -> tuple[str, float]:
    """Give the tone and its strength, from the shares of the room that lean either way."""
    leaning_share = min(positive + negative, 1.0)
    if leaning_share < least_share:
        return "neutral", 1 - leaning_share
    if min(positive, negative) >= LEAST_MINORITY * max(positive, negative):
        return "mixed", leaning_share
    return ("positive", positive) if positive > negative else ("negative", negative)


def _ramp(evidence: float) -> float:
    return min(max((evidence - FAINT) / (CLEAR - FAINT), 0.0), 1.0)
