"""The tables that decide what the engine computes."""

from hsdaemon.config.fusion import Fusion
from hsdaemon.config.group import Group
from hsdaemon.config.person import Personal
from hsdaemon.config.section import Section
from hsdaemon.config.trained import Trained
from hsdaemon.config.trend import Trend


class Recipe(Section):
    """It is saved with the engine, so a table that names a file holds that file's content."""

    fusion: Fusion = Fusion()
    models: Trained = Trained()
    person: Personal = Personal()
    trend: Trend = Trend()
    group: Group = Group()
