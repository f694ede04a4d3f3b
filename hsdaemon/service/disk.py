"""Keeping an eye on the recording folder, whether or not anything is being recorded."""

import os
import shutil
from pathlib import Path
from threading import Event, Thread

from hsdaemon.service.spool import STALLED_S
from hsdrivers.clock import local_clock

LOOK_EVERY_S = 1.0
LOW_BYTES = 500_000_000
LOW_S = 2 * 3600


class DiskWatch:
    """Looks on a thread of its own, since a stalled disk never answers."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.free_bytes: int | None = None
        self._fault, self._looked_at = "", local_clock()
        self._stop = Event()
        Thread(target=self._watch, name="disk", daemon=True).start()

    def close(self) -> None:
        """Stop looking."""
        self._stop.set()

    def alarm(self, now: float, bytes_per_s: float) -> str:
        """Say what is wrong, or soon will be at this rate of writing."""
        if now - self._looked_at > LOOK_EVERY_S + STALLED_S:
            return f"the disk of {self.folder} has stalled"
        if self.free_bytes is not None and self.free_bytes < max(LOW_BYTES, LOW_S * bytes_per_s):
            return f"the disk of {self.folder} is {'nearly ' if self.free_bytes else ''}full"
        return self._fault

    def _watch(self) -> None:
        while not self._stop.is_set():
            try:
                place = self.folder if self.folder.exists() else self.folder.parent
                self.free_bytes = shutil.disk_usage(place).free
                is_usable = place.is_dir() and os.access(place, os.W_OK)
                self._fault = "" if is_usable else f"{place} is no folder that can be written to"
            except OSError as error:
                self.free_bytes = None
                self._fault = f"the folder {self.folder} is missing: {error.strerror}"
            self._looked_at = local_clock()
            self._stop.wait(LOOK_EVERY_S)
