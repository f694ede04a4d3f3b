"""``[models]``."""

from typing import Any

from pydantic import ValidationInfo, field_validator

from hsdaemon.config.paths import anchored
from hsdaemon.config.section import Section
from hsdaemon.errors import ConfigError
from hsdaemon.models.lab import LabModel, read_lab_model


class Trained(Section):
    """A lab's own models."""

    file: LabModel | None = None
    """The ``model.json`` that ``hsdaemon train`` wrote."""

    @property
    def classes(self) -> list[str]:
        """List the lab's own classes, if its model has any."""
        return self.file.classes if self.file else []

    @field_validator("file", mode="before")
    @classmethod
    def _load(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, str):
            return given
        try:
            return read_lab_model(anchored(given, info))
        except ConfigError as error:
            raise ValueError(str(error)) from None
