"""``[recording]``."""

import os
from ipaddress import IPv4Network
from pathlib import Path

from pydantic import Field, field_validator

from hsdaemon.config.paths import AnchoredPath
from hsdaemon.config.section import Section


class Recording(Section):
    """Where recordings go, and what starts them."""

    directory: AnchoredPath = Field(default=Path("recordings"), validate_default=True)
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
    def _follow_links(cls, directory: Path) -> Path:
        """A service's folder is a link from beside its configuration."""
        return Path(os.path.realpath(directory))
