"""Users' names, made fit for files, folders, columns and messages."""

import re
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path

LONGEST_NAME = 60
MOST_LISTED, LONGEST_LISTED = 12, 200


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


def listed(names: Iterable[str]) -> str:
    """Word a list that may be long or empty."""
    ordered = sorted(names)
    shown = ", ".join(repr(name[:LONGEST_LISTED]) for name in ordered[:MOST_LISTED]) or "none"
    return f"{shown} and {len(ordered) - MOST_LISTED} more" if ordered[MOST_LISTED:] else shown


def result_folders(paths: Sequence[Path], out: Path, *taken: str) -> dict[Path, Path]:
    """Name a folder after each file's stem, numbered where stems repeat."""
    names = Names(*taken)
    return {
        path: out / names.take(path.stem.strip(".") or "recording") for path in dict.fromkeys(paths)
    }
