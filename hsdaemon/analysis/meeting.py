"""What ``analyze`` writes of people together: the tone, everyone's events, and who spoke."""

import csv
import math
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from hsdaemon.affect import Event
from hsdaemon.analysis.tables import Tables, begin_table
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import ROOM
from hsdaemon.engine.person import Result
from hsdaemon.group.tone import GROUP, KEYS, Tone


class Meeting:
    """Writes ``group.csv`` and ``changes.csv`` while ``files`` is open, and sums them up."""

    def __init__(self, folder: Path, files: ExitStack, tables: Tables, engine: Engine) -> None:
        self._tables, self._engine = tables, engine
        tones = begin_table(files, folder / "group.csv", *KEYS)
        changes = begin_table(files, folder / "changes.csv", "t", "person", "emotion", "strength")
        self._tones = csv.writer(tones, lineterminator="\n")
        self._changes = csv.writer(changes, lineterminator="\n")
        self._start, self._end = math.inf, -math.inf
        self._final: Tone = dict.fromkeys(KEYS)
        self._speaking_s: dict[str, float] = {}
        self._change_counts = Counter[str]()

    def add(self, result: Result) -> None:
        """Take a tick of anyone's."""
        self._end = result.estimate.t
        if self._end < self._start:
            self._start = self._end
        if result.events:
            self._add_events(result.estimate.person, result.events)
        if tone := result.group:
            self._tones.writerow([_cell(tone[key]) for key in KEYS])
            if tone["people"] > 1:
                self._final = tone

    def finish(self) -> None:
        """End the turns of those who were still speaking."""
        for person in self._engine.people.values():
            for name, channel in person.channels.items():
                if turns := getattr(channel, "turns", None):
                    events: list[Event] = []
                    turns.close(name, events)
                    self._speaking_s.setdefault(person.name, 0.0)
                    self._add_events(person.name, events)

    def notes(self) -> list[str]:
        """Warn of a tone that nothing but faces speaks for."""
        note = "the group's tone is from faces alone, which can make a tense meeting look positive"
        return [note] if self._final["faces_only"] else []

    def span(self) -> dict[str, float | None]:
        """Give the first tick and the last."""
        span = {"start": self._start, "end": self._end, "duration_s": self._end - self._start}
        return {key: round(t, 4) if math.isfinite(t) else None for key, t in span.items()}

    def of_person(self, person: str) -> dict[str, Any]:
        """Count changes, and speaking time if there was anything to hear."""
        speaking_s = round(self._speaking_s.get(person, 0.0), 2)
        was_heard = person in self._speaking_s or ROOM in self._speaking_s
        return {
            "changes": self._change_counts[person],
            "speaking_s": speaking_s if was_heard else None,
        }

    def of_group(self) -> dict[str, Any]:
        """Give the tone when two people were last present, and the speech that was nobody's."""
        final = {key: self._final[key] for key in KEYS}
        rounded = {key: round(v, 4) for key, v in final.items() if isinstance(v, float)}
        return final | rounded | self.of_person(ROOM) | {"changes": self._change_counts[GROUP]}

    def _add_events(self, person: str, events: list[Event]) -> None:
        for event in events:
            owner = GROUP if event.channel == GROUP else person
            if event.kind == "change":
                strength = self._engine.gathering.strength_of_change(owner)
                self._changes.writerow(map(_cell, (event.t, owner, event.value, strength)))
                self._change_counts[owner] += 1
            elif event.kind == "speech":
                self._speaking_s[owner] = self._speaking_s.get(owner, 0.0) + float(event.value or 0)
            self._tables.add_events(owner, [event])


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.4f}" if isinstance(value, float) else value
