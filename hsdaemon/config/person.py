"""``[person]``."""

from pathlib import Path

from pydantic import Field, ValidationInfo, field_validator

from hsdaemon.config.recording import anchor_folder
from hsdaemon.config.section import Section


class Personal(Section):
    """What is learned about each participant. By default every visit meets the same instrument."""

    learn: bool = Field(default=False, strict=True)
    """Correct the estimates from self-reports."""
    profiles: Path | None = None
    """Keep a profile of each named participant in this folder."""
    prior_weight: float = Field(default=0.25, ge=0, le=1, strict=True)
    """How far a profile's past states may pull an estimate."""
    afresh_after_s: float = Field(default=180.0, ge=10, le=86_400, strict=True)
    """An unnamed seat without a signal for this long is taken to have changed hands."""

    @field_validator("profiles")
    @classmethod
    def _anchor(cls, folder: Path | None, info: ValidationInfo) -> Path | None:
        return folder and anchor_folder(folder, info)
