"""Putting ``report.html`` together."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from hsdaemon.analysis.epochs import Row
from hsdaemon.analysis.report import meeting, person
from hsdaemon.analysis.report.charts import time_axis
from hsdaemon.analysis.report.courses import Courses
from hsdaemon.analysis.report.happenings import MOST_MARKERS, Happenings
from hsdaemon.analysis.report.markup import aside, clock, notes, page, section, tag
from hsdaemon.analysis.results import Response, read_changes, read_summary

_LEAD = (
    "Estimates from signals, not readings of feelings. A band is one standard deviation;"
    " a break in a line or a lane means that nothing was known."
)


def write_report(folder: Path, courses: Courses, epochs: Sequence[Row]) -> None:
    """Add the page to a folder whose tables and summary are complete."""
    summary, happenings = read_summary(folder), Happenings(folder)
    start, end = courses.span()
    x = time_axis(start, end)
    changes: defaultdict[str, list[Response]] = defaultdict(list)
    for change in read_changes(folder):
        changes[change.person].append(change)
    people = {name: courses.people[name] for name in summary["people"]}
    cards = []
    if (group := meeting.read_group(folder)).parts("tone"):
        parts = [
            *meeting.outcome(summary, group),
            *meeting.lanes(x, group, people, changes, happenings),
            *meeting.roll(summary, changes, happenings),
        ]
        cards.append(("The group", parts))
    for name, bins in people.items():
        stays = courses.stays[name]
        parts = [
            person.headline(summary["people"][name]),
            *person.timelines(x, bins, happenings.markers_of(name), changes[name]),
            *person.comparison([row for row in epochs if row["person"] == name]),
            *person.quality(name, x, bins, happenings),
            *person.heart(name, stays, happenings),
        ]
        seated = ", ".join(dict.fromkeys(participant for _, participant in stays if participant))
        cards.append((f"{name}: {seated}" if seated else name, parts))
    warnings = list(summary["notes"])
    if happenings.marker_count > MOST_MARKERS:
        warnings.append(f"only its first {MOST_MARKERS} markers are shown; events.csv has all")
    links = [tag("a", title, href=f"#part-{at}") for at, (title, _) in enumerate(cards)]
    html = page(
        summary["file"],
        _LEAD,
        notes(warnings),
        tag("nav", *links) if len(links) > 1 else "",
        *(section(title, *parts, anchor=f"part-{at}") for at, (title, parts) in enumerate(cards)),
        aside(
            f"{clock(end - start)} long. Times count from t = {start:.1f} s on the recording's"
            f" clock. Made by hsdaemon {summary['version']}."
        ),
    )
    (folder / "report.html").write_text(html, encoding="utf-8")
