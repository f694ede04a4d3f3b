"""Charts whose shapes stretch with the page while their text keeps its size.

Shapes are SVG and text is HTML, so that labels in any script use the reader's own fonts.
Series differ by their dashes, and stretches by their words and patterns, as well as by colour.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hsdaemon.analysis.report.markup import Html, clock, join, number, tag
from hsdaemon.dsp.kernel import Floats

WIDTH, HEIGHT = 2000, 200
STYLES = 4
"""Lines have this many looks."""
_CLOCK_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600)


class Axis(NamedTuple):
    """A range, and the values on it that get a label."""

    low: float
    high: float
    ticks: Sequence[tuple[float, str]] = ()

    def share(self, value: float) -> float:
        """Place a value from 0 to 1."""
        return min(max((value - self.low) / (self.high - self.low), 0.0), 1.0)

    def shares(self, values: Floats) -> Floats:
        """Place values from 0 to 1, leaving NaN as it is."""
        return np.clip((values - self.low) / (self.high - self.low), 0, 1)


class Line(NamedTuple):
    """A series. NaN breaks it."""

    name: str
    x: Floats
    y: Floats
    spread: Floats | None = None
    """How far a band reaches to either side."""


class Stretch(NamedTuple):
    """A part of a lane."""

    start: float
    end: float
    look: str
    """A class of the style sheet, such as an emotion or a tone."""
    text: str = ""


def value_axis(low: float, high: float) -> Axis:
    """Widen a range to round numbers."""
    room = max(high - low, 0.05 * abs(high), 1e-3)
    low, high = (low + high - room) / 2, (low + high + room) / 2
    power = 10.0 ** math.floor(math.log10(room / 3))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= room / 3)
    first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
    values = [step * at for at in range(first, last + 1)]
    return Axis(values[0], values[-1], [(value, number(value, ".6g")) for value in values])


def time_axis(start: float, end: float) -> Axis:
    """Label the time since ``start``."""
    span_s = max(end - start, 1.0)
    days_s = 86400 * math.ceil(span_s / 7 / 86400)
    step_s = next((step for step in _CLOCK_STEPS_S if span_s / step <= 7), days_s)
    ticks = [(start + at, clock(at)) for at in range(0, math.floor(span_s) + 1, step_s)]
    return Axis(start, start + span_s, ticks)


def line_chart(
    title: str, x: Axis, lines: Sequence[Line], y: Axis | None = None, rules: Iterable[float] = ()
) -> Html:
    """Draw lines, with upright ``rules`` behind them. Give nothing if no value is known."""
    if not (lines := [line for line in lines if np.isfinite(line.y).any()]):
        return Html()
    y = y or value_axis(
        min(float(np.nanmin(line.y)) for line in lines),
        max(float(np.nanmax(line.y)) for line in lines),
    )
    levels = "".join(f"M0 {HEIGHT * (1 - y.share(value)):.0f}H{WIDTH}" for value, _ in y.ticks)
    uprights = "".join(dict.fromkeys(f"M{WIDTH * x.share(at):.0f} 0V{HEIGHT}" for at in rules))
    shapes = [tag("path", d=levels, class_="grid"), tag("path", d=uprights, class_="rule")]
    keys = []
    for place, line in enumerate(lines):
        look = f"series-{place % STYLES}"
        shapes += _draw(line, x, y, look)
        sample = tag("svg", tag("path", d="M0 5H26", class_=f"line {look}"), width=26, height=10)
        keys += [tag("span", sample, line.name, class_="key")] if line.name else []
    drawing = tag(
        "svg",
        *shapes,
        viewBox=f"0 0 {WIDTH} {HEIGHT}",
        preserveAspectRatio="none",
        role="img",
        aria_label=title,
    )
    labels = (
        tag("span", text, class_="level", style=f"bottom:{y.share(value):.1%}")
        for value, text in y.ticks
    )
    return row(join(tag("b", title), *keys), "plot", drawing, *labels)


def ruler(x: Axis, title: str = "") -> Html:
    """Label the axis that the rows above or below share."""
    ticks = (tag("span", text, style=f"left:{x.share(value):.2%}") for value, text in x.ticks)
    return row(title, "ruler", *ticks)


def lane(title: str, x: Axis, stretches: Iterable[Stretch], kind: str = "lane") -> Html:
    """Draw stretches side by side. Each shows its text if there is room, and when pointed at."""
    blocks = []
    for start, end, look, text in stretches:
        left, width = x.share(start), x.share(end) - x.share(start)
        when = f"{clock(max(start - x.low, 0))} to {clock(max(end - x.low, 0))}"
        blocks.append(
            tag(
                "div",
                tag("span", text) if text and width > 0.01 else "",
                class_=look,
                style=f"left:{left:.2%};width:{width:.2%}",
                title=f"{text or look}, {when}",
            )
        )
    return row(title, kind, *blocks)


def flags(title: str, x: Axis, moments: Iterable[tuple[float, str]], most: int = 12) -> Html:
    """Label moments. Those with no room of their own are counted on the one before."""
    groups: list[tuple[float, list[str]]] = []
    for at, text in sorted(moments):
        if not groups or x.share(at) - groups[-1][0] > 1 / most:
            groups.append((x.share(at), []))
        groups[-1][1].append(f"{clock(max(at - x.low, 0))} {text}")
    if not groups:
        return Html()
    if groups[1:] and groups[-2][0] > 1 - 2 / most:  # Too near the end for two labels.
        _, last = groups.pop()
        groups[-1][1].extend(last)
    places = [place for place, _ in groups]
    boxes = [(left, right, "") for left, right in pairwise([*places, 1.0])]
    if places[-1] > 1 - 1 / most:  # The last label has room only to its left.
        before = places[-2] if places[1:] else 0.0
        middle = (before + places[-1]) / 2
        boxes[-2:] = [(before, middle, "")] * bool(places[1:]) + [(middle, places[-1], "leftward")]
    labels = (
        tag(
            "div",
            tag("span", texts[0].partition(" ")[2]),
            tag("small", f" +{len(texts) - 1}") if texts[1:] else "",
            class_=look or None,
            style=f"left:{left:.2%};width:{right - left:.2%}",
            title="\n".join(texts[:20]),
        )
        for (left, right, look), (_, texts) in zip(boxes, groups, strict=True)
    )
    return row(title, "flags", *labels)


def legend(looks: Iterable[str], title: str = "") -> Html:
    """Name the looks of lanes."""
    keys = (tag("span", tag("i", class_=look), look, class_="key") for look in looks)
    return tag("p", tag("b", title, class_="key") if title else "", *keys, class_="legend")


def row(title: str, kind: str, *content: str) -> Html:
    """Put a title beside a chart, so that the charts of a section line up."""
    parts = tag("div", title, class_="title"), tag("div", *content, class_=kind)
    return tag("div", *parts, class_="row")


def _draw(line: Line, x: Axis, y: Axis, look: str) -> list[Html]:
    def points(across: Floats, up: Floats) -> str:
        pairs = np.column_stack((WIDTH * x.shares(across), HEIGHT * (1 - y.shares(up))))
        return " ".join(map(str, pairs.round().astype(int).ravel().tolist()))

    edges = np.flatnonzero(np.diff(np.isfinite(line.y), prepend=False, append=False))
    stroke = band = ""
    for first, last in edges.reshape(-1, 2):
        across, up = line.x[first:last], line.y[first:last]
        stroke += f"M{points(across, up)}h0"  # A step of nothing makes a lone point a dot.
        if line.spread is not None:
            spread = np.nan_to_num(line.spread[first:last])
            band += f"M{points(across, up + spread)} {points(across[::-1], (up - spread)[::-1])}z"
    return [
        tag("path", d=band, class_=f"band {look}"),
        tag("path", d=stroke, class_=f"line {look}"),
    ]
