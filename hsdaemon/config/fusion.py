"""``[fusion]``."""

from typing import Literal

from pydantic import (
    Field,
)

from hsdaemon.config.section import Section


class Fusion(Section):
    """How the channels' decisions are joined."""

    method: Literal["weighted"] = "weighted"
    smoothing_s: float = Field(default=2.0, ge=0, le=600, strict=True)
    """A longer time constant is steadier and later."""
