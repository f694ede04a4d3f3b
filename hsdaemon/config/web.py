"""``[web]``."""

from hsdaemon.config.section import Section


class Web(Section):
    """The dashboard."""
