"""A small made-up study: people who rest and work in turns, with a heart and skin that show it."""

import numpy as np

from tests.support import waves
from tests.support.xdf import Recorded, write_xdf

START_S, STRETCH_S = 500, 60
REST, WORK = "rest", "=<b>work</b>"
RATINGS = {REST: (-0.5, 0.5), WORK: (0.7, -0.4)}


def conditions_of(number):
    return [REST, WORK, REST, WORK] if number % 2 else [WORK, REST, REST, WORK]


def streams_of(number, texts=None, stretch_s=STRETCH_S):
    """Give someone's ECG, skin conductance and markers."""
    order = conditions_of(number)
    span_s = stretch_s * len(order)

    def is_working(t):
        return order[min(int(t // stretch_s), len(order) - 1)] == WORK

    beats = waves.beat_times(span_s, lambda t: 62 + 2 * number + 25 * is_working(t))
    fast, slow = waves.clock(span_s, 125), waves.clock(span_s, 10)
    onsets = [t for t in np.arange(1, span_s, 5 + number / 7) if is_working(t)]
    marked = START_S + stretch_s * np.arange(len(order), dtype=float)
    return [
        Recorded("strap", "ECG", 125, START_S + fast, waves.ecg(fast, beats)),
        Recorded("skin", "EDA", 10, START_S + slow, waves.eda(slow, onsets, 3 + number)),
        Recorded("task", "Markers", 0, marked, [(texts or {}).get(c, c) for c in order]),
    ]


def write_study(folder, name="sub-{}.xdf", people=4, **options):
    folder.mkdir(exist_ok=True)
    return [
        write_xdf(folder / name.format(number), *streams_of(number, **options), every_s=10)
        for number in range(people)
    ]


def write_labels(files, origin_s=0):
    rows = [
        f"{file.name},s{number},{origin_s + at * STRETCH_S},{origin_s + (at + 1) * STRETCH_S},"
        f"{condition},{RATINGS[condition][0]},{RATINGS[condition][1]},\n"
        for number, file in enumerate(files)
        for at, condition in enumerate(conditions_of(number))
    ]
    path = files[0].with_name("labels.csv")
    path.write_text("file,subject,start,end,emotion,arousal,pleasure,stance\n" + "".join(rows))
    return path
