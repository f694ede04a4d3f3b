"""A lab's labelled recordings: finding them, playing them, and who is left out together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from zlib import crc32

from hsdaemon.analysis.naming import listed, result_folders
from hsdaemon.analysis.saving import make_folder
from hsdaemon.analysis.workers import WorkerError, Workers
from hsdaemon.config.file import Config
from hsdaemon.config.trained import Trained
from hsdaemon.errors import RecordingError
from hsdaemon.learning.labels import LabelError, Segment, Whose, identity, is_table, read_labels
from hsdaemon.learning.observed import observe_or_skip, read_observed
from hsdaemon.learning.observing import Look, look_at_channels
from hsdaemon.learning.request import LeaveOut
from hsdaemon.learning.sittings import Sitting, labelled_by_markers, labelled_by_table

LABELS = "labels.csv"
KEPT = "observed"
"""The folder, within the results, for what the engine saw of each file."""

type Sources = dict[Path, dict[Whose, list[Segment]]]
"""Each recording's rows of a ``labels.csv``. With none, its markers label it."""


def find_sources(data: Sequence[Path]) -> Sources:
    """List the recordings that some tables, folders and files stand for."""
    sources: Sources = {}
    for path in data:
        table = path / LABELS if path.is_dir() else path
        if is_table(table):
            for whose, segments in read_labels(table).items():
                sources.setdefault(whose.file, {})[whose] = segments
        else:
            for file in _recordings_in(path) if path.is_dir() else [path]:
                sources.setdefault(file, {})
    if absent := [str(path) for path in sources if not path.exists()]:
        raise RecordingError(f"cannot find {listed(absent)}")
    # One file under two paths would be on both sides of a fold.
    by_table_last = sorted(sources, key=lambda path: bool(sources[path]))
    return {
        path: sources[path] for path in sorted({p.resolve(): p for p in by_table_last}.values())
    }


def _recordings_in(folder: Path) -> list[Path]:
    """Pass over hidden files, such as the ._ twins that macOS leaves. An E4's folder is one."""
    if found := sorted(folder.rglob("[!.]*.xdf")):
        return found
    if [*folder.glob("*BVP.csv"), *folder.glob("*EDA.csv")]:
        return [folder]
    raise RecordingError(f"{folder} holds no {LABELS} and no XDF file; name other files themselves")


@dataclass
class Study:
    """The recordings of one run of ``train`` or ``evaluate``."""

    sources: Sources
    out: Path
    config: Config
    workers: Workers = field(default_factory=Workers)
    leave_out: LeaveOut | None = None
    """By default people, or the days of a single person. ``observe`` settles it."""
    again: bool = False
    on_progress: Callable[[float], None] = lambda files: None
    notes: list[str] = field(default_factory=list)
    """What the user should know of the files and their labels."""
    skipped: int = 0
    """How many files were up to date."""

    def observe(
        self, look: Look = look_at_channels, rate_hz: float = 1.0, config: Config | None = None
    ) -> list[Sitting]:
        """Play every file through the engine, and give the sittings that have labels."""
        changes = {"rate_hz": rate_hz, "models": Trained()}
        config = (config or self.config).model_copy(update=changes)
        folders = result_folders(list(self.sources), self.out / KEPT)
        make_folder(self.out / KEPT)
        work = partial(observe_or_skip, config=config, look=look, again=self.again)
        errors = []
        for done, (path, outcome) in enumerate(self.workers.run(work, folders), 1):
            if isinstance(outcome, WorkerError):
                errors.append(f"cannot analyse {path}: {outcome}")
            elif isinstance(outcome, str):
                errors.append(outcome)
            self.skipped += outcome is True
            self.on_progress(done)
        if errors:
            raise RecordingError("\n".join(sorted(errors)))
        sittings = [s for path, folder in folders.items() for s in self._label(path, folder)]
        if not (labelled := [sitting for sitting in sittings if (sitting.stretch >= 0).any()]):
            raise LabelError(f"nothing is labelled; give recordings with markers, or a {LABELS}")
        grouped = self._group(labelled)
        self.notes += _note_copies(grouped)
        return grouped

    def _label(self, path: Path, folder: Path) -> list[Sitting]:
        observed = read_observed(folder)
        self.notes += [f"{path}: {note}" for note in observed.notes]
        if not self.sources[path]:
            return list(labelled_by_markers(observed, path, self.notes))
        return [
            sitting
            for whose, segments in self.sources[path].items()
            for sitting in labelled_by_table(observed, whose, segments, self.notes)
        ]

    def _group(self, sittings: list[Sitting]) -> list[Sitting]:
        sittings = [replace(sitting, subject=identity(sitting.subject)) for sitting in sittings]
        subjects = {sitting.subject for sitting in sittings}
        if self.leave_out is None:
            is_one_person = len(subjects) == 1 and "" not in subjects
            self.leave_out = LeaveOut.DAYS if is_one_person else LeaveOut.PEOPLE
        if self.leave_out == LeaveOut.PEOPLE:
            groups = [sitting.subject for sitting in sittings]
            hint = "who was recorded (as sub-NAME in the name would), so each counts as a person"
        else:
            groups = [
                sitting.day and f"{sitting.subject} {identity(sitting.day)}" for sitting in sittings
            ]
            hint = "their day (as ses-DAY in the name would), so each counts as a day"
            if len(subjects) > 1:
                self.notes.append("with days left out, the scores do not hold for new people")
        unknown = {s.file for s, group in zip(sittings, groups, strict=True) if not group}
        if unknown and len(sittings) > 1:
            self.notes.append(f"{len(unknown)} of the files do not say {hint}")
        return [
            replace(sitting, group=group.strip() or str(sitting.file))
            for sitting, group in zip(sittings, groups, strict=True)
        ]


def _note_copies(sittings: list[Sitting]) -> list[str]:
    """A copy under another name is scored by a model that has seen it."""
    originals: dict[int, Sitting] = {}
    copies = set()
    for sitting in sittings:
        if signals := [column.tobytes() for name, column in sitting.columns.items() if "." in name]:
            first = originals.setdefault(crc32(b"".join(signals)), sitting)
            if first.file != sitting.file and first.group != sitting.group:
                copies.add(f"{first.file} and {sitting.file}")
    problem = "these hold the same signals but are left out apart, which flatters the scores"
    return [f"{problem}: {listed(copies)}"] if copies else []
