"""The group's part of the report: its tone, a lane for each person, and who spoke."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from hsdaemon.affect import EMOTIONS
from hsdaemon.analysis.report import charts
from hsdaemon.analysis.report.bins import Bins
from hsdaemon.analysis.report.charts import Axis, Stretch
from hsdaemon.analysis.report.happenings import Happenings
from hsdaemon.analysis.report.markup import (
    UNKNOWN,
    Html,
    aside,
    clock,
    join,
    meter,
    notes,
    number,
    table,
    tag,
    tiles,
)
from hsdaemon.analysis.report.person import SIGNED, emotion_lane, swatch
from hsdaemon.analysis.results import Response, read_rows
from hsdaemon.engine.inputs import ROOM
from hsdaemon.group.tone import GROUP, TONES

_SHARE = Axis(0, 1, [(0, "0"), (0.5, "0.5"), (1, "1")])
_CHARTS = {
    "Share of the room": (_SHARE, {"positive": "positive", "negative": "negative"}),
    "Divergence": (_SHARE, {"divergence": ""}),
    "Moving together": (SIGNED, {"arousal_synchrony": "arousal", "heart_synchrony": "heart rate"}),
}
"""By title: the axis, and the name of each column's line."""


def read_group(folder: Path) -> Bins:
    """Thin out ``group.csv``."""
    bins, columns = Bins(), [column for _, lines in _CHARTS.values() for column in lines]
    for row in read_rows(folder / "group.csv"):
        if (t := float(row["t"])) >= bins.due:
            values = [((column, ""), float(row[column])) for column in columns if row[column]]
            values += [(("tone", tone), row["tone"] == tone) for tone in TONES]
            values += [(("faces_only", ""), row["faces_only"] == "true")]
            bins.add(t, values)
    return bins


def outcome(summary: Mapping[str, Any], group: Bins) -> Iterator[Html]:
    """Give the final tone, and what it rests on."""
    last = summary["group"]
    basis = "faces alone" if last["faces_only"] else last["basis"] or UNKNOWN
    yield tiles(
        [
            ("Tone of the last 20 s", swatch(last["tone"]) if last["tone"] else UNKNOWN),
            ("Strength", number(last["strength"])),
            ("People", str(len(summary["people"]))),
            ("Judged from", basis.replace("+", ", ")),
        ]
    )
    if not last["faces_only"] and (share := group.mean(("faces_only", ""))) >= 0.1:
        yield notes([f"For {100 * share:.0f} % of the time, the tone is from faces alone."])


def lanes(
    x: Axis,
    group: Bins,
    people: Mapping[str, Bins],
    changes: Mapping[str, Sequence[Response]],
    happenings: Happenings,
) -> Iterator[Html]:
    """Put the tone above everyone's emotions, changes and speech."""
    yield charts.flags("Markers", x, happenings.markers_of(ROOM))
    yield charts.flags("The group changes to", x, [(t, name) for t, _, name in changes[GROUP]])
    yield tag("div", charts.lane(tag("b", "Tone"), x, group.strongest("tone")), class_="tone")
    for person, bins in people.items():
        arousal = bins.line("arousal", ("arousal", "mean"), ("arousal", "sd"))
        lane = (
            emotion_lane(tag("b", person), x, bins, changes[person])
            or charts.line_chart(person, x, [arousal], SIGNED)
            or charts.lane(tag("b", person), x, [])
        )
        yield tag("div", lane, _speech("speaks", x, happenings.speech[person]), class_="seat")
    if unclear := _speech("speaker unclear", x, happenings.speech[ROOM]):
        yield tag("div", unclear, class_="seat")
    yield charts.ruler(x)
    has_emotions = any(bins.parts("emotion") for bins in people.values())
    keys = charts.legend(TONES, "Tone"), charts.legend(EMOTIONS, "People") if has_emotions else ""
    reading = aside("A lane shows the likeliest emotion, and a flag above it a change that held.")
    yield charts.row("", "", *keys, reading if has_emotions else "")
    for title, (y, names) in _CHARTS.items():
        lines = [group.line(name, (column, "")) for column, name in names.items()]
        yield charts.line_chart(title, x, lines, y)
    yield charts.ruler(x)


def roll(
    summary: Mapping[str, Any], changes: Mapping[str, Sequence[Response]], happenings: Happenings
) -> Iterator[Html]:
    """Compare the people, and their shares of the talk."""
    spoken = {
        person: sum(end - start for start, end, _, _ in happenings.speech[person])
        for person in (*summary["people"], ROOM)
    }
    total_s = sum(spoken.values())

    def talk(person: str) -> str:
        return (
            join(meter(spoken[person] / total_s), f", {clock(spoken[person])}")
            if total_s
            else UNKNOWN
        )

    rows = [
        (
            person,
            talk(person),
            str(len(changes[person])) if own["emotion"] else UNKNOWN,
            own["emotion"] or UNKNOWN,
            *(number(own[axis], "+.2f") for axis in ("arousal", "pleasure")),
        )
        for person, own in summary["people"].items()
    ]
    rows += [("speaker unclear", talk(ROOM), "", "", "", "")] if spoken[ROOM] else []
    header = "Person", "Speaking time", "Changes", "Likeliest emotion", "Arousal", "Pleasure"
    yield tag("h3", "Person by person")
    yield table(header, rows)
    yield aside(
        "People must be told that they are analysed. The EU AI Act, Article 5(1)(f), forbids"
        " inferring emotions at work and in education, except for medical or safety reasons."
    )


def _speech(title: str, x: Axis, turns: Sequence[Stretch]) -> Html:
    joined: list[Stretch] = []
    for turn in sorted(turns):
        if joined and x.share(turn.start) - x.share(joined[-1].end) < 0.001:  # Too close to see.
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, turn.end))
        else:
            joined.append(turn)
    return charts.lane(tag("small", title), x, joined, "strip") if joined else Html()
