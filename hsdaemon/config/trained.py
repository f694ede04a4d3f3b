"""``[models]``."""

from hsdaemon.config.section import Section


class Trained(Section):
    """A lab's own models."""
