"""``[person]``."""

from pydantic import Field

from hsdaemon.config.paths import AnchoredPath
from hsdaemon.config.section import Section


class Personal(Section):
    """What is learned about each participant. By default every visit meets the same instrument."""

    learn: bool = Field(default=False, strict=True)
    """Correct the estimates from self-reports."""
    profiles: AnchoredPath | None = None
    """Keep a profile of each named participant in this folder."""
    prior_weight: float = Field(default=0.25, ge=0, le=1, strict=True)
    """How far a profile's past states may pull an estimate."""
    afresh_after_s: float = Field(default=180.0, ge=30, le=86_400, strict=True)
    """An unnamed seat without a signal for this long is taken to have changed hands."""
