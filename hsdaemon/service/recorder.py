"""The daemon's recordings, and what may go wrong with their disk."""

import logging
from collections.abc import Iterable
from importlib import import_module
from pathlib import PurePath
from typing import Any, Self

from hsdaemon.config.file import Config
from hsdaemon.engine.engine import Engine
from hsdaemon.errors import CommandError, ConfigError
from hsdaemon.recording.journal import Opened
from hsdaemon.recording.manifest import installation
from hsdaemon.service.disk import DiskWatch
from hsdaemon.service.streams import Streams
from hsdaemon.service.take import Take
from hsdrivers.clock import local_clock
from hsdrivers.errors import needs_extra

log = logging.getLogger(__name__)

LAST_WRITE_S = 5.0
"""How long a daemon that is stopping waits for its disk."""


class Recorder:
    """Used on the engine's thread. It never waits for the disk, until the daemon stops.

    Attributes:
        take: The recording under way.
        refusal: Why a start failed whose sender cannot be told.
        resumes: The file, cut by a crash, from which the recording goes on.
    """

    def __init__(self, config: Config, engine: Engine) -> None:
        self.take: Take | None = None
        self.streams = Streams()
        self.refusal = ""
        self.resumes: PurePath | None = None
        self.config, self._engine = config, engine
        self._past: list[Take] = []
        """Stopped, but still writing or ended badly."""
        self._is_wanted = "recording" in config.model_fields_set
        self._logged: list[str] = []
        installation()
        if config.recording.raw_media:
            try:
                import_module("hsdaemon.recording.raw_media")
            except ImportError:
                raise ConfigError(f"raw_media {needs_extra('audio')}") from None

    def __enter__(self) -> Self:
        self._disk = DiskWatch(self.config.recording.directory)
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._disk.close()
        deadline = local_clock() + LAST_WRITE_S
        for spool in (spool for take in self._past for spool in take.spools):
            if not spool.ended.wait(max(deadline - local_clock(), 0)):
                log.error("the end of a recording could not be written, and is lost")
        self._log(self.alarms(local_clock()))

    def open(self, opened: Opened) -> None:
        """Note a stream, for this recording and later ones."""
        self.streams.opened[opened.route.stream] = opened
        self.streams.gone.discard(opened.route.stream)
        if self.take:
            self.take.add_stream(opened)

    def check_idle(self) -> None:
        """Refuse if a recording is under way."""
        self._notice_failure()
        if self.take:
            raise CommandError(f"{self.take.spool.path} is being recorded; stop that first")

    def start(self, names: Iterable[PurePath]) -> Take:
        """Begin a recording with the engine's state, under the first name that is free."""
        self._past = [t for t in self._past if not all(s.ended.is_set() for s in t.spools)]
        self.refusal, self.resumes, self._is_wanted = "", None, True
        self.take = Take(self.config, names, self._engine, self.streams)
        return self.take

    def stop(self) -> Take | None:
        """End the recording under way, if any, and give it."""
        take, self.take = self.take, None
        if take:
            take.close()
            self._past.append(take)
            if not take.spool.ended.is_set():
                log.info("the recording has stopped")
        return take

    def report(self, now: float) -> dict[str, Any]:
        """Give the recorder's part of ``status/``, and log a change of its alarms."""
        self._notice_failure()
        self._log(alarms := self.alarms(now))
        recording = self.take and {
            "path": str(self.take.spool.path),
            "duration_s": now - self.take.began_at,
            "bytes": sum(spool.size_bytes for spool in self.take.spools),
            "lost": self.take.lost,
            "resumes": self.resumes and str(self.resumes),
        }
        free_bytes, bytes_per_s = self._disk.free_bytes, self._bytes_per_s(now)
        disk = {
            "directory": str(self._disk.folder),
            "free_bytes": free_bytes,
            "left_s": free_bytes / bytes_per_s if free_bytes is not None and bytes_per_s else None,
        }
        return {"recording": recording, "disk": disk, "alarms": alarms}

    def alarms(self, now: float) -> list[str]:
        """List what is wrong. Of a recording that has ended, until the next starts."""
        alarms = [self.refusal]
        for take in filter(None, [self.take, *self._past]):
            alarms += [spool.alarm(now) for spool in take.spools]
            alarms += [f"{take.spool.path} lacks samples that could not be written"] * bool(
                take.lost
            )
        if self._is_wanted:
            alarms.append(self._disk.alarm(now, self._bytes_per_s(now)))
        return list(dict.fromkeys(filter(None, alarms)))

    def _bytes_per_s(self, now: float) -> float:
        if not self.take or (duration_s := now - self.take.began_at) < 10:
            return 0.0
        return sum(spool.size_bytes for spool in self.take.spools) / duration_s

    def _notice_failure(self) -> None:
        if self.take and self.take.spool.ended.is_set():
            self.stop()

    def _log(self, alarms: list[str]) -> None:
        for alarm in alarms:
            if alarm not in self._logged:
                log.error("%s", self._without_names(alarm))
        if self._logged and not alarms:
            log.info("every alarm has cleared")
        self._logged = alarms

    def _without_names(self, alarm: str) -> str:
        """A file is named after its participants, and the log is no place for them."""
        if alarm == self.refusal:
            return "a recording did not start; `hsdaemon status` says why"
        for take in filter(None, [self.take, *self._past]):
            for spool in take.spools:
                alarm = spool.without_names(alarm)
        return alarm
