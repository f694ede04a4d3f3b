"""Where a study's files are worked on: here, in several processes, or on a Dask cluster."""

import multiprocessing
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError, Future, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hsdaemon.analysis.hashes import version_hash
from hsdaemon.errors import HsdaemonError

CONNECT_TIMEOUT_S = 10
WORKER_TIMEOUT_S = 60


class WorkerError(HsdaemonError):
    """The cluster cannot be used, or a worker did not finish a file."""


@dataclass(frozen=True)
class Workers:
    """``jobs`` processes of this machine, or the cluster at ``scheduler``."""

    jobs: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.scheduler and self.jobs > 1:
            raise WorkerError("give --jobs or --scheduler, not both")

    def are_just_us(self, files: int) -> bool:
        """Tell whether so many files are worked on in this process."""
        return not self.scheduler and min(self.jobs, files) <= 1

    def run[Done](
        self, work: Callable[[Path, Path], Done], folders: Mapping[Path, Path]
    ) -> Iterator[tuple[Path, Done | WorkerError]]:
        """Call ``work`` with each file and its folder, and give the results as they come."""
        if self.scheduler:
            return _on_cluster(work, folders, self.scheduler)
        if self.are_just_us(len(folders)):
            return ((path, work(path, folder)) for path, folder in folders.items())
        return _in_processes(work, folders, min(self.jobs, len(folders)))


def _in_processes[Done](
    work: Callable[[Path, Path], Done], folders: Mapping[Path, Path], jobs: int
) -> Iterator[tuple[Path, Done | WorkerError]]:
    # Forking would copy the lock of the thread that draws the progress bar.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"))
    try:
        running: dict[Future[Done], Path] = {
            pool.submit(work, path, folder): path for path, folder in folders.items()
        }
        for future in as_completed(running):
            killed = WorkerError("a worker was killed; try fewer --jobs")
            yield running[future], killed if future.exception() else future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _on_cluster[Done](
    work: Callable[[Path, Path], Done], folders: Mapping[Path, Path], address: str
) -> Iterator[tuple[Path, Done | WorkerError]]:
    """Leave it to Dask to give a dead worker's files to the others."""
    with _connect(address) as client:
        import distributed

        running = {
            client.submit(
                _checked, work, path.absolute(), folder.absolute(), version_hash(), pure=False
            ): path
            for path, folder in folders.items()
        }
        for future in distributed.as_completed(running, loop=client.loop):
            try:
                yield running[future], future.result()
            except distributed.KilledWorker:
                yield running[future], WorkerError("every worker that tried it died")
            except CancelledError:
                raise WorkerError(f"lost the scheduler at {address}; run this again") from None
            except Exception as error:  # noqa: BLE001 (Dask hands on whatever a worker raised)
                yield running[future], WorkerError(f"on the cluster: {error}")


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    try:
        import distributed
    except ImportError:
        raise WorkerError(
            "--scheduler needs the cluster extra: run `pip install '.[cluster]'` in the clone"
        ) from None
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise WorkerError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_TIMEOUT_S)
        except TimeoutError:
            raise WorkerError(
                f"the scheduler at {address} has had no worker for {WORKER_TIMEOUT_S} s"
            ) from None
        yield client


def _checked[Done](
    work: Callable[[Path, Path], Done], path: Path, folder: Path, version: str
) -> Done:
    """Refuse work whose result could differ from a local run's, or would be out of reach."""
    if version != version_hash():
        raise WorkerError("a worker has another version of hsdaemon, NumPy, SciPy or Numba")
    if not folder.parent.is_dir():
        raise WorkerError(f"a worker does not see {folder.parent}; all need one file system")
    return work(path, folder)
