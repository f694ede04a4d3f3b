"""``[group]``."""

from hsdaemon.config.section import Section


class Group(Section):
    """How the tone of the room and its changes are found."""
