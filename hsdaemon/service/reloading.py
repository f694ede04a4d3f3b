"""Reading the configuration again, and changing the sources of a running daemon."""

import logging
import time
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any

from hsdaemon.config.file import Config, load_config
from hsdaemon.config.source import Source
from hsdaemon.errors import ConfigError, HsdaemonError
from hsdaemon.service.acquisition import Acquisition
from hsdaemon.service.perceiving import perceiving
from hsdaemon.service.session import Session
from hsdaemon.service.supervisor import notify
from hsdrivers.errors import DriverError

log = logging.getLogger(__name__)


def load_runnable(path: Path) -> Config:
    """Read a configuration for the live daemon."""
    if not (config := load_config(path)).source:
        raise ConfigError(f"{path} has no [[source]], so there is nothing to read")
    return config


class Reloader:
    """Reads files and loads models on a thread of its own. The engine's only makes the change."""

    def __init__(self, session: Session, acquisition: Acquisition) -> None:
        self._session, self._acquisition = session, acquisition
        self._alarms: list[str] = []
        """Why the daemon is not running what the file says."""
        session.daemon.alarm_sources.append(lambda _: self._alarms)

    def serve(self, path: Path, requests: SimpleQueue[int]) -> None:
        """From now on, reload for each item in a queue."""

        def work() -> None:
            while requests.get():
                notify(RELOADING=1, MONOTONIC_USEC=time.monotonic_ns() // 1000)
                self.reload(path)
                notify(READY=1)

        Thread(target=work, name="reload", daemon=True).start()

    def reload(self, path: Path) -> None:
        """Take up the file's sources or, if any is at fault, change nothing."""
        try:
            written = load_runnable(path)
            self._change_sources(written.source)
        except Exception as error:  # No fault of a new file may end the old configuration.
            if not isinstance(error, HsdaemonError | DriverError):
                log.exception("the reload failed")
            reasons = "; ".join(str(error).splitlines())
            self._alarms = [f"not reloaded, so the old configuration goes on: {reasons}"]
        else:
            new, old = _tables(written), _tables(self._session.config)
            changed = ", ".join(key for key in new if new[key] != old[key])
            self._alarms = [f"the changes to {changed} wait for a restart"] * bool(changed)
        for alarm in self._alarms:
            log.error("%s", alarm)

    def _change_sources(self, written: list[Source]) -> None:
        session, acquisition = self._session, self._acquisition
        sources = [_at_rate(source, session.config.rate_hz) for source in written]
        config = session.config.model_copy(update={"source": sources})
        leaving = dict(zip(session.numbers, session.config.source, strict=True))
        kept = [_take_out(source, leaving) for source in sources]
        new = [perceiving(s, config) for s, n in zip(sources, kept, strict=True) if n is None]
        acquisition.remove(leaving)  # First, since a new source may need the same device.
        changed = Event()

        def change() -> None:
            session.change_sources(config, kept)
            acquisition.add(new)
            changed.set()

        acquisition.submit(change)
        changed.wait()
        log.info("reloaded; sources added: %d, removed: %d", len(new), len(leaving))


def _tables(config: Config) -> dict[str, Any]:
    """Give what only a restart takes up. The dashboard is another program."""
    return config.model_dump(mode="json", exclude={"source", "web"}, fallback=str)


def _take_out(source: Source, running: dict[int, Source]) -> int | None:
    """Give the number of a running source that is just the same, and strike it off."""
    for number, other in running.items():
        if other == source:
            del running[number]
            return number
    return None


def _at_rate(source: Source, rate_hz: float) -> Source:
    """The file's ``rate_hz`` waits for a restart, and must not make its sources look new."""
    device: Any = source.device
    if not getattr(device, "tick_hz", 0):
        return source
    return source.model_copy(update={"device": replace(device, tick_hz=rate_hz)})
