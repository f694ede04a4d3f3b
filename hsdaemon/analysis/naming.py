"""Names for files, folders and columns that are safe and differ from each other."""

import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path

LONGEST_NAME = 60


class Names:
    """Hands out names that differ in more than their case, as some file systems need."""

    def __init__(self, *taken: str, joiner: str = "-") -> None:
        self.taken, self.joiner = {name.casefold() for name in taken}, joiner

    def take(self, wanted: str) -> str:
        """Give the name, numbered from 2 if it has been given before."""
        names = (f"{wanted}{self.joiner}{number}" if number > 1 else wanted for number in count(1))
        name = next(name for name in names if name.casefold() not in self.taken)
        self.taken.add(name.casefold())
        return name


def safe_name(text: str) -> str:
    """Keep the letters and digits of a sender's text, so that it names a file and no path."""
    return re.sub(r"\W+", "_", text).strip("_")[:LONGEST_NAME]


def result_folders(paths: Sequence[Path], out: Path, *taken: str) -> dict[Path, Path]:
    """Name a folder after each file's stem, numbered where stems repeat."""
    names = Names(*taken)
    return {
        path: out / names.take(path.stem.strip(".") or "recording") for path in dict.fromkeys(paths)
    }
