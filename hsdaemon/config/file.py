"""The whole configuration, checked once when it is loaded."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationInfo, field_validator

from hsdaemon.config.media import Speech, Video
from hsdaemon.config.outputs import Outputs
from hsdaemon.config.reading import load_toml
from hsdaemon.config.recipe import Recipe
from hsdaemon.config.recording import Recording
from hsdaemon.config.sockets import Zmq
from hsdaemon.config.source import Source
from hsdaemon.config.web import Web

MAX_SOURCES = 256
SLOWEST_HZ, FASTEST_HZ = 0.1, 200.0


class Config(Recipe):
    """The whole file."""

    rate_hz: float = Field(default=10.0, ge=SLOWEST_HZ, le=FASTEST_HZ, strict=True)
    """Estimates a second, per person. It changes no event and no feature."""
    source: list[Source] = Field(default=[], max_length=MAX_SOURCES)
    speech: Speech = Speech()
    video: Video = Video()
    zmq: Zmq = Zmq()
    web: Web = Web()
    outputs: Outputs = Outputs()
    recording: Recording = Field(default={}, validate_default=True)

    @property
    def recipe(self) -> Recipe:
        """Give the engine's part."""
        return Recipe(**{table: getattr(self, table) for table in Recipe.model_fields})

    @field_validator("source")
    @classmethod
    def _tell_ticks(cls, sources: list[Source], info: ValidationInfo) -> list[Source]:
        """Give ``rate_hz`` to the drivers that save work by knowing when ticks fall."""

        def told(device: Any) -> Any:
            knows = getattr(device, "tick_hz", None) == 0
            return replace(device, tick_hz=info.data.get("rate_hz", 0)) if knows else device

        return [source.model_copy(update={"device": told(source.device)}) for source in sources]


def load_config(path: Path | None) -> Config:
    """Read and check a file; without one, give the defaults."""
    return Config() if path is None else load_toml(path, Config)
