"""Giving a source's media to the perceivers that they need."""

import logging
import sys
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from threading import Event

from hsdaemon.config import Config, Source
from hsdaemon.errors import ConfigError
from hsdaemon.models.store import fetch
from hsdaemon.perceivers.catalogue import sound_models, sound_signals
from hsdaemon.perceivers.hearing import BREAK_S, Wiring, listener_types, wire
from hsdaemon.service.workers import Job, Perceiving
from hsdrivers.driver import Delivery, Driver
from hsdrivers.stream import Chunk, Stream

log = logging.getLogger(__name__)

BACKLOGS_S = (3.0, 20.0)
"""Of the voice and of the words, which come in bursts."""
MICROPHONE_JITTER_S = 0.005


def perceiving(source: Source, config: Config) -> Driver:
    """Give the driver to acquire from. Any models are loaded now, so that a lack shows at once."""
    if sound_signals(source):
        return _hearing(source, config)
    return source.device


def _hearing(source: Source, config: Config) -> Driver:
    signals = sound_signals(source)
    if len(source.signals or signals) > 1:
        raise ConfigError(
            f"source {source.device.title!r}: audio must be a source's only signal; "
            "give each further one a [[source]] of its own"
        )
    if sys.stderr.isatty():  # A service downloads nothing unasked.
        fetch(sound_models(config), log.info)
    types = listener_types(config)
    for make in types:
        make(Wiring("", source.person, (0,), 16_000))
    jitter_s = MICROPHONE_JITTER_S if source.driver == "microphone" else BREAK_S

    def hire(stream: Stream) -> list[Job]:
        wiring = wire(stream, signals[0], source.person)._replace(jitter_s=jitter_s)
        return [
            Job(make(wiring), limit_s) for make, limit_s in zip(types, BACKLOGS_S, strict=False)
        ]

    return Perceiving(_AsSound(source.device), hire)


@dataclass(frozen=True)
class _AsSound(Driver):
    """Calls a device's streams audio whatever their sender does, so that they stay private."""

    device: Driver

    @property
    def title(self) -> str:
        return self.device.title

    def read(self, stop: Event) -> Generator[Delivery, None, None]:
        keys = {}
        with closing(self.device.read(stop)) as deliveries:
            for delivery in deliveries:
                if isinstance(delivery, Stream):
                    sound = replace(delivery, type="Audio")
                    keys[delivery.key] = sound.key
                    yield sound
                elif isinstance(delivery, Chunk):
                    yield delivery._replace(stream=keys[delivery.stream])
                else:
                    yield delivery
