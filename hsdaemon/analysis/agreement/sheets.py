"""Ratings from the files of ``annotate`` and from spreadsheets."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hsdaemon.analysis.agreement.grids import Grid, read_grids
from hsdaemon.analysis.agreement.words import EMOTION_OF, TONE_OF, plain, split_people
from hsdaemon.errors import RecordingError
from hsdaemon.group.tone import TONES

_NOTHING = ("", "-", "\u2013", "na", "n/a", "#n/a", "nan", "none", "null")
_AT_END = re.compile("(at )?(the )?end|(final|overall)( tone)?|tone")
_FOOTER = re.compile(r"(totals?|sum|count|mean|average|notes?)\W*|#.*")
_NUMBER = r"\d{1,9}(?:\.\d+)?(?:e[+-]?0?\d)?"
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,.]\d{3})+")
_CLOCK = re.compile(r"(?:(\d{1,3}):(?=[0-5]?\d:))?(\d{1,4}):([0-5]\d(?:\.\d+)?)")
_SPELT = re.compile(
    rf"(?:({_NUMBER}) ?h ?)?(?:({_NUMBER}) ?m(?:in)? ?)?(?:({_NUMBER}) ?s(?:ecs?|econds)?)?"
)
_MILLISECONDS = ("ms", "msec", "msecs", "milliseconds")
_UNITS_S = dict.fromkeys(_MILLISECONDS, 1e-3) | {"min": 60, "minutes": 60}


class Rating(NamedTuple):
    """A change at ``t``, the emotion of a whole clip, or a final tone. What is unsaid is empty."""

    video: str
    rater: str
    t: float | None = None
    person: str = ""
    emotion: str = ""
    word: str = ""
    strength: str = ""
    tone: str = ""
    video_length_s: float = 0.0


def read_ratings(path: Path) -> list[Rating]:
    """Read one file. Without a column for the rater, the sheet or the file names them."""
    ratings: list[Rating] = []
    try:
        grids = read_grids(path)
        for grid in grids:
            named = {"rater": path.stem}
            if len(grids) > 1:
                named["video" if grid.raters or "rater" in grid.columns else "rater"] = grid.sheet
            ratings += _ratings(grid, named)
    except OSError as error:
        raise RecordingError(f"cannot read {path}: {error.strerror}") from None
    except RecordingError as error:
        raise RecordingError(f"cannot read {path}: {error}") from None
    return ratings


def _ratings(grid: Grid, named: dict[str, str]) -> Iterator[Rating]:
    rows = list(_cells(grid, named))
    times = [cells["time"] for _, cells in rows if cells["time"]]
    _refuse_hours_for_minutes(times)
    if grid.time_unit not in _MILLISECONDS:
        _refuse_thousands(times)
    for number, cells in rows:
        try:
            yield from _interpret(cells, grid, is_timed=bool(times))
        except RecordingError as error:
            where = f"sheet {grid.sheet!r}, row" if grid.sheet else "line"
            raise RecordingError(f"{where} {number}: {error}") from None


def _cells(grid: Grid, named: dict[str, str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Give each row by column. A video or a rater is often named only in the first of its rows."""
    above = dict.fromkeys(("time", "subject", "length", *Rating._fields), "") | named
    labels = (row[at] for _, row in grid.rows for at in grid.raters.values() if at < len(row))
    kind = "tone" if "time" not in grid.columns and any(map(_is_only_tone, labels)) else "emotion"
    names = grid.columns.get("rater"), grid.columns.get("person")  # Na and Nan are names too.
    for number, row in grid.rows:
        texts = [c if at in names or plain(c) not in _NOTHING else "" for at, c in enumerate(row)]
        has_label = any(plain(text) in EMOTION_OF or plain(text) in TONE_OF for text in texts)
        if not has_label and _FOOTER.fullmatch(plain(next(filter(None, texts), ""))):
            continue
        given = {name: texts[at] for name, at in grid.columns.items() if any(texts[at : at + 1])}
        above |= {name: given[name] for name in ("video", "rater") if name in given}
        cells = above | given
        for rater, at in grid.raters.items():
            if any(texts[at : at + 1]):
                yield number, cells | {"rater": rater, kind: texts[at]}
        if not grid.raters:
            yield number, cells


