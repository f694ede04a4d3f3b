"""Empatica E4 sessions: the zip file, its folder, or one of its CSV files."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from hsdaemon.config.file import Config
from hsdaemon.dsp.kernel import Floats
from hsdaemon.errors import RecordingError
from hsdaemon.recording.tracks import (
    Recording,
    Runs,
    Track,
    evenly_timed,
    library_errors,
    marker_track,
)
from hsdrivers.stream import Column, Stream

BLOCK_LINES = 1 << 15
COLUMNS = {
    "BVP": (Column("BVP"),),
    "EDA": (Column("EDA", "uS"),),
    "TEMP": (Column("TEMP", "C"),),
    "ACC": tuple(Column(f"ACC_{axis}", "g") for axis in "XYZ"),
    "HR": (Column("HR", "bpm"),),
    "IBI": (Column("IBI", "s"),),
}
_COUNTS_PER_G = 64
_HEADER = re.compile(r"1\d{9}(\.\d*)?(, ?IBI\s|(, ?[\d.]+)*\s+\d{1,2}(\.0*)?[,\s])")

type Member = Path | zipfile.Path


def is_empatica_csv(path: Path, beginning: str) -> bool:
    """Tell whether a file has one of a session's names, and begins with a time and a rate."""
    return _sensor(path) in COLUMNS and _HEADER.match(beginning) is not None


@contextmanager
def open_empatica(path: Path, config: Config) -> Iterator[Recording]:
    """Give a track for each sensor, and the button presses as ``tag 1``, ``tag 2`` and so on."""
    with ExitStack() as files:
        with library_errors("an Empatica E4 session"):
            session = _Session(_find_members(path, files))
            tracks = session.tracks()
        yield Recording(tracks, [], lambda: session.share_read)


def _sensor(member: Member) -> str:
    return re.split("[ _.-]", member.stem.upper())[-1] if member.suffix.lower() == ".csv" else ""


def _find_members(path: Path, files: ExitStack) -> dict[str, Member]:
    found: list[Member] = [path]
    if path.is_dir():
        found = list(path.iterdir())
    elif path.suffix.lower() == ".zip":
        archive = files.enter_context(zipfile.ZipFile(path))
        found = [zipfile.Path(archive, name) for name in archive.namelist()]
    found = [m for m in found if _sensor(m) in (*COLUMNS, "TAGS") and not m.name.startswith(".")]
    members = {_sensor(member): member for member in found}
    if len(members) < len(found):
        raise RecordingError("it holds several Empatica sessions; give each on its own")
    if not members.keys() & COLUMNS:
        raise RecordingError("it holds no Empatica E4 session, such as BVP.csv and EDA.csv")
    return members


class _Session:
    def __init__(self, members: dict[str, Member]) -> None:
        self.members, self.share_read = members, 0.0
        self.heads = {name: _first_cells(members[name], 2) for name in COLUMNS if name in members}
        self.heads = {name: head for name, head in self.heads.items() if len(head) == 2}
        if not self.heads:
            raise RecordingError("it holds no samples")
        self.start = min(start for start, _ in self.heads.values())

    def tracks(self) -> list[Track]:
        tracks, number = [], 0
        for name, (_, rate_hz) in self.heads.items():
            columns = COLUMNS[name]
            if name == "IBI" and "BVP" in self.heads:
                # These come from the same pulse, so they are heard only if the user asks.
                columns = (Column("beat interval", "s"),)
            stream = Stream(
                columns[0].label.partition("_")[0], "", rate_hz * (name != "IBI"), columns
            )
            numbers = tuple(range(number, number := number + len(columns)))
            tracks.append(Track(stream, partial(self._runs, name), numbers=numbers))
        presses = _first_cells(self.members["TAGS"], None) if "TAGS" in self.members else []
        tags = [(unix - self.start, f"tag {count}") for count, unix in enumerate(presses, 1)]
        return tracks + marker_track("tags", tags)

    def _runs(self, name: str) -> Runs:
        start, rate_hz = self.heads[name]
        with library_errors(f"a session with a whole {name}.csv"):
            if name == "IBI":
                for rows in self._blocks(name, skip=1):
                    yield start - self.start + rows[:, 0], rows[:, 1:]
            else:
                scale = 1 / _COUNTS_PER_G if name == "ACC" else 1.0
                blocks = (rows * scale for rows in self._blocks(name, skip=2))
                yield from evenly_timed(blocks, rate_hz, start - self.start)

    def _blocks(self, name: str, *, skip: int) -> Iterator[Floats]:
        member, read = self.members[name], 0
        if isinstance(member, Path):
            size = member.stat().st_size
        else:
            size = member.root.getinfo(member.at).file_size
        with member.open(encoding="utf-8-sig") as file:
            lines = islice(filter(str.strip, file), skip, None)
            while block := list(islice(lines, BLOCK_LINES)):
                read += sum(map(len, block))
                self.share_read = read / size
                yield np.loadtxt(block, delimiter=",", ndmin=2)


def _first_cells(member: Member, count: int | None) -> list[float]:
    with member.open(encoding="utf-8-sig") as file:
        return [float(line.partition(",")[0]) for line in islice(filter(str.strip, file), count)]
