"""``epochs.csv``, the whole study in one table, and the dictionary of its columns."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from hsdaemon.affect import AXES, EMOTIONS
from hsdaemon.analysis.epochs import Row
from hsdaemon.analysis.saving import as_csv, write_whole
from hsdaemon.analysis.tables import as_text

TABLE, DICTIONARY = "epochs.csv", "epochs_dictionary.csv"
COLUMNS = {
    "file": "the recording, as it was given",
    "results": "the folder with its other tables",
    "person": "the seat",
    "participant": "who sat there, from the recording or from sub-... in its name",
    "condition": "the marker's text; empty for the whole of a file without markers",
    "start": "when its first stretch began, on the recording's clock",
    "end": "when its last stretch ended",
    "stretches": "how often the condition came; the row pools them all",
    "duration_s": "their length together",
    "valid_share": "share of that time with a usable signal that can speak to an axis",
    "answered_share": "share of that time with an estimate",
    "channels": "those that contributed to the estimate, with spaces between",
    **{axis: f"mean of the {axis} estimates, from -1 to 1" for axis in AXES},
    **{
        f"{axis}_sd": f"mean uncertainty (standard deviation) of one {axis} estimate"
        for axis in AXES
    },
    "emotion": "the emotion with the highest mean probability",
}
_EMOTION_COLUMNS = {f"{name}_p": f"mean probability of {name}" for name in EMOTIONS}
_UNITS = {
    **{"start": "s", "end": "s", "_per_s": "1/s", "_s": "s"},
    **{"_ms": "ms", "_bpm": "1/min", "_per_min": "1/min"},
    **{"_us": "uS", "_mv": "mV", "_uv2": "uV^2", "_c": "degC", "_g": "g", "_pct": "%"},
    **{"_hz": "Hz", "_db": "dB", "_share": "0 to 1", "weight": "0 to 1", "_p": "0 to 1"},
}


def write_study(out: Path, rows: Sequence[Row], channel_columns: Mapping[str, str]) -> None:
    """Write both tables. ``channel_columns`` gives the meaning of each channel's columns."""
    has_emotions = any(row["emotion"] for row in rows)
    columns = COLUMNS | (_EMOTION_COLUMNS if has_emotions else {}) | dict(channel_columns)
    cells = ([_cell(name, row.get(name)) for name in columns] for row in rows)
    write_whole(out / TABLE, as_csv([columns, *cells]))
    entries = ((name, _unit(name), meaning) for name, meaning in columns.items())
    write_whole(out / DICTIONARY, as_csv([("column", "unit", "meaning"), *entries]))


def _cell(name: str, value: str | float | None) -> str:
    if value is None or isinstance(value, str):
        return as_text(value or "")
    if math.isnan(value):
        return ""
    return f"{value:.4f}" if name in ("start", "end") else f"{value:.6g}"


def _unit(name: str) -> str:
    return next((unit for ending, unit in _UNITS.items() if name.endswith(ending)), "")
