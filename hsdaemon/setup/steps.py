"""Changes to a machine that can be told before they are made."""

import os
import shlex
import subprocess
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hsdaemon.errors import ConfigError


class Write(NamedTuple):
    """A file. One that ``is_precious`` is kept beside its replacement."""

    path: Path
    content: bytes
    mode: int = 0o644
    is_precious: bool = False

    def is_done(self) -> bool:
        """Tell whether the file is there as it should be."""
        try:
            return self.path.read_bytes() == self.content
        except OSError:
            return False

    def __str__(self) -> str:
        if not os.path.lexists(self.path):
            return f"write {self.path}"
        return f"replace {self.path}" + ", keeping the old one as .old" * self.is_precious

    def take(self) -> None:
        """Write it, and any folders that it needs."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if self.is_precious and self.path.exists():
            self.path.replace(f"{self.path}.old")
        self.path.unlink(missing_ok=True)
        with open(self.path, "xb", opener=partial(os.open, mode=self.mode)) as file:
            file.write(self.content)


class Folder(NamedTuple):
    """A folder. One that exists is left as it is."""

    path: Path
    mode: int

    def is_done(self) -> bool:
        """Tell whether it exists."""
        return os.path.lexists(self.path)

    def __str__(self) -> str:
        return f"make the folder {self.path}"

    def take(self) -> None:
        """Make it."""
        self.path.mkdir(parents=True, exist_ok=True)
        self.path.chmod(self.mode)


class Link(NamedTuple):
    """A symbolic link. Whatever has its name already is left as it is."""

    path: Path
    target: Path

    def is_done(self) -> bool:
        """Tell whether the name is taken."""
        return os.path.lexists(self.path)

    def __str__(self) -> str:
        return f"link {self.path} to {self.target}"

    def take(self) -> None:
        """Make it."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.symlink_to(self.target)


class Run(NamedTuple):
    """A command that may be run any number of times."""

    words: list[str]

    def is_done(self) -> bool:
        """Leave it to the command to find out."""
        return False

    def __str__(self) -> str:
        return f"run {shlex.join(self.words)}"

    def take(self) -> None:
        """Run it, on this terminal."""
        if status := subprocess.run(self.words, check=False).returncode:
            raise OSError(0, f"it ended with status {status}")


type Step = Write | Folder | Link | Run


def take_steps(steps: list[Step]) -> None:
    """Make the changes in order, and stop at the first that fails."""
    before = os.umask(0o022)  # The service's user must be able to pass through new folders.
    try:
        for step in steps:
            try:
                step.take()
            except OSError as error:
                remedy = "use sudo" if isinstance(error, PermissionError) else "mend that"
                raise ConfigError(
                    f"cannot {step}: {error.strerror}; {remedy}, and install again"
                ) from None
    finally:
        os.umask(before)
