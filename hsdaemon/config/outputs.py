"""``[outputs]``."""

from hsdaemon.config.section import Section


class Outputs(Section):
    """Where else estimates go. Each is off unless it is named."""
