"""What ``train`` or ``evaluate`` was asked to do. The command line imports it, so it is light."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from hsdaemon.config.file import Config


class Target(StrEnum):
    """What is learned."""

    AXES = "axes"
    QUADRANTS = "quadrants"
    CLASSES = "classes"
    TREND = "trend"


class LeaveOut(StrEnum):
    """What a model must not have seen of the data that it is scored on."""

    PEOPLE = "people"
    DAYS = "days"


class Request(NamedTuple):
    """The options of a run. What was not given is None or empty."""

    out: Path
    config: Config
    wants_model: bool = False
    target: Target | None = None
    methods: tuple[str, ...] = ()
    """Each ``METHOD`` or ``CHANNEL=METHOD``."""
    classes: tuple[str, ...] = ()
    """Each ``CONDITION`` or ``CLASS=CONDITION,...``."""
    shuffle: bool = False
    seed: int = 0
    """Of the shuffle."""
    model: Path | None = None
    """A finished model, to be scored as it is."""
    window_s: float | None = None
    change: float | None = None
