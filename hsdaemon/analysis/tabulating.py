"""Running the engine over a recording, and handing each tick to all that keep it."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from hsdaemon.analysis.digest import Digest
from hsdaemon.analysis.epochs import Epochs
from hsdaemon.analysis.meeting import Meeting
from hsdaemon.analysis.report.courses import Courses
from hsdaemon.analysis.tables import Tables
from hsdaemon.channels.base import Features
from hsdaemon.config.recipe import Recipe
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import ROOM
from hsdaemon.perceivers.meaning import interpreted
from hsdaemon.recording.playback import Playback

BLOCK_S = 10.0


def tabulate(
    playback: Playback,
    recipe: Recipe,
    folder: Path,
    epochs: Mapping[str, Epochs],
    courses: Courses | None,
    on_progress: Callable[[float], None],
) -> dict[str, Any]:
    """Write the tables, and give the summary's figures. Problems join the playback's notes."""
    engine = Engine(recipe)
    for route in playback.routes:
        engine.feed(route)
    digests = {person: Digest(recipe) for person in engine.people if person != ROOM}
    faults: dict[str, None] = {}
    with ExitStack() as files:
        tables = Tables(folder, files, _everyones_features(engine), recipe.models.classes)
        meeting = Meeting(folder, files, tables, engine)
        for number, item in enumerate(interpreted(engine, playback.play(BLOCK_S))):
            if result := engine.feed(item):
                estimate, events, failures, _ = result
                person = estimate.person
                meeting.add(result)
                for channel, error in failures:
                    faults[f"{person}'s {channel} failed and began afresh: {error!r}"] = None
                if digest := digests.get(person):
                    seat = engine.people[person]
                    by_channel = seat.features(estimate.t)
                    tables.add_tick(estimate, by_channel)
                    digest.add(estimate)
                    if courses:
                        courses.add(estimate, by_channel)
                    epochs[person].add(estimate, seat.channels, events)
            if number % 5000 == 4999:
                on_progress(playback.progress())
        meeting.finish()
    problems = (problem for seat in engine.people.values() for problem in seat.problems())
    playback.notes += [*faults, *meeting.notes(), *problems]
    people = {name: digest.summary() | meeting.of_person(name) for name, digest in digests.items()}
    return {**meeting.span(), "people": people, "group": meeting.of_group()}


def _everyones_features(engine: Engine) -> dict[str, Features]:
    names: dict[str, Features] = {}
    for person in engine.people.values():
        for channel, features in person.features(0.0).items():
            names[channel] = names.get(channel, {}) | features
    return names