def _is_only_tone(text: str) -> bool:
    return plain(text) in TONE_OF and plain(text) not in EMOTION_OF


def _interpret(cells: dict[str, str], grid: Grid, *, is_timed: bool) -> Iterator[Rating]:
    label, tone, when = (plain(cells[name]).rstrip(".") for name in ("emotion", "tone", "time"))
    if is_at_end := bool(_AT_END.fullmatch(when)):
        when = ""
    elif not when or label in TONE_OF:  # Otherwise Tone is someone's name.
        is_at_end = bool(_AT_END.fullmatch(plain(cells["person"])))
    if not tone and (is_at_end or (_is_only_tone(label) and not when)):
        label, tone = "", label
    label = label or plain(cells["word"])
    start = Rating(cells["video"], cells["rater"], _seconds(when, grid.time_unit) if when else None)
    if cells["length"]:
        start = start._replace(video_length_s=_seconds(plain(cells["length"]), ""))
    if tone:
        if tone not in TONE_OF:
            raise RecordingError(f"the tone {tone[:40]!r} is none of {', '.join(TONES)}")
        yield start._replace(tone=TONE_OF[tone])
    if not label:
        if when and not tone:
            raise RecordingError("it has a time but no emotion")
        return
    # Beside whole clips a subject is who was recorded, and no seat.
    column = "subject" if is_timed and "person" not in grid.columns else "person"
    people = cells[column]
    if is_timed and (not when or (column in grid.columns and not people)):
        raise RecordingError(f"{label[:40]!r} has no {'person' if when else 'time'}")
    if re.search(r"\d|[,;/+]", label):
        raise RecordingError(f"{label[:40]!r} should be one emotion, as a word")
    for person in split_people(people):
        yield start._replace(
            person=person,
            emotion=EMOTION_OF.get(label, label),
            word=cells["word"],
            strength=cells["strength"],
        )


def _seconds(text: str, unit: str) -> float:
    written = re.sub(r"(?<=\d)[ ',.](?=\d{3}[,.]\d+$)", "", text).replace(",", ".")
    if _THOUSANDS.fullmatch(text) and unit in _MILLISECONDS:
        written = re.sub("[,.]", "", text)
    if re.fullmatch(_NUMBER, written):
        if " " in unit and "." in written:
            raise RecordingError(f"the time {text!r} could be minutes or seconds; write it as 1:23")
        return float(written) * _UNITS_S.get(unit, 1)
    if match := _CLOCK.fullmatch(written) or _SPELT.fullmatch(written):
        hours, minutes, seconds = (float(part or 0) for part in match.groups())
        return 3600 * hours + 60 * minutes + seconds
    raise RecordingError(
        f"{text[:40]!r} is no time from the video's start; write it as 83.5, 1:23 or 0:01:23"
    )


def _refuse_thousands(times: list[str]) -> None:
    """Take 1,204 for a decimal unless it stands beside hundreds, or beside another decimal mark."""
    doubtful = [time for time in times if _THOUSANDS.fullmatch(time)]
    others = " ".join(time for time in times if not _THOUSANDS.fullmatch(time))
    decimal_marks = set(re.findall(r"([,.])\d+(?![\d,.])", others))
    has_hundreds = any(time.isdigit() and len(time) == 3 for time in times)
    marked = [time for time in doubtful if time[-4] not in decimal_marks]
    if marked and (has_hundreds or decimal_marks):
        raise RecordingError(
            f"the time {marked[0]!r} may have a thousands separator; save the times without one"
        )


def _refuse_hours_for_minutes(times: list[str]) -> None:
    clocks = [time for time in times if time.count(":") == 2]
    late = [time for time in clocks if time.partition(":")[0].strip("0")]
    if late and all(re.search(r":00(\.0+)?$", time) for time in clocks):
        raise RecordingError(
            f"times such as {late[0]!r} all end in :00, as when a spreadsheet takes 1:23 for hours"
            " and minutes. Format that column as h:mm and save it again, or give seconds"
        )
