"""The interface of a perceiver."""

from collections.abc import Iterator
from typing import Protocol

from hsdrivers.stream import Chunk, Stream


class Perceiver(Protocol):
    """Media in, ordinary streams of features out, as if from a driver.

    It runs outside the engine: on a worker when live, inline over a file. It learns nothing
    about a participant, so its chunks are all that a replay needs.
    """

    def perceive(self, media: Chunk) -> Iterator[Stream | Chunk]:
        """Take frames or sound, and give any features that they complete.

        A stream comes before its chunks. Stamps are those of the media, not of the present.
        """
        ...

    def finish(self) -> Iterator[Stream | Chunk]:
        """Give what was still waiting for more, now that the media has ended."""
        ...
