"""A file that is written and synced on threads of its own, so that no disk holds anyone up."""

import errno
import logging
import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePath
from threading import Event, Thread
from time import sleep
from typing import Any, BinaryIO, Protocol

from hsdaemon.errors import RecordingError
from hsdaemon.recording.names import create_within
from hsdrivers.clock import local_clock

log = logging.getLogger(__name__)

WRITE_EVERY_S = 0.4
SYNC_EVERY_S = 2.0
STALLED_S = 4.0
MOST_WAITING_BYTES = 256 << 20
MOST_BATCH_BYTES = 2 << 20
_FULL = (errno.ENOSPC, errno.EDQUOT)


class Sink(Protocol):
    """Puts items into a file. After an ``OSError`` it is called again; any other is final."""

    def write(self, file: BinaryIO, items: list[Any]) -> None:
        """Write whatever failed before, and then the items."""

    def finish(self, file: BinaryIO) -> None:
        """End the file."""


class Spool:
    """One thread adds items, and they wait in memory for as long as the disk makes them.

    Attributes:
        opened: Gives the path once the first items are written, or raises ``RecordingError``.
        ended: Set when nothing more will be written.
    """

    def __init__(self, folder: Path, names: Iterable[PurePath], sink: Sink) -> None:
        self.path, self.size_bytes = folder, 0
        self.opened, self.ended = Future[Path](), Event()
        self._folder, self._names, self._sink = folder, names, sink
        self._items = deque[tuple[Any, int]]()
        self._added_bytes = self._taken_bytes = 0
        self._closing = Event()
        self._write_fault = self._sync_fault = self._path_fault = self._name_fault = ""
        self._wrote_at = self._synced_at = local_clock()

    def start(self) -> None:
        """Make the file, with the items added so far."""
        Thread(target=self._run, name="spool", daemon=True).start()

    def add(self, item: Any, size_bytes: int) -> None:
        """Queue an item that takes about so much memory."""
        self._added_bytes += size_bytes
        self._items.append((item, size_bytes))

    def close(self) -> None:
        """Have the rest written and the file ended, without waiting for that."""
        self._closing.set()

    @property
    def load(self) -> float:
        """Tell what share of the memory allowed is in use."""
        return (self._added_bytes - self._taken_bytes) / MOST_WAITING_BYTES

    def alarm(self, now: float) -> str:
        """Say what is wrong, if anything."""
        fault = self._write_fault or self._sync_fault or self._path_fault
        late_s = now - min(self._wrote_at, self._synced_at + SYNC_EVERY_S)
        if not fault and late_s > STALLED_S and not self.ended.is_set():
            return f"the disk of {self.path} has stalled; the data waits in memory"
        return fault

    def without_names(self, alarm: str) -> str:
        """Take the file's name out of an alarm."""
        if self._name_fault:
            alarm = alarm.replace(self._name_fault, "the name is taken, or is no file's")
        return alarm if self.path == self._folder else alarm.replace(str(self.path), "a recording")

    def _run(self) -> None:
        try:
            with self._create() as file:
                Thread(target=self._guard, args=(os.dup(file.fileno()),), daemon=True).start()
                log.info("recording to a new file in %s", self._folder)
                self.opened.set_result(self.path)
                while not self._closing.wait(WRITE_EVERY_S):
                    self._drain(file)
                self._drain(file)
                self._finish(file)
        except Exception as error:  # Whatever ends a recording must reach the operator.
            if not isinstance(error, OSError | RecordingError):
                log.exception("the recorder failed")
            if isinstance(error, RecordingError) and self.path == self._folder:
                self._name_fault = str(error)
            reason = getattr(error, "strerror", None) or error
            self._write_fault = f"cannot record to {self.path}: {reason}"
            if not self.opened.done():
                self.opened.set_exception(RecordingError(self._write_fault))
        finally:
            self.ended.set()
            self._items.clear()

    def _create(self) -> BinaryIO:
        self.path, file = create_within(self._folder, self._names)
        try:
            self._sink.write(file, self._batch())
        except BaseException:
            file.close()
            self.path.unlink()
            raise
        return file

    def _batch(self) -> list[Any]:
        items, until = [], min(self._added_bytes, self._taken_bytes + MOST_BATCH_BYTES)
        while self._items and self._taken_bytes < until:
            item, size_bytes = self._items.popleft()
            self._taken_bytes += size_bytes
            items.append(item)
        return items

    def _drain(self, file: BinaryIO) -> None:
        until = self._added_bytes
        while self._items and self._taken_bytes < until:
            items = self._batch()
            while not self._has_written(file, partial(self._sink.write, file, items)):
                items = []
        self._wrote_at = local_clock()

    def _finish(self, file: BinaryIO) -> None:
        while not self._has_written(file, partial(self._sink.finish, file)):
            pass
        os.fsync(file.fileno())
        self._check_place(file.fileno())

    def _has_written(self, file: BinaryIO, write: Callable[[], None]) -> bool:
        try:
            write()
        except OSError as error:
            if self._closing.is_set() and error.errno not in _FULL:
                raise
            remedy = "make room" if error.errno in _FULL else "mend the disk, or record elsewhere"
            self._write_fault = (
                f"cannot write {self.path}: {error.strerror}. The data waits in memory; {remedy}"
            )
            sleep(WRITE_EVERY_S)
            return False
        self._write_fault, self._wrote_at, self.size_bytes = "", local_clock(), file.tell()
        return True

    def _guard(self, descriptor: int) -> None:
        """Sync apart from the writing: a slow sync must not keep data from the system."""
        for folder in self.path.parents[: len(self.path.parts) - len(self._folder.parts) + 1]:
            with suppress(OSError):  # Not every system can sync a folder.
                _sync_folder(folder)
        while not self.ended.is_set():
            try:
                os.fsync(descriptor)
            except OSError as error:
                self._sync_fault = f"{self.path} may have lost data on its disk: {error.strerror}"
            self._check_place(descriptor)
            self._synced_at = local_clock()
            self.ended.wait(SYNC_EVERY_S)
        os.close(descriptor)

    def _check_place(self, descriptor: int) -> None:
        try:
            is_in_place = os.path.samestat(self.path.stat(), os.fstat(descriptor))
        except OSError:
            is_in_place = False
        if not self.ended.is_set():  # After that, the file is the operator's to move.
            gone = f"{self.path} has been moved or deleted, or its disk is gone; record anew"
            self._path_fault = "" if is_in_place else gone


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
