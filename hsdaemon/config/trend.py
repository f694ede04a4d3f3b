"""``[trend]``."""

from hsdaemon.config.section import Section


class Trend(Section):
    """How trends and explanations are found."""
