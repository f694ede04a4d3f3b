"""The source that says what the columns of a file hold."""

from collections.abc import Generator
from dataclasses import dataclass
from fnmatch import fnmatch
from threading import Event

from hsdrivers.driver import Delivery, Driver
from hsdrivers.errors import DriverError
from hsdrivers.stream import Stream


@dataclass(frozen=True)
class FileSource(Driver):
    """Any file given to ``analyze``, ``export`` or ``--replay`` that is not XDF."""

    name: str = "*"
    """Which files, with ``*`` and ``?`` as in a shell. The extension may be left out."""

    @property
    def title(self) -> str:
        """Name the files."""
        return f"files named {self.name}"

    def delivers(self, stream: Stream) -> bool:
        """Tell whether the file that ``stream`` stands for is meant."""
        return fnmatch(stream.name, self.name)

    def read(self, stop: Event) -> Generator[Delivery]:
        """Refuse: a file is no device."""
        raise DriverError('driver = "file" gives nothing live; use run --replay FILE')
