"""The Fisher plot: the labelled seconds along the directions that best part the classes."""

import numpy as np

from hsdaemon.analysis.report.markup import Html, aside, join, tag
from hsdaemon.learning.lab.course import Course
from hsdaemon.learning.lab.methods import fisher_directions
from hsdaemon.learning.lab.school import School
from hsdaemon.models.lab import CLASS

WIDTH, HEIGHT, MARGIN = 720, 400, 12
MOST_POINTS = 1200
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#888888")
"""Okabe and Ito's, which colour-blind eyes tell apart."""
SHAPES = (
    "m-3 -3h6v6h-6z",
    "m0 -4l4 7h-8z",
    "m0 -4l4 4l-4 4l-4 -4z",
    "m0 4l4 -7h-8z",
    "m-4 -2h8v4h-8z",
)


def fisher_plot(school: School, question: str) -> Html:
    """Plot all channels together. Two classes have one direction, so each group gets a row."""
    lessons = school.lessons
    course = Course(lessons, school.folds, question, school.channels, "fisher")
    if not (prepared := course.sample()):
        return Html()
    sample, truth = prepared[0], lessons.truth[question][course.rows]
    points = sample.values @ fisher_directions(sample)[:, :2]
    meaning = "Across and upward are the two best directions."
    if points.shape[1] == 1:
        jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(points))
        points = np.column_stack((points, lessons.group[course.rows] + jitter))
        meaning = "Across is the best direction; each person or day has a row."
    names = lessons.classes
    if question != CLASS:
        names, truth = ["rated lower", "rated higher"], (truth > truth.mean()).astype(np.float64)
    low, high = np.percentile(points, [0.5, 99.5], axis=0)
    shares = np.clip((points - low) / np.maximum(high - low, 1e-9), 0, 1)
    places = (MARGIN + abs([0, 1] - shares) * (np.array([WIDTH, HEIGHT]) - 2 * MARGIN)).astype(int)
    shapes, keys = [], []
    for number, name in enumerate(names):
        own, shape = places[truth == number], SHAPES[number % len(SHAPES)]
        shown = own[:: len(own) * len(names) // MOST_POINTS + 1].tolist()
        look = f"fill:{COLOURS[number % len(COLOURS)]};fill-opacity:0.65"
        outlines = "".join(f"M{x} {y}{shape}" for x, y in shown)
        shapes.append(tag("path", tag("title", name), d=outlines, style=look))
        sign = tag("svg", tag("path", d=f"M6 6{shape}", style=look), width=12, height=12)
        keys.append(tag("span", sign, name, class_="key"))
    frame = tag("rect", width=WIDTH, height=HEIGHT, fill="none", stroke="#8886")
    drawing = tag(
        "svg",
        frame,
        *shapes,
        viewBox=f"0 0 {WIDTH} {HEIGHT}",
        style=f"width:100%;max-width:{WIDTH}px",
        role="img",
        aria_label="Fisher plot",
    )
    warning = "It is fitted to the very seconds that it shows, so it flatters; trust the scores."
    return join(tag("p", *keys, class_="legend"), drawing, aside(f"{meaning} {warning}"))
