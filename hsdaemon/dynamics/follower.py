"""Which way one person is moving, and the cues behind it."""

from collections.abc import Mapping

from hsdaemon.affect import Fused
from hsdaemon.channels.base import Channel
from hsdaemon.config.trend import Trend
from hsdaemon.dsp.state import Stateful


class Follower(Stateful):
    """Compares each window with the one before."""

    def __init__(self, settings: Trend) -> None:
        pass

    def meet(self, channels: Mapping[str, Channel]) -> None:
        """Take note of the person's channels, whenever they change."""

    def follow(self, t: float, fused: Fused) -> tuple[Mapping[str, float] | None, str | None]:
        """Give the estimate's ``trend`` and ``why``."""
        return None, None
