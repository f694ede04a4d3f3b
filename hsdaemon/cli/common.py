"""What several commands share."""

import logging
import signal
from pathlib import Path
from threading import Event
from typing import Annotated

import typer

from hsdaemon.wire import DEFAULT_ADDRESS

ConfigFile = Annotated[
    Path | None, typer.Option("--config", "-c", metavar="FILE", help="The configuration.")
]


def daemon_address(config: Path | None) -> str:
    """Find where a daemon publishes."""
    if config is None:
        return DEFAULT_ADDRESS
    from hsdaemon.config import load_config

    return load_config(config).zmq.publish


def stop_on_signals() -> Event:
    """Give an event that SIGTERM and Ctrl-C set. The main thread may test it, but not wait."""
    stop = Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    return stop


def start_log(level: int = logging.INFO) -> None:
    """Log to standard error, leaving the time to the journal."""
    logging.basicConfig(level=logging.WARNING, format="%(levelname)s %(message)s")
    for package in ("hsdaemon", "hsdrivers"):
        logging.getLogger(package).setLevel(level)
