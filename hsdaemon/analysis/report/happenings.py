"""What the report reads back from a file's ``events.csv``."""

from array import array
from collections import Counter, defaultdict
from pathlib import Path

from hsdaemon.analysis.conditions import lines_for
from hsdaemon.analysis.report.charts import Stretch
from hsdaemon.analysis.results import as_written, read_rows
from hsdaemon.recording.markers import Marker, MarkerLine

MOST_MARKERS = 20_000
LONGEST_LABEL = 80


class Happenings:
    """Markers, speech, beats and gaps, by person."""

    def __init__(self, folder: Path) -> None:
        self.marker_count = 0
        self.speech: defaultdict[str, list[Stretch]] = defaultdict(list)
        self.beats: defaultdict[tuple[str, str], array[float]] = defaultdict(lambda: array("d"))
        """By person and channel: each beat's time, then the interval before it in ms."""
        self.gaps = Counter[tuple[str, str]]()
        self._markers: defaultdict[str, list[Marker]] = defaultdict(list)
        for row in read_rows(folder / "events.csv"):
            t, person, value = float(row["t"]), row["person"], row["value"]
            match row["kind"]:
                case "beat":
                    self.beats[person, row["channel"]].extend((t, float(value or "nan")))
                case "gap":
                    self.gaps[person, row["channel"]] += 1
                case "speech":
                    self.speech[person].append(Stretch(t, t + float(value), "speaking"))
                case "marker":
                    self._add_marker(person, t, as_written(value)[:LONGEST_LABEL])

    def markers_of(self, person: str) -> list[tuple[float, str]]:
        """Give the markers that set a person's conditions."""
        lines = [MarkerLine(owner, "", markers) for owner, markers in self._markers.items()]
        return [(t, text) for line in lines_for(person, lines) for t, text, _ in line.markers]

    def _add_marker(self, person: str, t: float, text: str) -> None:
        self.marker_count += 1
        if self.marker_count <= MOST_MARKERS:
            self._markers[person].append(Marker(t, text, None))
