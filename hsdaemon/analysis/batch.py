"""Analysing many files, on one core or several."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import partial
from pathlib import Path
from typing import Any

from hsdaemon.analysis.analyze import Outcome, analyze
from hsdaemon.analysis.naming import result_folders
from hsdaemon.analysis.study import DICTIONARY, TABLE, write_study
from hsdaemon.config.file import Config


def analyze_all(
    paths: Sequence[Path],
    out: Path,
    config: Config,
    *,
    jobs: int,
    with_report: bool,
    on_progress: Callable[[float], None],
) -> Iterator[tuple[Path, Path, Outcome]]:
    """Give each file, its folder and its outcome as it finishes, and at last write the study.

    Progress counts in files.
    """
    folders = result_folders(paths, out, TABLE, DICTIONARY)
    work = partial(_analyze_or_say_why, config=config, with_report=with_report)
    jobs = min(jobs, len(folders))
    finished = _in_turn(work, folders, on_progress) if jobs == 1 else _at_once(work, folders, jobs)
    outcomes = {}
    for path, outcome in finished:
        outcomes[path] = outcome
        on_progress(len(outcomes))
        yield path, folders[path], outcome
    if rows := [row for path in folders for row in outcomes[path].epochs]:
        meanings = {name: text for p in folders for name, text in outcomes[p].meanings.items()}
        write_study(out, rows, meanings)


def _analyze_or_say_why(path: Path, folder: Path, **options: Any) -> Outcome:
    try:
        return analyze(path, folder, **options)
    except Exception as error:  # noqa: BLE001 (one file must not cost the rest of a study)
        return Outcome([], f"cannot analyse {path}: {error!r}")


def _in_turn(
    work: Callable[..., Outcome], folders: dict[Path, Path], on_progress: Callable[[float], None]
) -> Iterator[tuple[Path, Outcome]]:
    for done, (path, folder) in enumerate(folders.items()):
        yield path, work(path, folder, on_progress=lambda share: on_progress(done + share))  # noqa: B023


def _at_once(
    work: Callable[..., Outcome], folders: dict[Path, Path], jobs: int
) -> Iterator[tuple[Path, Outcome]]:
    # Forking would copy the lock of the thread that draws the progress bar.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"))
    try:
        running = {pool.submit(work, path, folder): path for path, folder in folders.items()}
        for future in as_completed(running):
            path = running[future]
            killed = Outcome([], f"cannot analyse {path}: a worker was killed; try fewer --jobs")
            yield path, killed if future.exception() else future.result()
    finally:
        pool.shutdown(cancel_futures=True)
