"""The live view in a terminal. It is an ordinary client of the daemon."""

import math
import time
from threading import Event

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from hsdaemon.affect import AXES
from hsdaemon.cli.common import status_notes
from hsdaemon.client import Estimate, StatusFeed, Subscriber

STALE_S = 2.0
STATUS_STALE_S = 3.0
HALF_BAR = 9
CLEAR_TREND = 0.65
_COLOURS = {"arousal": "dark_orange", "pleasure": "deep_sky_blue1", "stance": "orchid"}


def show(address: str, stop: Event, title: str) -> None:
    """Redraw until ``stop``. Into a pipe or a file, write a line per person each second."""
    console = Console()
    people: dict[str, tuple[Estimate, float]] = {}
    periods_s: dict[str, float] = {}
    draw_at, status, status_at = 0.0, None, math.inf
    with (
        Subscriber(address) as subscriber,
        StatusFeed(address) as statuses,
        Live(console=console, auto_refresh=False) as live,
    ):
        while not stop.is_set():
            if estimate := subscriber.receive(0.1):
                before = people.get(estimate.person, (estimate,))[0]
                periods_s[estimate.person] = estimate.unix - before.unix
                people[estimate.person] = estimate, time.monotonic()
            if (now := time.monotonic()) < draw_at:
                continue
            draw_at = now + (0.1 if console.is_terminal else 1.0)
            rows = [
                (latest, now - heard_at > STALE_S + 2 * min(periods_s[person], 10))
                for person, (latest, heard_at) in sorted(people.items())
            ]
            if (newest := statuses.latest()) is not status:
                status, status_at = newest, now
            is_silent = now - status_at > STATUS_STALE_S
            notes = ["the daemon is silent"] if is_silent else status_notes(status)
            if console.is_terminal:
                body = _table(rows) if rows else Text(f"Waiting for a daemon at {address}")
                live.update(Group(Text(title, "bold"), body, *map(Text, notes)), refresh=True)
            else:
                lines = [_line(*row) for row in rows] or [f"waiting for a daemon at {address}"]
                console.out(*lines, *notes, sep="\n", highlight=False)


def _table(rows: list[tuple[Estimate, bool]]) -> Table:
    table = Table("person", "estimate", "quality, weight", show_lines=True)
    for estimate, is_stale in rows:
        if is_stale:
            table.add_row(Text(f"{estimate.person}\nstale"), "none comes any more", style="dim")
            continue
        axes = Text("\n").join(_axis(estimate, axis) for axis in AXES)
        if emotion := _emotion(estimate):
            axes.append(f"\n{'emotion':<9}{emotion}")
        if estimate.why:
            axes.append(f"\n{estimate.why}", "italic")
        channels = "\n".join(
            f"{name:<7} {report['quality']:4.0%} {report['weight']:4.0%}"
            for name, report in estimate.channels.items()
        )
        table.add_row(Text(f"{estimate.person}\n{estimate.state}"), axes, Text(channels))
    return table


def _axis(estimate: Estimate, axis: str) -> Text:
    if (value := getattr(estimate, axis)) is None:
        return Text(f"{axis:<9}unknown", "dim")
    length = round(abs(value) * HALF_BAR)
    left, right = ("█" * length, "") if value < 0 else ("", "█" * length)
    bar = f"{left:·>{HALF_BAR}}│{right:·<{HALF_BAR}}"
    numbers = f" {value:+.2f} ±{estimate.sd[axis]:.2f}{_trend(estimate, axis)}"
    return Text.assemble(f"{axis:<9}", (bar, _COLOURS[axis]), numbers, no_wrap=True)


def _trend(estimate: Estimate, axis: str) -> str:
    """Give the likelier direction and its probability, unless it is much like a toss-up."""
    rise = (estimate.trend or {}).get(axis, 0.5)
    likelier = min(max(rise, 1 - rise), 0.99)  # Rounding must not make it certain.
    return f" {'↑' if rise > 0.5 else '↓'}{likelier:.0%}" if likelier >= CLEAR_TREND else ""


def _emotion(estimate: Estimate) -> str:
    name, chances = estimate.emotion, estimate.emotions
    return f"{name} {chances[name]:.0%}" if name and chances else ""


def _line(estimate: Estimate, is_stale: bool) -> str:
    if is_stale:
        return f"{estimate.person} stale"
    values = ((axis, getattr(estimate, axis)) for axis in AXES)
    known = [f"{axis} {x:+.2f}{_trend(estimate, axis)}" for axis, x in values if x is not None]
    parts = estimate.person, estimate.state, *known, _emotion(estimate), estimate.why
    return "  ".join(filter(None, parts))
