"""What ``train`` and ``evaluate`` found, in the files of every target."""

import json
import math
from pathlib import Path
from typing import Any

from hsdaemon.analysis.saving import write_whole

SCORES, REPORT = "scores.json", "report.html"


def write_findings(out: Path, scores: dict[str, Any], report: str) -> None:
    """Write the scores and the page."""
    write_whole(out / SCORES, json.dumps(_as_data(scores), indent=2) + "\n")
    write_whole(out / REPORT, report)


def write_model(path: Path, text: str, table: str, key: str) -> list[str]:
    """Write a model, and give the lines of a configuration that runs it."""
    write_whole(path, text + "\n")
    return [f"[{table}]", f"{key} = {json.dumps(str(path.absolute()), ensure_ascii=False)}"]


def _as_data(part: Any) -> Any:
    """Name the parts of tuples, and round away what differs between processors."""
    if hasattr(part, "_asdict"):
        part = part._asdict()
    if isinstance(part, dict):
        return {key: _as_data(own) for key, own in part.items()}
    if isinstance(part, float):
        return round(part, 4) if math.isfinite(part) else None
    return part
