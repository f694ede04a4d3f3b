"""The interface that every driver implements, and how drivers are found."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping
from importlib.metadata import entry_points
from threading import Event
from typing import ClassVar, Self

from hsdrivers.errors import DriverError
from hsdrivers.stream import Chunk, Condition, Stream, Vitals

Delivery = Stream | Chunk | Condition | Vitals


class Driver(ABC):
    """A device. Subclass as a frozen dataclass whose fields are its settings."""

    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}

    @property
    @abstractmethod
    def title(self) -> str:
        """Name the device for its operator."""

    @abstractmethod
    def read(self, stop: Event) -> Generator[Delivery]:
        """Open the device and deliver until ``stop`` is set, checking it twice a second.

        A stream comes before its chunks, and again whenever it is reopened. After an
        exception the caller waits a little and calls again.
        """

    def wired(self, kinds: Mapping[int | str, str]) -> Self:
        """Take the kinds of signal declared for columns, for a device that cannot tell.

        Raises:
            ValueError: The device has no such column, or cannot carry such a signal.
        """
        return self

    def delivers(self, stream: Stream) -> bool:
        """Tell whether a recorded stream is one of this device's."""
        return stream.name == self.title


def find_driver(name: str) -> type[Driver]:
    """Import the driver registered as ``name`` in the ``hsdaemon.drivers`` entry points."""
    registered = entry_points(group="hsdaemon.drivers")
    if name not in registered.names:
        known = ", ".join(sorted(registered.names))
        raise DriverError(f"there is no driver {name!r}; the drivers are {known}")
    driver: type[Driver] = registered[name].load()
    return driver
