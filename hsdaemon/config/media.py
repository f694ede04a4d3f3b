"""``[speech]`` and ``[video]``."""

from pydantic import Field

from hsdaemon.config.section import Section


class Speech(Section):
    """What is taken from sound besides the voice."""

    words: bool = Field(default=False, strict=True)
    """Transcribe, in memory only, and score the words. It costs far more than the voice."""


class Video(Section):
    """What is taken from pictures."""

    rate_hz: float | None = Field(default=None, ge=1, le=60, strict=True)
    """Readings a second of each face. By default 10, and 5 with more than four faces."""
    posture: bool = Field(default=True, strict=True)
    """Also follow bodies and hands."""
    overlay: bool = Field(default=False, strict=True)
    """Have ``analyze`` also write each video with boxes and labels."""
