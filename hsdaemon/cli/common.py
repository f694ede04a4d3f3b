"""What several commands share."""

import logging
import os
import signal
import sys
from pathlib import Path
from queue import SimpleQueue
from threading import Event
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from hsdaemon.cli.log_lines import LineFormatter, is_journal
from hsdaemon.wire import DEFAULT_ADDRESS, bound_address, own_address

if TYPE_CHECKING:
    from hsdaemon.client import Control

MOST_SKIMMED_BYTES = 1 << 20
BAD_CONFIGURATION = 78
"""``EX_CONFIG``. The units do not restart after it, since that would mend nothing."""

ConfigFile = Annotated[
    Path | None, typer.Option("--config", "-c", metavar="FILE", help="The configuration.")
]


def daemon_address(config: Path | None) -> str:
    """Find where a daemon publishes, with any key that it asks for."""
    if config is None:
        return os.environ.get("HSDAEMON_ADDRESS") or DEFAULT_ADDRESS
    import tomllib

    try:  # Checking the whole file takes longer than most commands do.
        with config.open("rb") as file:
            table = tomllib.loads(file.read(MOST_SKIMMED_BYTES).decode("utf-8-sig")).get("zmq", {})
        folder = config.absolute().parent
        keys = folder / Path(table["keys"]).expanduser() if "keys" in table else None
        if table.keys() <= {"publish", "control", "keys"}:
            return own_address(bound_address(table.get("publish", DEFAULT_ADDRESS), folder), keys)
    except OSError, ValueError, TypeError, AttributeError, RuntimeError:
        pass
    from hsdaemon.config.file import load_config

    return load_config(config).zmq.address  # It names the mistake.


def control_of(config: Path | None) -> Control:
    """Prepare to give a daemon commands."""
    from hsdaemon.client import Control

    return Control(daemon_address(config))


def vitals(source: dict[str, Any]) -> str:
    """Word what a source in ``status/`` says of itself, to follow its state."""
    battery = "" if source["battery_pct"] is None else f", battery {source['battery_pct']:.0f} %"
    return battery + {None: "", True: ", in contact", False: ", NO CONTACT"}[source["has_contact"]]


def status_notes(status: dict[str, Any] | None) -> list[str]:
    """List what a live view should show beside the estimates."""
    if not status:
        return []
    notes = [f"ALARM: {alarm}" for alarm in status["alarms"]]
    notes += [f"recording {status['recording']['path']}"] if status["recording"] else []
    return notes + [
        "{person}  {name!r}  {state}".format_map(source) + vitals(source)
        for source in status["sources"]
        if vitals(source) or source["state"] != "streaming"
    ]


def warn(warnings: list[str]) -> None:
    """Keep warnings out of the output that a script reads."""
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)


def leave(status: int, error: Exception | None = None) -> NoReturn:
    """End at once, all being closed. A model still at work would abort if Python were wound up."""
    if error:
        print(f"hsdaemon: {error}", file=sys.stderr)
    os._exit(status)


def stop_on_signals() -> Event:
    """Give an event that SIGTERM and Ctrl-C set. The main thread may test it, but not wait."""
    stop = Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    return stop


def hangups() -> SimpleQueue[int]:
    """Give a queue that gets an item at each SIGHUP."""
    queue = SimpleQueue[int]()
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, lambda number, _: queue.put(number))
    return queue


def start_log(level: int = logging.INFO) -> None:
    """Log to standard error, leaving the time to the journal."""
    handler = logging.StreamHandler()
    handler.setFormatter(LineFormatter(for_journal=is_journal(sys.stderr)))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for package in ("hsdaemon", "hsdrivers"):
        logging.getLogger(package).setLevel(level)
