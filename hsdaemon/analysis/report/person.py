"""One person's part of the report."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from hsdaemon.affect import AXES, EMOTIONS
from hsdaemon.analysis.epochs import Row
from hsdaemon.analysis.report import charts
from hsdaemon.analysis.report.bins import Bins
from hsdaemon.analysis.report.charts import Axis
from hsdaemon.analysis.report.courses import PLOTTED
from hsdaemon.analysis.report.happenings import LONGEST_LABEL, Happenings
from hsdaemon.analysis.report.markup import (
    UNKNOWN,
    Html,
    aside,
    clock,
    join,
    meter,
    number,
    table,
    tag,
    tiles,
)
from hsdaemon.analysis.report.variability import LEAST_INTERVALS, MEASURES, variability
from hsdaemon.analysis.results import Response

MOST_CONDITIONS = 40
MOST_RULES = 80
GOOD_QUALITY = 0.7
SIGNED = Axis(-1, 1, [(value, number(value, ".0f")) for value in (-1, 0, 1)])
_COMPARED = PLOTTED | {"rmssd_ms": "RMSSD (ms)", "responses_per_min": "Skin responses a minute"}


def headline(summary: Mapping[str, Any]) -> Html:
    """Give the means over the whole file."""
    known = [axis for axis in AXES if summary[axis] is not None]
    figures = [(f"Mean {axis}", number(summary[axis], "+.2f")) for axis in known]
    figures += [("Likeliest emotion", swatch(summary["emotion"]))] if summary["emotion"] else []
    return tiles([*figures, ("Time with an estimate", f"{100 * summary['answered_share']:.0f} %")])


def swatch(look: str) -> Html:
    """Name an emotion or a tone beside its colour."""
    return join(tag("i", class_=look), look)


def emotion_lane(title: str, x: Axis, bins: Bins, changes: Sequence[Response]) -> Html:
    """Show the likeliest emotion under its changes; nothing if no channel tells emotions."""
    if not (stretches := bins.strongest("emotion")):
        return Html()
    found = charts.flags("", x, [(change.t, change.emotion) for change in changes])
    return join(found, charts.lane(title, x, stretches))


def timelines(
    x: Axis, bins: Bins, markers: Sequence[tuple[float, str]], changes: Sequence[Response]
) -> Iterator[Html]:
    """Plot the estimates over the signals behind them."""
    rules = [t for t, _ in markers] if len(markers) <= MOST_RULES else []
    yield charts.flags("Markers", x, markers)
    for axis in AXES:
        line = bins.line("", (axis, "mean"), (axis, "sd"))
        yield charts.line_chart(axis.capitalize(), x, [line], SIGNED, rules)
    yield emotion_lane(tag("b", "Emotion"), x, bins, changes)
    for name, title in PLOTTED.items():
        lines = [bins.line(channel, (name, channel)) for channel in bins.parts(name)]
        yield charts.line_chart(title, x, lines, rules=rules)
    yield charts.ruler(x)
    if bins.parts("emotion"):
        yield charts.row("", "", charts.legend(EMOTIONS))


def comparison(rows: Sequence[Row]) -> Iterator[Html]:
    """Set the conditions side by side, if there are several."""
    if len(rows) < 2:
        return
    shown = rows[:MOST_CONDITIONS]
    known = dict.fromkeys(name for row in shown for name in row if _figure(row, name) is not None)
    axes = [axis for axis in AXES if axis in known]
    columns = [name for name in known if name.partition(".")[2] in _COMPARED]
    emotion = ["Emotion"] if any(row["emotion"] for row in shown) else []
    has_several = len({row["participant"] for row in rows}) > 1

    def name_of(row: Row) -> str:
        name = str(row["condition"] or "whole stay")[:LONGEST_LABEL]
        return f"{row['participant'] or 'unnamed'}: {name}" if has_several else name

    def estimates(row: Row) -> list[str]:
        return [
            name_of(row),
            clock(_figure(row, "duration_s") or 0),
            f"{100 * (_figure(row, 'valid_share') or 0):.0f} %",
            *(_on_axis(_figure(row, axis), _figure(row, f"{axis}_sd")) for axis in axes),
            *(str(row["emotion"] or UNKNOWN) for _ in emotion),
        ]

    def features(row: Row) -> list[str]:
        forms = {name: ".3f" if name.endswith("_mv") else ".1f" for name in columns}
        return [name_of(row), *(number(_figure(row, name), forms[name]) for name in columns)]

    yield tag("h3", "By condition")
    header = "Condition", "Length", "Usable", *map(str.capitalize, axes), *emotion
    yield table(header, map(estimates, shown))
    yield aside(
        "A dot is the mean estimate from \u22121 to 1, and its band the mean uncertainty of one"
        " estimate. That is no test of a difference. epochs.csv has every feature"
        + (f" and all {len(rows)} conditions." if len(rows) > len(shown) else ".")
    )
    if columns:
        parts = (name.partition(".") for name in columns)
        titles = (join(_COMPARED[feature], tag("small", channel)) for channel, _, feature in parts)
        yield table(("Condition", *titles), map(features, shown))


def quality(person: str, x: Axis, bins: Bins, happenings: Happenings) -> Iterator[Html]:
    """Show when each channel could be used, and how much it counted."""
    if not (channels := bins.parts("quality")):
        return
    yield tag("h3", "Signal quality")
    for channel in channels:
        is_good = bins.means(("quality", channel)) >= GOOD_QUALITY
        is_usable = bins.means(("usable", channel)) >= 0.5
        looks = np.select([is_good, is_usable], ["good", "fair"], "unusable").tolist()
        yield charts.lane(channel, x, bins.stretches(looks, labelled=False), "strip")
    yield charts.ruler(x)
    yield charts.row("", "", charts.legend(("good", "fair", "unusable")))
    if bins.parts("pitch_hz"):
        yield charts.row("", "", aside("A voice and its words are usable only around speech."))
    yield table(
        ("Channel", "Usable time", "Mean quality", "Share in the estimate", "Gaps"),
        (
            (
                channel,
                *(meter(bins.mean((what, channel))) for what in ("usable", "quality", "weight")),
                str(happenings.gaps[person, channel]),
            )
            for channel in channels
        ),
    )


def heart(
    person: str, stays: Sequence[tuple[float, str | None]], happenings: Happenings
) -> Iterator[Html]:
    """Give the variability of each sensor's beats, never mixing two participants."""
    rows = []
    for (owner, channel), flat in happenings.beats.items():
        if owner != person:
            continue
        beats = np.frombuffer(flat).reshape(-1, 2)
        for (start, participant), (end, _) in pairwise([*stays, (math.inf, None)]):
            found = variability(beats[(beats[:, 0] >= start) & (beats[:, 0] < end)])
            name = f"{participant or 'unnamed'}: {channel}" if len(stays) > 1 else channel
            rows.append([name, *(number(found.get(key), MEASURES[key][1]) for key in MEASURES)])
    if rows:
        yield tag("h3", "Heart-rate variability over the whole recording")
        yield table(["Channel", *(title for title, _ in MEASURES.values())], rows)
        yield aside(
            f"By NeuroKit2, from at least {LEAST_INTERVALS} normal intervals. LF and HF need two"
            " minutes without a hole. SDNN grows with the length of a recording, and an optical"
            " pulse gives more variability than an ECG."
        )


def _figure(row: Row, column: str) -> float | None:
    value = row.get(column)
    return value if isinstance(value, int | float) and math.isfinite(value) else None


def _on_axis(mean: float | None, sd: float | None) -> str:
    if mean is None or sd is None:
        return UNKNOWN
    low, high = SIGNED.share(mean - sd), SIGNED.share(mean + sd)
    band = tag("i", style=f"left:{low:.1%};width:{high - low:.1%}")
    dot = tag("b", style=f"left:{SIGNED.share(mean):.1%}")
    return join(tag("span", band, dot, class_="range"), number(mean, "+.2f"))
