"""Giving a source's media to the perceivers that they need."""

import logging
import sys
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from threading import Event

from hsdaemon.config.file import Config
from hsdaemon.config.source import Source
from hsdaemon.engine.inputs import ROOM
from hsdaemon.errors import ConfigError
from hsdaemon.models.store import Model, fetch
from hsdaemon.perceivers.catalogue import is_watched, picture_models, sound_models, sound_signals
from hsdaemon.perceivers.floor import Floor
from hsdaemon.perceivers.hearing import BREAK_S, Sharing, Wiring, is_shared, listener_types, wire
from hsdaemon.service.workers import Job, Perceiving
from hsdaemon.signals import Kind
from hsdrivers.driver import Delivery, Driver
from hsdrivers.stream import Chunk, Stream

log = logging.getLogger(__name__)

BACKLOGS_S = (3.0, 20.0)
"""Of the voice and of the words, which come in bursts."""
MICROPHONE_JITTER_S = 0.005
_FLOOR = Floor()
"""One for the process, so that sources which a reload adds share it with those that stay."""


def perceiving(source: Source, config: Config) -> Driver:
    """Give the driver to acquire from. Any models are loaded now, so that a lack shows at once."""
    if is_watched(source):
        return _watching(source, config)
    if sound_signals(source):
        return _hearing(source, config)
    return source.device


def provide(models: list[Model]) -> None:
    """See that models are there. A service downloads nothing unasked; a terminal may."""
    if sys.stderr.isatty():
        fetch(models, log.info)
    for model in models:
        model.paths()


def _watching(source: Source, config: Config) -> Driver:
    if any(signal.kind != Kind.VIDEO for signal in source.signals or ()):
        raise ConfigError(f"source {source.device.title!r}: its only signal is video")
    provide(picture_models(config))
    from hsdaemon.perceivers.video.watcher import Watcher

    watcher = Watcher(source.device.title, config, source, _FLOOR.note)

    def hire(_: Stream) -> list[Job]:
        watcher.reopen()  # A fresh one would seat whoever is in view after an unplug.
        return [Job(watcher, 0.0)]

    return Perceiving(source.device, hire)


def _hearing(source: Source, config: Config) -> Driver:
    signals = sound_signals(source)
    if len(source.signals or signals) > 1:
        raise ConfigError(
            f"source {source.device.title!r}: audio must be a source's only signal; "
            "give each further one a [[source]] of its own"
        )
    provide(sound_models(config))
    types = listener_types(config)
    for make in types:
        make(Wiring("", source.person, (0,), 16_000))
    jitter_s = MICROPHONE_JITTER_S if source.driver == "microphone" else BREAK_S
    person, sharing = source.person, None
    if is_shared(source, config.source) and any(map(is_watched, config.source)):
        sole = None if person == ROOM or source.people else person
        person, sharing = ROOM, Sharing(_FLOOR, source.people, sole)

    def hire(stream: Stream) -> list[Job]:
        wiring = wire(stream, signals[0], person)._replace(jitter_s=jitter_s, sharing=sharing)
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

    def read(self, stop: Event) -> Generator[Delivery]:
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
