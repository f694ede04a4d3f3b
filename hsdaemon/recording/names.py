"""Naming recordings, as BIDS does."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from io import FileIO
from itertools import count
from pathlib import Path, PurePath
from typing import NamedTuple

from hsdaemon.errors import RecordingError

FILE_MODE, FOLDER_MODE = 0o660, 0o770
"""Health data, in folders named after people, is not for every user of the machine."""


class Naming(NamedTuple):
    """What a file is named after."""

    participant: str | None = None
    """By default, those who are seated."""
    session: str | None = None
    task: str | None = None
    run: int | None = None
    """By default, the first that is free."""

    def paths(self, seated: Iterable[str | None]) -> Iterator[PurePath]:
        """Give the names to try in turn, within the recording folder."""
        people = [self.participant] if self.participant else filter(None, seated)
        folders = ["sub-" + ("+".join(p.removeprefix("sub-") for p in people) or "unnamed")]
        folders += [f"ses-{self.session.removeprefix('ses-')}"] if self.session else []
        parts = folders + ([f"task-{self.task.removeprefix('task-')}"] if self.task else [])
        for run in count(1) if self.run is None else [self.run]:
            yield PurePath(*folders, "_".join([*parts, f"run-{run:03}", "physio.xdf"]))


def numbered(path: PurePath) -> Iterator[PurePath]:
    """Give a name, and then others like it."""
    yield path
    for number in count(2):
        yield path.with_stem(f"{path.stem}_{number}")


def create_within(folder: Path, names: Iterable[PurePath]) -> tuple[Path, FileIO]:
    """Open a new, unbuffered file under the first name that is free.

    The folder is made if need be, but not its parent, whose absence suggests an unmounted disk.

    Raises:
        RecordingError: A name leads outside the folder, or all are taken.
    """
    folder.mkdir(FOLDER_MODE, exist_ok=True)
    for name in names:
        path = folder / name
        if not (str(name).isprintable() and folder.resolve() in path.resolve().parents):
            raise RecordingError(f"{str(name)!r} is no name of a file within {folder}")
        for parent in reversed(path.parents):
            if folder in parent.parents:
                parent.mkdir(FOLDER_MODE, exist_ok=True)
        try:
            return path, FileIO(path, "xb", opener=partial(os.open, mode=FILE_MODE))
        except FileExistsError:
            continue
    raise RecordingError(f"{path} exists and is never overwritten; choose another run, or none")
