"""The group's tone, changes and speakers in composed rooms."""

import json
import os
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score

from benchmarks.common import report
from hsdaemon.analysis.analyze import analyze
from hsdaemon.config.file import Config
from hsdaemon.group.tone import NEGATIVE
from tests.support.rooms import change_rooms, faint_rooms, tile_at, tone_rooms, turns_of, write_room
from tests.support.video import all_models

IN_TIME_S = 3.0


class Analysed:
    """A room, and what ``analyze`` wrote of it. ``names`` has the person in each tile."""

    def __init__(self, room, folder):
        self.room = room
        self.summary = json.loads((folder / "summary.json").read_text())
        self.group, self.events = (pd.read_csv(folder / f"{n}.csv") for n in ("group", "events"))
        self.changes = pd.read_csv(folder / "changes.csv")
        places = pd.read_csv(folder / "features.csv").groupby("person")[["face.x_px", "face.y_px"]]
        self.names = {tile_at(room, x, y): name for name, x, y in places.median().itertuples()}


def run(rooms, scratch):
    for room in rooms:
        video = write_room(scratch / "room.mp4", room)
        assert not analyze(video, scratch / "out", Config(), with_report=False).error
        yield Analysed(room, scratch / "out")


def head_counts(results):
    right = sum(
        len(r.summary["people"]) == r.summary["group"]["people"] == len(r.room.seats)
        for r in results
    )
    ticks = np.concatenate([r.group.people == len(r.room.seats) for r in results])
    return f"{right} of {len(results)} rooms; {ticks.mean():.1%} of ticks"


def tone_kappa(results):
    pairs = [(r.room.tone, str(r.summary["group"]["tone"])) for r in results]
    misses = Counter(f"{truth} as {said}" for truth, said in pairs if truth != said)
    listed = "".join(f"; {count} {miss}" for miss, count in misses.items())
    return f"{cohen_kappa_score(*zip(*pairs, strict=True)):.2f} on {len(pairs)}{listed}"


def scripted_changes(results):
    """A change is confirmed a second after its time, and that must be within ``IN_TIME_S``."""
    counts, minutes = Counter(), 0.0
    for result in results:
        for number, seat in enumerate(result.room.seats):
            own = result.changes[result.changes.person == result.names.get(number)]
            minutes += result.room.length_s / 60
            counts["false"] += len(own)
            for start, clip in seat.cuts[1:]:
                said = own.emotion[own.t.between(start, start + IN_TIME_S - 1)].head(1).tolist()
                counts.update(scripted=1, found=len(said), false=-len(said))
                counts["named"] += said == [clip.emotion]
                counts["sided"] += said == [clip.emotion] or bool(
                    said and {*said, clip.emotion} <= {*NEGATIVE}
                )
    return counts, counts["false"] / minutes


def speech_shares(results, sound):
    """Split the time that was heard as speech by whom it went to."""
    seconds = Counter()
    for result in (r for r in results if r.room.sound in sound):
        for event in result.events[result.events.kind == "speech"].itertuples():
            for seat, start, end in turns_of(result.room):
                overlap_s = min(end, event.t + float(event.value)) - max(start, event.t)
                whose = {result.names.get(seat): "right", "room": "room"}.get(event.person, "wrong")
                seconds[whose] += max(overlap_s, 0)
    shares = (f"{seconds[key] / seconds.total():.0%}" for key in ("right", "room", "wrong"))
    return f"{' / '.join(shares)} of {seconds.total():.0f} s"


def tables(clear, faint, changing):
    steady = clear + faint
    counts, false_rate = scripted_changes(changing)
    found = f"{counts['found']} of {counts['scripted']}"
    by_sound = [
        f"{scripted_changes([r for r in steady if r.room.sound == sound])[1]:.2f}"
        for sound in ("none", "listening", "mouthing")
    ]
    report(
        "Composed rooms",
        [
            ("head count right", head_counts(steady + changing), "all"),
            ("tone kappa, clear portrayals", tone_kappa(clear), "0.9"),
            ("tone kappa, faint portrayals too", tone_kappa(faint), ""),
            ("scripted changes confirmed within 3 s", found, "all"),
            ("with the right side, and emotion", f"{counts['sided']}, {counts['named']}", ""),
            ("false changes a person and minute, scripted rooms", f"{false_rate:.2f}", "under 1"),
            ("the same, steady rooms", f"{scripted_changes(steady)[1]:.2f}", "under 1"),
            ("of those: silent, listening, talking on", ", ".join(by_sound), ""),
        ],
    )
    report(
        "Speech to the right face / the room / a wrong face",
        [
            ("the others listen", speech_shares(steady, ["listening"]), "90 %"),
            ("the others all talk, unheard", speech_shares(steady, ["mouthing"]), ""),
            ("both kinds of room", speech_shares(steady, ["listening", "mouthing"]), ""),
        ],
    )


def main():
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["HSDAEMON_MODELS"] = str(all_models(scratch / "models"))
        tables(*(list(run(rooms(), scratch)) for rooms in (tone_rooms, faint_rooms, change_rooms)))


if __name__ == "__main__":
    main()
