"""``[recording]``."""

import os
from ipaddress import IPv4Network
from pathlib import Path

from pydantic import (
    Field,
    ValidationInfo,
    field_validator,
)

from hsdaemon.config.section import Section


class Recording(Section):
    """Where recordings go, and what starts them."""

    directory: Path = Field(default=Path("recordings"), validate_default=True)
    autostart: bool = Field(default=False, strict=True)
    """Record from the start, and from each new participant on."""
    raw_media: bool = Field(default=False, strict=True)
    """Also store sound and pictures, in files beside the recording."""
    remote_port: int | None = Field(default=None, ge=1, le=65535, strict=True)
    """Take LabRecorder's remote-control commands here. Its own port is 22345."""
    remote_hosts: list[IPv4Network] = Field(default=[])
    """Other machines that may use that port. It has no password."""

    @field_validator("directory")
    @classmethod
    def _anchor(cls, directory: Path, info: ValidationInfo) -> Path:
        if not str(directory).isprintable():
            raise ValueError(f"{str(directory)!r} is no folder; put backslashes in single quotes")
        return Path(info.context or "", os.path.expanduser(directory)).absolute()  # noqa: PTH111
