"""What the commands that work through many files share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from rich.console import Console

Jobs = Annotated[int, typer.Option(min=1, metavar="N", help="Files to work on at once.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on the files on this Dask cluster.")
]
Again = Annotated[bool, typer.Option("--again", help="Also redo files that are up to date.")]


@contextmanager
def progress_bar(console: Console, title: str, files: int) -> Iterator[Callable[[float], None]]:
    """Give a function that shows how many files are done, if there is a terminal."""
    from rich.progress import Progress

    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task(title, total=files)
        yield lambda done: progress.update(task, completed=done)
