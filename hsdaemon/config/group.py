"""``[group]``."""

from pydantic import Field

from hsdaemon.config.section import Section


class Group(Section):
    """How the tone of the room and its changes are found."""

    window_s: float = Field(default=20.0, ge=2, le=600, strict=True)
    """The tone is that of this last stretch."""
    least_share: float = Field(default=0.2, gt=0, le=1, strict=True)
    """Of the room that must lean either way for the tone not to be neutral."""
    change_strength: float = Field(default=0.45, ge=0, le=1, strict=True)
    """The mean probability that a new emotion needs. Lower finds more changes, and false ones."""
