"""Telling systemd how the daemon is doing. Without systemd, nothing is sent."""

import os
import socket
from contextlib import suppress
from typing import Any

from hsdaemon.service.daemon import Daemon


def notify(**fields: object) -> None:
    """Send one message of the ``sd_notify`` protocol, without ever waiting."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        lines = (f"{key}={' '.join(str(value).split())}" for key, value in fields.items())
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.setblocking(False)
            path = f"\0{address[1:]}" if address.startswith("@") else address
            sender.sendto("\n".join(lines).encode(errors="replace"), path)


def report_to_systemd(daemon: Daemon) -> None:
    """Say that the daemon is ready, and from then on that it is alive and what it is doing."""
    if "NOTIFY_SOCKET" in os.environ:
        reporter = _Reporter()
        daemon.on_chores.append(reporter.feed_watchdog)
        daemon.on_status.append(reporter.show)
        notify(READY=1)


class _Reporter:
    """Used on the engine's thread, so the watchdog starves when ticks stop and at no other time."""

    def __init__(self) -> None:
        self._every_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 / 5
        self._feed_at, self._shown = 0.0, ""

    def feed_watchdog(self, now: float) -> None:
        """Note that every tick that was due has been published."""
        if self._every_s and now >= self._feed_at:
            self._feed_at = now + self._every_s
            notify(WATCHDOG=1)

    def show(self, status: dict[str, Any]) -> None:
        """Sum up ``status/`` for ``systemctl status``, which every user of the machine may read."""
        states = [source["state"] for source in status["sources"]]
        parts = [f"{states.count('streaming')} of {len(states)} sources streaming"]
        parts.append("recording" if status["recording"] else "not recording")
        parts += ["ALARM, see `hsdaemon status`"] * bool(status["alarms"])
        if (text := "; ".join(parts)) != self._shown:
            self._shown = text
            notify(STATUS=text)
