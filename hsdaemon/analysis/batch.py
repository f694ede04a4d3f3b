"""Analysing many files, and leaving alone those whose results are up to date."""

import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from hsdaemon.analysis.analyze import Outcome, analyze
from hsdaemon.analysis.hashes import hashes_of, is_current, seal, unseal
from hsdaemon.analysis.naming import result_folders
from hsdaemon.analysis.saving import make_folder
from hsdaemon.analysis.study import DICTIONARY, TABLE, write_study
from hsdaemon.analysis.workers import WorkerError, Workers
from hsdaemon.config.file import Config
from hsdaemon.errors import HsdaemonError

KEPT_OUTCOME = ".outcome.json"
"""A skipped file's notes, and its rows of the study's table."""


class Finished(NamedTuple):
    """One file of a batch."""

    path: Path
    folder: Path
    outcome: Outcome
    was_skipped: bool


def analyze_all(
    paths: Sequence[Path],
    out: Path,
    config: Config,
    workers: Workers,
    *,
    with_report: bool,
    again: bool = False,
    on_progress: Callable[[float], None],
) -> Iterator[Finished]:
    """Give each file as it finishes, and at last write the study. Progress counts in files."""
    folders = result_folders(paths, out, TABLE, DICTIONARY)
    outcomes: dict[Path, Outcome] = {}
    work = partial(_analyze_or_skip, config=config, with_report=with_report, again=again)
    if workers.are_just_us(len(folders)):
        work = partial(work, on_progress=lambda share: on_progress(len(outcomes) + share))
    elif workers.scheduler:
        make_folder(out)
    for path, done in workers.run(work, folders):
        if isinstance(done, WorkerError):
            done = Outcome([], f"cannot analyse {path}: {done}"), False
        outcomes[path] = done[0]
        on_progress(len(outcomes))
        yield Finished(path, folders[path], *done)
    # A worker, or an earlier run, may have known the file by another path.
    if rows := [
        row | {"file": str(path), "results": folder.name}
        for path, folder in folders.items()
        for row in outcomes[path].epochs
    ]:
        meanings = {name: text for p in folders for name, text in outcomes[p].meanings.items()}
        write_study(out, rows, meanings)


def _analyze_or_skip(
    path: Path, folder: Path, *, config: Config, with_report: bool, again: bool, **options: Any
) -> tuple[Outcome, bool]:
    try:
        hashes = hashes_of(path, config)
    except OSError as error:
        return Outcome([], f"cannot read {path}: {error.strerror}"), False
    kept = folder / KEPT_OUTCOME
    try:
        if not again and is_current(folder, hashes, [kept.name] + ["report.html"] * with_report):
            return Outcome(**json.loads(kept.read_bytes())), True
        unseal(folder)
        for left_by_a_kill in list(folder.glob(".????????/estimates.csv")):
            shutil.rmtree(left_by_a_kill.parent)
        outcome = analyze(path, folder, config, with_report=with_report, **options)
        if not outcome.error:
            rows = [row | {"file": None} for row in outcome.epochs]
            kept.write_text(json.dumps(outcome._replace(epochs=rows)._asdict()), encoding="utf-8")
            seal(folder, hashes)
    except HsdaemonError as error:
        return Outcome([], str(error)), False
    except Exception as error:  # noqa: BLE001 (one file must not cost the rest of a study)
        return Outcome([], f"cannot analyse {path}: {error!r}"), False
    return outcome, False
