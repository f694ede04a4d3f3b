"""LabRecorder's remote-control port, for the scripts that labs already have."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from itertools import count
from pathlib import Path, PurePath
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import BoundedSemaphore, Lock, Thread
from typing import Any

from hsdaemon.config.recording import Recording
from hsdaemon.errors import HsdaemonError, SocketError
from hsdaemon.recording.names import Naming, numbered
from hsdaemon.service.commands import Commands

log = logging.getLogger(__name__)

LONGEST_LINE = 4096
MOST_CLIENTS = 32
_OPTION = re.compile(r"\{(\w+):([^}]*)\}")
_WEB_REQUEST = re.compile(rb"[A-Z]+ \S+ HTTP/")
_PLACEHOLDERS = {
    "p": "participant",
    "s": "session",
    "b": "task",
    "a": "acquisition",
    "m": "modality",
}
_DEFAULTS = {"participant": "P001", "session": "S001", "task": "Default", "modality": "eeg"}


@contextmanager
def serve_remote(settings: Recording, commands: Commands) -> Iterator[None]:
    """Listen until the block ends, if a port is configured."""
    if settings.remote_port is None:
        yield
        return
    try:
        server = _Server(settings, commands)
    except OSError as error:
        reason = f"{error.strerror}. If LabRecorder is running, close it"
        raise SocketError(f"cannot open remote_port {settings.remote_port}: {reason}") from None
    with server:
        Thread(target=server.serve_forever, args=(0.2,), name="remote", daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def file_names(options: dict[str, str], folder: Path) -> Iterator[PurePath]:
    """Give the name that LabRecorder would, and then others in case it is taken."""
    named = _DEFAULTS | {key: value for key, value in options.items() if value}
    acquisition = "_acq-%a" if "acquisition" in named else ""
    bids = f"sub-%p/ses-%s/%m/sub-%p_ses-%s_task-%b{acquisition}_run-%r_%m.xdf"
    template = named.get("template", bids).lower()
    root = PurePath(named.get("root", str(folder)).replace("\\", "/"))
    root = PurePath(os.path.realpath(root)) if root.is_absolute() else root
    if not root.is_relative_to(folder):
        log.warning("a remote root is outside %s, which is used instead", folder)
        root = folder
    values = {letter: named.get(key, "") for letter, key in _PLACEHOLDERS.items()}
    values["m"] = values["m"].lower()

    def fill(run: int) -> PurePath:
        known = values | dict.fromkeys("nr", f"{run:03}")
        name = re.sub("%([psbamnr])", lambda found: known[found[1]], template)
        return root / name.replace("\\", "/").strip().lstrip("/")

    if (run := named.get("run", "").strip()).isdecimal():
        return numbered(fill(int(run)))
    return map(fill, count(1)) if fill(1) != fill(2) else numbered(fill(1))


def _as_name(text: str) -> str:
    """Keep a value from making folders, or a name that some system forbids."""
    name = "".join(c if c.isprintable() and c not in '/\\:*?"<>|' else "_" for c in text.strip())
    return name if name.strip(".") else "_" * len(name)


class _Server(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def __init__(self, settings: Recording, commands: Commands) -> None:
        self._settings, self._commands = settings, commands
        self._options: dict[str, str] = {}
        """As in LabRecorder, they outlast the connection that set them."""
        self._started_with: dict[str, str] | None = None
        self._lock = Lock()
        self.places = BoundedSemaphore(MOST_CLIENTS)
        host = "0.0.0.0" if settings.remote_hosts else "127.0.0.1"
        super().__init__((host, settings.remote_port or 0), _Client)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        host = ip_address(client_address[0])
        if host.is_loopback or any(host in allowed for allowed in self._settings.remote_hosts):
            return self.places.acquire(blocking=False)
        log.warning("%s is not among remote_hosts, and is turned away", host)
        return False

    def obey(self, line: str) -> None:
        with self._lock:
            if line == "start":
                self._start()
            elif line == "stop":
                self._started_with = None
                try:
                    self._commands.stop_recording()
                except HsdaemonError:  # Its words may name the file. Any alarm is logged already.
                    log.warning("a remote stop has found no recording, or could not end it")
            elif line.startswith("filename"):
                given = {key.lower(): value for key, value in _OPTION.findall(line)}
                keys = ("root", "template", "run", *_PLACEHOLDERS.values())
                given = {key: value.replace("\0", "") for key, value in given.items()}
                given |= {key: _as_name(given[key]) for key in keys[2:] if key in given}
                self._options |= {key: given[key] for key in keys if key in given}
            elif line not in ("", "update", "select all", "select none"):
                log.warning("a remote command is unknown")

    def _start(self) -> None:
        """A script cannot be refused, so its data must not run on into another's file."""
        naming = Naming(self._options.get("participant") or None)
        try:
            seated = "+".join(name.removeprefix("sub-") for name in self._commands.participants())
            options = self._options | {"participant": naming.participant or seated}
            names = file_names(options, self._settings.directory)
            is_new = options != self._started_with
            self._commands.start_recording(naming, force=True, names=names, take_over=is_new)
            self._started_with = options
        except HsdaemonError as error:  # The protocol has no way to say so.
            self._commands.raise_alarm(f"a remote start failed: {error}")


class _Client(StreamRequestHandler):
    server: _Server

    def handle(self) -> None:
        try:
            with suppress(OSError):
                while (line := self.rfile.readline(LONGEST_LINE)).endswith(b"\n"):
                    if _WEB_REQUEST.match(line):  # Any web page can send one to this machine.
                        return
                    self.server.obey(line.decode(errors="replace").strip())
                    with suppress(OSError):  # Many scripts hang up without reading.
                        self.wfile.write(b"OK")
        finally:
            self.server.places.release()
