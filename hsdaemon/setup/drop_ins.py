"""What a shipped unit must be told of this machine: where the program is, and where it writes."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

import hsdaemon
import hsdrivers

_HIDDEN = ("/home", "/root", "/run/user", "/tmp", "/var/tmp")
_HEAD = "# `hsdaemon install` writes this anew. Make your own changes with `systemctl edit`.\n"


def program_drop_in(unit: str) -> bytes:
    """Have a unit run this very installation, even if that is in a home folder."""
    start = "ExecStart=hsdaemon "
    arguments = next(line for line in unit.splitlines() if line.startswith(start))[len(start) :]
    packages = (Path(package.__path__[0]).parent for package in (hsdaemon, hsdrivers))
    folders = {*packages, Path(sys.prefix), Path(sys.base_prefix), Path(sys.base_prefix).resolve()}
    outermost = (f for f in sorted(folders) if not folders.intersection(f.parents))
    lines = ["ExecStart=", f"ExecStart={_quoted(sys.executable)} -P -m hsdaemon {arguments}"]
    lines += [f"BindReadOnlyPaths={_quoted(f)}" for f in outermost if _is_hidden(f)]
    return _drop_in(lines)


def folders_drop_in(folders: Iterable[Path]) -> bytes:
    """Let a unit write to further folders. It still starts while one is unmounted."""
    return _drop_in(
        f"{'BindPaths' if _is_hidden(f) else 'ReadWritePaths'}=-{_quoted(f)}" for f in folders
    )


def _drop_in(lines: Iterable[str]) -> bytes:
    return (_HEAD + "\n".join(["[Service]", *lines, ""])).encode()


def _is_hidden(folder: Path) -> bool:
    return any(map(folder.is_relative_to, _HIDDEN))


def _quoted(path: Path | str) -> str:
    return json.dumps(str(path), ensure_ascii=False).replace("%", "%%")
