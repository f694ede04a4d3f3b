"""What a recording says of the daemon that made it."""

import platform
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hsdaemon.config.file import Config

_PACKAGE = Path(__file__).parents[1]
_ENGINE = (
    "affect.py",
    "signals.py",
    "dsp",
    "channels",
    "fusion",
    "dynamics",
    "group",
    "engine",
    "models",
)
_LIBRARIES = ("hsdaemon", "numba", "numpy", "pylsl", "scipy")


def make_manifest(config: Config, participants: dict[str, str | None]) -> dict[str, Any]:
    """Describe the daemon and who sits in its seats."""
    settings = config.model_dump(mode="json", fallback=str)
    for source, table in zip(config.source, settings["source"], strict=True):
        for key, value in table["device"].items():
            if "://" in str(value):  # An address may hold a password, which a title leaves out.
                table["device"][key] = source.device.title
    return {**installation(), "participants": participants, "config": settings}


def is_same_engine(manifest: dict[str, Any]) -> bool:
    """Tell whether this installation computes what the recording's did, from the same state."""
    return all(manifest.get(key) == installation()[key] for key in ("engine", "models"))


@cache
def installation() -> dict[str, Any]:
    """Give versions, and hashes of the engine's code and of each model.

    A daemon calls this as it starts, since an upgrade may replace the files while it runs.
    """
    parts = [_PACKAGE / name for name in _ENGINE]
    code = [file for part in parts for file in sorted(part.rglob("*.py")) or [part]]
    models = (file for file in sorted((_PACKAGE / "models").iterdir()) if file.is_file())
    return {
        "versions": {"python": platform.python_version()} | {n: version(n) for n in _LIBRARIES},
        "engine": _digest(code),
        "models": {
            file.name: _digest([file]) for file in models if file.suffix not in (".py", ".md")
        },
    }


def _digest(files: Iterable[Path]) -> str:
    return sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
