"""The streams that the live daemon has met, and which of them are still there."""

from collections.abc import Iterable
from itertools import count

from hsdaemon.recording.journal import Opened
from hsdrivers.stream import Stream


class Streams:
    """A stream's key outlasts it, so the key holds no name: that may be a participant's.

    Attributes:
        opened: Each as it was last opened, by the key that the engine knows it by.
        keys: By the source's number and the stream's own key.
        gone: The keys of those whose source has lost its device.
    """

    def __init__(self) -> None:
        self.opened: dict[str, Opened] = {}
        self.keys: dict[tuple[int, str], str] = {}
        self.gone: set[str] = set()
        self._serials = count()

    def present(self) -> list[Opened]:
        """List those that a recording should describe."""
        return [opened for key, opened in self.opened.items() if key not in self.gone]

    def key_for(self, number: int, stream: Stream) -> str:
        """Give a stream the key that it had before, or else a new one."""
        return self.keys.setdefault((number, stream.key), f"{number}/{next(self._serials)}")

    def of_source(self, number: int) -> set[str]:
        """Give the keys of a source's streams."""
        return {key for (source, _), key in self.keys.items() if source == number}

    def forget(self, keys: Iterable[str]) -> None:
        """Drop streams that will not come back."""
        for key in keys:
            del self.opened[key]
            self.gone.discard(key)
        self.keys = {own: key for own, key in self.keys.items() if key in self.opened}

    def lose(self, number: int) -> None:
        """Note that a source is without its device."""
        self.gone |= self.of_source(number)

    def inherit(self, number: int, stream: Stream) -> str | None:
        """Give a new stream the key of a like one that has gone, as when a strap is swapped."""
        if (number, stream.key) not in self.keys:
            for (source, own), key in self.keys.items():
                before = self.opened[key].stream
                is_like = (before.type, before.columns) == (stream.type, stream.columns)
                if source == number and key in self.gone and is_like:
                    self.keys[number, stream.key] = self.keys.pop((source, own))
                    return key
        return None
