"""What a run found, as data and in a few lines of words."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from hsdaemon.learning.lab.marks import CLOCK, UNTAUGHT, Marks
from hsdaemon.learning.scores import Interval
from hsdaemon.models.lab import LabModel


class Findings(NamedTuple):
    """All that the report tells."""

    model: LabModel
    is_given: bool
    """Whether the model was only scored, and not made here."""
    is_shuffled: bool
    unit: str
    """People or days."""
    groups: int
    seconds: int
    folds: int
    marks: dict[str, Marks]
    """By question."""
    choices: dict[tuple[str, str], Counter[str]]
    """By channel and question: in how many folds each input was chosen."""
    notes: list[str]

    @property
    def lead(self) -> str:
        """Say what was scored on what."""
        data = f"{self.seconds} labelled seconds of {self.groups} {self.unit}"
        how = f"Whole {self.unit} were left out, in {self.folds} folds."
        if self.is_given:
            how = f"The scores hold for new {self.unit} only if the model saw none of these."
        shuffled = " The labels were shuffled, so expect chance." * self.is_shuffled
        return f"Target: {self.model.target}, from {data}. {how}{shuffled}"

    def verdicts(self) -> Iterator[str]:
        """Warn of whatever a good-looking score could hide."""
        for question, marks in self.marks.items():
            scores = {reader: mark.per_second.value for reader, mark in marks.by_reader.items()}
            if not marks.beats_chance:
                yield f"{question}: the model is not shown to be better than chance"
            elif scores[CLOCK] >= scores[marks.headline]:
                yield f"{question}: elapsed time alone does as well; vary the conditions' order"
            if scores.get(UNTAUGHT, -1) >= scores[marks.headline]:
                yield f"{question}: the daemon does as well without this model"

    def scores(self) -> dict[str, Any]:
        """Give the content of ``scores.json``."""
        questions = {}
        for question, marks in self.marks.items():
            asked = {
                r: own[question] for r, own in self.model.classifiers.items() if question in own
            }
            questions[question] = marks._asdict() | {
                "beats_chance": marks.beats_chance,
                "methods": {reader: classifier.method for reader, classifier in asked.items()},
                "inputs": {reader: classifier.inputs for reader, classifier in asked.items()},
            }
        return {
            "target": self.model.target,
            "left_out": self.unit,
            "groups": self.groups,
            "seconds": self.seconds,
            "folds": self.folds,
            "shuffled": self.is_shuffled,
            "questions": questions,
            "notes": self.notes,
        }


def summarise(findings: Findings) -> Iterator[str]:
    """Give the scores as lines for a terminal."""
    yield findings.lead
    for question, marks in findings.marks.items():
        yield ""
        chance = f"chance {marks.chance:.2f}, and by luck up to {marks.chance_ceiling:.2f}"
        yield f"{question}: {marks.measure} ({chance})"
        yield f"  {'':20}{'per second':24}{'per stretch':24}answered"
        for reader, mark in marks.by_reader.items():
            scores = f"{worded(mark.per_second):24}{worded(mark.per_stretch):24}"
            star = "*" if reader == marks.headline else " "
            yield f"{star} {reader:20}{scores}{mark.answered_share:.0%}"
    yield ""
    yield from (f"Warning: {verdict}" for verdict in findings.verdicts())


def worded(score: Interval) -> str:
    """Write a score with its interval, if it has one."""
    interval = "" if math.isnan(score.low) else f" ({score.low:z.2f} to {score.high:z.2f})"
    return f"{score.value:z.2f}{interval}"
