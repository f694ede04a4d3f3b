"""Which perceivers hear a stream of sound. Light to import, so it serves the base install too."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from hsdaemon.config.file import Config
from hsdaemon.config.source import SignalConfig, Source
from hsdaemon.engine.inputs import ROOM
from hsdaemon.engine.router import find_columns
from hsdaemon.errors import SignalError
from hsdaemon.perceivers.base import Perceiver
from hsdaemon.perceivers.catalogue import sound_models, sound_signals
from hsdaemon.perceivers.floor import Floor
from hsdrivers.stream import Stream

LEAST_RATE_HZ = 8000
BREAK_S = 0.25
"""No utterance spans a longer hole."""


class Sharing(NamedTuple):
    """Among whom a microphone is shared."""

    floor: Floor
    people: Sequence[str] | None = None
    """By default, everyone who is seen."""
    sole: str | None = None
    """Who gets all speech for as long as fewer than two faces have been seen."""


class Wiring(NamedTuple):
    """Where one person's sound is."""

    name: str
    """For the streams of features."""
    person: str
    columns: tuple[int, ...]
    """They are mixed."""
    rate_hz: float
    jitter_s: float = BREAK_S
    """Stamps that step by more than this have lost samples."""
    sharing: Sharing | None = None
    """With it, ``person`` gets only the speech that goes to no face."""


class SoundPerceiver(Perceiver, Protocol):
    """It has one stream of features from the start, and one more for each who shares its sound."""

    stream: Stream


def wire(stream: Stream, signal: SignalConfig, person: str) -> Wiring:
    """Find a declared signal in a stream of sound."""
    rate_hz = signal.rate_hz or stream.rate_hz
    if rate_hz < LEAST_RATE_HZ or stream.format == "string":
        raise SignalError(f"audio needs numbers at {LEAST_RATE_HZ} Hz or more, not {rate_hz:g} Hz")
    return Wiring(stream.name, person, find_columns(signal, stream), rate_hz)


def is_shared(source: Source, others: Sequence[Source]) -> bool:
    """Tell whether a source's sound may be anyone's: it says so, or is the only one and unowned."""
    is_only = sum(bool(sound_signals(other)) for other in others) == 1
    is_unowned = is_only and "person" not in source.model_fields_set
    return is_unowned or source.person == ROOM or bool(source.people)


def listener_types(config: Config) -> list[Callable[[Wiring], SoundPerceiver]]:
    """Give the voice's perceiver, and the words' if they are on, or say what they lack."""
    for model in sound_models(config):
        model.paths()
    from hsdaemon.perceivers.voice import VoicePerceiver

    if not config.speech.words:
        return [VoicePerceiver]
    from hsdaemon.perceivers.words import WordsPerceiver

    return [VoicePerceiver, WordsPerceiver]
