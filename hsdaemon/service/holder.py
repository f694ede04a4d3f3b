"""Finding out who holds an address."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hsdaemon.client import read_status
from hsdaemon.errors import SocketError

PATIENCE_S = 1.0
_LISTENING = "0A"


def daemon_at(address: str) -> str | None:
    """Describe the daemon that publishes at an address, if one answers."""
    try:
        process = read_status(address, timeout_s=PATIENCE_S)["process"]
    except SocketError, ValueError, LookupError, TypeError:  # Anything may publish there.
        return None
    config = f", running {process['config']}" if process["config"] else ""
    return f"another hsdaemon (process {process['pid']}{config})"


def process_at(address: str) -> str:
    """Describe the process that listens at an address, as far as Linux tells this user."""
    with suppress(OSError):
        sockets = {f"socket:[{inode}]" for inode in _inodes(address)}
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if sockets.intersection(_open_files(process)):
                    name = (process / "comm").read_text(errors="replace").strip()
                    return f"{name!r} (process {process.name})"
    return "another program, which `sudo ss -lp` will name"


def _open_files(process: Path) -> Iterator[str]:
    for link in (process / "fd").iterdir():
        with suppress(FileNotFoundError):
            yield str(link.readlink())


def _inodes(address: str) -> list[str]:
    if address.startswith("ipc://"):
        path = address.removeprefix("ipc://")
        return [row[6] for row in _rows("unix") if " ".join(row[7:]) == path]
    port = f":{int(address.rpartition(':')[2]):04X}"
    return [row[9] for row in _rows("tcp") if row[1].endswith(port) and row[3] == _LISTENING]


def _rows(table: str) -> list[list[str]]:
    lines = Path("/proc/net", table).read_text(errors="replace").splitlines()
    return [line.split() for line in lines[1:]]
