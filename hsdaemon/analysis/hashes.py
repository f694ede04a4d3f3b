"""What a file's results depend on, so that they are reused only while all of it is the same."""

import json
from collections.abc import Iterable
from functools import cache
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

import hsdrivers
from hsdaemon.analysis.results import SUMMARY, read_summary
from hsdaemon.analysis.saving import write_whole
from hsdaemon.config.file import Config
from hsdaemon.perceivers.catalogue import file_models, sound_models
from hsdaemon.recording.manifest import installation
from hsdaemon.recording.routing import is_xdf

_PACKAGES = Path(__file__).parents[1], Path(hsdrivers.__file__).parent
_LIVE_ONLY = {"zmq", "web", "outputs", "recording"}


def hashes_of(path: Path, config: Config, *settings: object) -> dict[str, str]:
    """Hash a recording and all that bears on its results, with any further ``settings``."""
    tables = config.model_dump(mode="json", fallback=str, exclude=_LIVE_ONLY)
    lab_model = tables.pop("models")
    used = sound_models(config) if is_xdf(path) else file_models([path], config)
    fetched = [file for m in used if m.is_fetched and m.has_libraries for file in m.paths()]
    files = sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
    return {
        # A name says who was recorded, and which sources apply.
        "input": _of_data([path.name, *((file.name, _of_file(file)) for file in files)]),
        "configuration": _of_data([tables, settings]),
        "version": version_hash(),
        "models": _of_data([installation()["models"], lab_model, *map(_of_model_file, fetched)]),
    }


@cache
def version_hash() -> str:
    """Hash our code and its models, and the versions of the libraries that compute."""
    versions = installation()["versions"]
    code = [file for package in _PACKAGES for file in sorted(package.rglob("*.py"))]
    libraries = [versions[name] for name in ("hsdaemon", "numba", "numpy", "scipy")]
    return _of_data([libraries, installation()["models"], *map(_of_file, code)])


def is_current(folder: Path, hashes: dict[str, str], needed: Iterable[str]) -> bool:
    """Tell whether a folder's results were made from the same, and are still as written."""
    summary = _read_summary(folder)
    sizes = summary.get("sizes")
    if summary.get("hashes") != hashes or not isinstance(sizes, dict):
        return False
    return sizes.keys() >= set(needed) and sizes.items() <= _sizes(folder).items()


def seal(folder: Path, hashes: dict[str, str]) -> None:
    """Note the hashes. It is the last step, so that a run that was cut short never counts."""
    _write_summary(folder, _read_summary(folder) | {"hashes": hashes, "sizes": _sizes(folder)})


def unseal(folder: Path) -> None:
    """Take the hashes out before a folder's files are replaced one by one."""
    summary = _read_summary(folder)
    if summary.pop("hashes", None):
        _write_summary(folder, summary)


def _sizes(folder: Path) -> dict[str, int]:
    files = (file for file in sorted(folder.iterdir()) if file.is_file())
    return {file.name: file.stat().st_size for file in files if SUMMARY not in file.name}


def _read_summary(folder: Path) -> dict[str, Any]:
    try:
        return read_summary(folder)
    except OSError, ValueError, TypeError:
        return {}


def _write_summary(folder: Path, summary: dict[str, Any]) -> None:
    write_whole(folder / SUMMARY, json.dumps(summary, indent=2) + "\n")


def _of_data(data: object) -> str:
    return sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


def _of_file(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, xxh3_128).hexdigest()


def _of_model_file(path: Path) -> str:
    return _of_unchanged_file(path, path.stat().st_mtime_ns)


@cache
def _of_unchanged_file(path: Path, changed_at_ns: int) -> str:
    """Read a large model once for the whole study."""
    return _of_file(path)
