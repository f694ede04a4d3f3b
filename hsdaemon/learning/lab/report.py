"""``report.html`` of a training or an evaluation."""

from collections.abc import Iterator, Mapping

import numpy as np

from hsdaemon.analysis.report.markup import (
    UNKNOWN,
    Html,
    aside,
    meter,
    notes,
    page,
    section,
    table,
    tag,
    tiles,
)
from hsdaemon.learning.lab.findings import Findings, worded
from hsdaemon.learning.lab.marks import Marks
from hsdaemon.models.lab import CLASS, Classifier

MOST_INPUTS = 8


def write_report(findings: Findings, plots: Mapping[str, Html]) -> str:
    """Give the page, with a card for each question."""
    cards = [
        section(
            "Classes" if question == CLASS else question.capitalize(),
            *_scores(findings, marks),
            tag("h3", "Confusion matrix"),
            *_confusion(marks),
            tag("h3", "Fisher plot"),
            plots[question],
            tag("h3", "Chosen features"),
            *_features(findings, question),
        )
        for question, marks in findings.marks.items()
    ]
    title = "A model's scores" if findings.is_given else f"Scores on unseen {findings.unit}"
    return page(title, findings.lead, notes([*findings.verdicts(), *findings.notes]), *cards)


def _scores(findings: Findings, marks: Marks) -> Iterator[Html]:
    yield tiles(
        [
            (
                f"{marks.measure}, {marks.headline}",
                worded(marks.by_reader[marks.headline].per_second),
            ),
            ("chance", f"{marks.chance:.2f}"),
            ("by luck, up to", f"{marks.chance_ceiling:.2f}"),
        ]
    )
    rows = [
        (reader, worded(mark.per_second), worded(mark.per_stretch), meter(mark.answered_share))
        for reader, mark in marks.by_reader.items()
    ]
    yield table(("From", "Per second", "Per stretch", "Answered"), rows)
    yield aside(
        f"In brackets are 95 % intervals over {findings.unit}. A second without an answer counts "
        "as a guess. Luck is the 95th percentile of the score with the labels shuffled."
    )


def _confusion(marks: Marks) -> Iterator[Html]:
    rows = [
        (name, *(meter(count / sum(counts)) for count in counts), str(sum(counts)))
        for name, counts in zip(marks.classes, marks.confusion, strict=True)
        if any(counts)
    ]
    yield table(("Label", *marks.classes, "no answer", "Seconds"), rows)
    yield aside("Each row shares out one label's seconds among the answers.")


def _features(findings: Findings, question: str) -> Iterator[Html]:
    rows = []
    for reader, own in findings.model.classifiers.items():
        if classifier := own.get(question):
            choices = findings.choices.get((reader, question))
            title = f"{reader}: {classifier.method}, {len(classifier.inputs)} inputs"
            for place, (share, name) in enumerate(_influences(classifier)[:MOST_INPUTS]):
                folds = f"{choices[name]} of {findings.folds}" if choices else UNKNOWN
                rows.append(("" if place else title, name, meter(share), folds))
    yield table(("Classifier", "Input", "Influence", "Chosen in folds"), rows)
    yield aside(
        f"Up to {MOST_INPUTS} inputs of each classifier are shown; scores.json lists all. "
        "Influence is an input's weight times its range, as a share of all."
    )


def _influences(classifier: Classifier) -> list[tuple[float, str]]:
    ranges = np.subtract(classifier.high, classifier.low)
    sizes = np.linalg.norm(classifier.projection, axis=1) * ranges
    shares = sizes / max(sizes.sum(), 1e-300)
    return sorted(zip(shares.tolist(), classifier.inputs, strict=True), reverse=True)
