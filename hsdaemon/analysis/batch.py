"""Analysing many files, on one core or several."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import partial
from itertools import count
from pathlib import Path

from hsdaemon.analysis.analyze import Outcome, analyze
from hsdaemon.config import Config


def analyze_all(
    paths: Sequence[Path],
    out: Path,
    config: Config,
    *,
    jobs: int,
    with_report: bool,
    on_progress: Callable[[float], None],
) -> Iterator[tuple[Path, Path, Outcome]]:
    """Give each file, its folder and its outcome as it finishes. Progress counts in files."""
    folders = result_folders(paths, out)
    work = partial(analyze, config=config, with_report=with_report)
    if min(jobs, len(folders)) == 1:
        for done, (path, folder) in enumerate(folders.items()):
            outcome = work(path, folder, on_progress=lambda share: on_progress(done + share))  # noqa: B023
            on_progress(done + 1)
            yield path, folder, outcome
        return
    # Forking would copy the lock of the thread that draws the progress bar.
    pool = ProcessPoolExecutor(min(jobs, len(folders)), multiprocessing.get_context("spawn"))
    try:
        running = {pool.submit(work, path, folder): path for path, folder in folders.items()}
        for done, future in enumerate(as_completed(running), 1):
            on_progress(done)
            yield running[future], folders[running[future]], future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def result_folders(paths: Sequence[Path], out: Path) -> dict[Path, Path]:
    """Name a folder after each file's stem, numbered where stems repeat."""
    folders: dict[Path, Path] = {}
    taken: set[str] = set()
    for path in dict.fromkeys(paths):
        stem = path.stem.strip(".") or "recording"
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        name = next(name for name in names if name.casefold() not in taken)
        taken.add(name.casefold())
        folders[path] = out / name
    return folders
