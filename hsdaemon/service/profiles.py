"""The folder of participants' profiles: a JSON file each, which only its owner can read."""

import json
import os
from datetime import date
from glob import escape
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict, ValidationError

from hsdaemon.config.section import explain
from hsdaemon.errors import HsdaemonError
from hsdaemon.fusion.personal.memory import Memory

FORMAT = 1
MOST_BYTES = 4 << 20


class ProfileError(HsdaemonError):
    """A profile cannot be read or erased."""


class _Profile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: int
    day: date
    memory: Memory


def profile_path(folder: Path, participant: str) -> Path:
    """Give a participant's file, which is the same with or without ``sub-`` before the name."""
    return folder / f"sub-{quote(participant.removeprefix('sub-'), safe='')}.json"


def read_profile(path: Path) -> dict[str, Any]:
    """Give what is still true of a participant today; for a new one, an empty profile."""
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise ProfileError(f"{path} is larger than the 4 MB that a profile may be")
        table = json.loads(content)
        if isinstance(table, dict) and table.get("format", FORMAT) != FORMAT:
            raise ProfileError(f"{path} is not in profile format {FORMAT}; upgrade hsdaemon")
        profile = _Profile.model_validate(table)
    except FileNotFoundError:
        profile = _Profile(format=FORMAT, day=date.today(), memory=Memory())
    except OSError as error:
        raise ProfileError(f"cannot read {path}: {error.strerror}") from None
    except ValidationError as error:
        fault = ": ".join(filter(None, explain(error.errors()[0])))
        raise ProfileError(f"{path} is no profile: {fault[:200]}") from None
    except (ValueError, RecursionError) as error:
        raise ProfileError(f"{path} is not valid JSON: {error}") from None
    return still_true(profile.memory, profile.day)


def still_true(memory: Memory | dict[str, Any], day: date) -> dict[str, Any]:
    """Give what holds today of a visit that began on ``day``."""
    known = Memory.model_validate(memory)
    known = known if day == date.today() else known.on_another_day()
    return known.model_dump(mode="json") | {"is_profile": True}


def write_profile(path: Path, memory: dict[str, Any], day: date) -> None:
    """Replace the file whole, or leave it as it was."""
    content = json.dumps({"format": FORMAT, "day": day.isoformat(), "memory": memory})
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with NamedTemporaryFile("w", dir=path.parent, prefix=_part(path), delete=False) as file:
            file.write(content + "\n")
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(path)
    finally:
        _remove_parts(path)


def erase_profile(path: Path) -> bool:
    """Delete a profile, and what a crash has left of it. Tell whether there was one."""
    try:
        _remove_parts(path)
        path.unlink()
    except FileNotFoundError:
        return False
    except OSError as error:
        raise ProfileError(f"cannot erase {path}: {error.strerror}") from None
    return True


def _part(path: Path) -> str:
    return f".{path.name}+"


def _remove_parts(path: Path) -> None:
    for part in path.parent.glob(f"{escape(_part(path))}*"):
        part.unlink()
