"""``report.html``: one page of plots that needs no other file."""

import io
import re
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from hsdaemon.affect import AXES, EMOTIONS
from hsdaemon.analysis.digest import PLOTTED, Digest

MOST_POINTS = 2000
MOST_LABELS = 60
"""As many as fit side by side."""
_BESIDE_TITLE: dict[str, Any] = {
    **{"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0},
    **{"frameon": False, "fontsize": 8},
}
_NOT_IN_FONT = re.compile("[^ -~\u00a1-\u017f\u0391-\u03a1\u03a3-\u03c9\u0400-\u045f]")
_STYLE = """
body { font: 16px/1.5 system-ui; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
svg { width: 100%; height: auto }
"""


def write_report(path: Path, title: str, people: Mapping[str, Digest], notes: list[str]) -> None:
    """Plot each person's estimates over the signals behind them."""
    parts = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>',
        f"<style>{_STYLE}</style><h1>{escape(title)}</h1>",
        "<p>Estimates from bodily signals, not readings of feelings. A band is one standard"
        " deviation; a break in a line means that nothing was known.</p>",
        *(f"<p><strong>Note:</strong> {escape(note)}</p>" for note in notes),
    ]
    for person, digest in people.items():
        share = digest.summary()["answered_share"]
        parts += [
            f"<h2>{escape(person)}</h2><p>Estimated {share:.0%} of the time.</p>",
            _plot(digest),
        ]
    path.write_text("\n".join(parts) + "</html>\n", encoding="utf-8")


def _plot(digest: Digest) -> str:
    every = len(digest.times) // MOST_POINTS + 1
    series = {key: np.array(values)[::every] for key, values in digest.series.items()}
    series = {key: values for key, values in series.items() if np.isfinite(values).any()}
    names = list(dict.fromkeys(name for name, _ in series))
    if not names:
        return ""
    start = digest.times[0]
    minutes = (np.array(digest.times)[::every] - start) / 60
    figure = Figure(figsize=(10, 0.8 + 1.7 * len(names)), layout="constrained")
    plots = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
    for plot, name in zip(plots, names, strict=True):
        if name in AXES:
            mean, sd = series[name, "mean"], series[name, "sd"]
            plot.fill_between(minutes, mean - sd, mean + sd, alpha=0.2, linewidth=0)
            plot.plot(minutes, mean)
            plot.set_ylim(-1, 1)
        else:
            for channel in [channel for other, channel in series if other == name]:
                plot.plot(minutes, series[name, channel], label=channel)
            plot.legend(ncols=len(EMOTIONS), **_BESIDE_TITLE)
        plot.set_title(PLOTTED.get(name, name.capitalize()), loc="left")
        plot.spines[["top", "right"]].set_visible(False)
        places = [(marker.t - start) / 60 for marker in digest.markers]
        plot.vlines(places, 0, 1, transform=plot.get_xaxis_transform(), color="0.7", linewidth=0.7)
    for place, text in _spaced_labels(digest, start, minutes[-1] / MOST_LABELS):
        where = plots[0].get_xaxis_transform()
        plots[0].text(place, 0.03, text, rotation=90, size=8, parse_math=False, transform=where)
    plots[-1].set_xlabel(f"Minutes from t = {start:.1f} s")
    drawing = io.StringIO()
    figure.savefig(
        drawing, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
    )
    return "<svg" + drawing.getvalue().partition("<svg")[2]


def _spaced_labels(digest: Digest, start: float, room_min: float) -> list[tuple[float, str]]:
    """Label the markers. Those with no room of their own are counted on the one before."""
    groups: list[tuple[float, list[str]]] = []
    for place, text in sorted(((m.t - start) / 60, str(m.value)) for m in digest.markers):
        if not groups or place - groups[-1][0] > room_min:
            groups.append((place, []))
        groups[-1][1].append(_NOT_IN_FONT.sub(lambda odd: ascii(odd[0])[1:-1], text[:18])[:18])
    return [(place, first + f" +{len(more)}" * bool(more)) for place, (first, *more) in groups]
