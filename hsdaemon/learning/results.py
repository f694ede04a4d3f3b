"""Writing what ``train`` and ``evaluate`` found."""

import math
from pathlib import Path
from typing import Any

from hsdaemon.errors import RecordingError


def as_data(part: Any) -> Any:
    """Name the parts of tuples, and round away what differs between processors."""
    if hasattr(part, "_asdict"):
        part = part._asdict()
    if isinstance(part, dict):
        return {key: as_data(own) for key, own in part.items()}
    if isinstance(part, float):
        return round(part, 4) if math.isfinite(part) else None
    return part


def write_result(path: Path, text: str) -> None:
    """Replace a file at once, so that a daemon never reads half of it."""
    unfinished = path.with_name(f".{path.name}")
    try:
        unfinished.write_text(text, encoding="utf-8")
        unfinished.replace(path)
    except OSError as error:
        raise RecordingError(f"cannot write {path}: {error.strerror}") from None
