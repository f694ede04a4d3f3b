"""``[person]``."""

from hsdaemon.config.section import Section


class Personal(Section):
    """What is learned about each participant."""
