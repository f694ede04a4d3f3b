"""What each rater, and the system, said of each video."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hsdaemon.analysis.agreement.grids import SUFFIXES
from hsdaemon.analysis.agreement.sheets import Rating, read_ratings
from hsdaemon.analysis.agreement.words import EMOTION_OF, person_named, plain, video_named
from hsdaemon.analysis.naming import listed
from hsdaemon.analysis.results import SUMMARY, Response, read_changes, read_summary
from hsdaemon.engine.router import DEFAULT_PERSON
from hsdaemon.errors import RecordingError
from hsdaemon.group.tone import GROUP
from hsdaemon.recording.routing import is_xdf

SLACK_S = 2.0
"""A mark may come this long after the last tick."""


@dataclass
class Account:
    """One judge on one video."""

    responses: list[Response] = field(default_factory=list)
    emotions: dict[str, str] = field(default_factory=dict)
    """Over the whole video, by person; under "" where a sheet names nobody."""
    tones: dict[str, str] = field(default_factory=dict)
    """The final tone, under ``GROUP``."""


@dataclass
class Video:
    """Everything said of one video."""

    raters: dict[str, Account] = field(default_factory=dict)
    system: Account | None = None
    length_s: float = 0.0


def gather(
    paths: Sequence[Path], system: Path | None, seats: Mapping[str, str], notes: list[str]
) -> dict[str, Video]:
    """Read the raters' files and the system's answers.

    Args:
        paths: Sheets, or folders of them.
        system: The results of ``analyze``, or a sheet.
        seats: The system's name for each person whom raters call otherwise.
        notes: Gets what the reader of the scores should know.
    """
    by_sheet = {path: read_ratings(path) for path in _sheets(paths)}
    if not (ratings := [rating for own in by_sheet.values() for rating in own]):
        raise RecordingError("the raters' files hold no ratings")
    _refuse_namesakes(ratings)
    _note_shared_raters(by_sheet, notes)
    folders = _result_folders(system) if system and system.is_dir() else {}
    answers = read_ratings(system) if system and not folders else []
    named = {video_named(rating.video) for rating in (*ratings, *answers)} - {""} or set(folders)
    videos: defaultdict[str, Video] = defaultdict(Video)
    seats = {person_named(name): person_named(seat) for name, seat in seats.items()}
    for rating in dict.fromkeys(ratings):
        video = videos[_video_of(rating, named)]
        _enter(video, video.raters.setdefault(plain(rating.rater), Account()), rating, seats)
    for rating in answers:
        if (name := _video_of(rating, named)) in videos:
            account = videos[name].system = videos[name].system or Account()
            _enter(videos[name], account, rating, seats)
    for name in sorted(folders.keys() & videos.keys()):
        _take_results(videos[name], name, folders[name], notes)
    if unknown := {rating.emotion for rating in ratings} - {"", *EMOTION_OF}:
        notes.append(f"none of the system's emotions, so matched only as spelt: {listed(unknown)}")
    if vague := {r.rater for r in ratings if r.emotion and r.t is not None and not r.person}:
        notes.append(
            f"without a person column, all marks count for {DEFAULT_PERSON}: {listed(vague)}"
        )
    if system:
        _check_coverage(videos, system, notes)
    return dict(videos)


def _sheets(paths: Sequence[Path]) -> Iterable[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
        elif _summaries(path):
            raise RecordingError(f"{path} holds results of analyze; give it as --system {path}")
        else:
            inside = (each for each in sorted(path.glob("[!.~]*")))  # Not an editor's lock files.
            yield from (
                each for each in inside if each.suffix.lower() in (*SUFFIXES, ".xls", ".ods")
            )


def _refuse_namesakes(ratings: Sequence[Rating]) -> None:
    """Videos go by their names alone, so one rater's a/talk.mp4 and b/talk.mp4 would be mixed."""
    places: dict[tuple[str, str], str] = {}
    for rating in ratings:
        place = places.setdefault((rating.rater, video_named(rating.video)), rating.video)
        if plain(place) != plain(rating.video) and {"/", "\\"} & set(place) & set(rating.video):
            raise RecordingError(f"{place!r} and {rating.video!r} need names that differ")


def _note_shared_raters(by_sheet: Mapping[Path, Sequence[Rating]], notes: list[str]) -> None:
    """Files often name their raters, so ann/marks.csv and bo/marks.csv would be one rater's."""
    first: dict[tuple[str, str], Path] = {}
    pairs = set()
    for path, ratings in by_sheet.items():
        for rater, video in {(rating.rater, rating.video) for rating in ratings}:
            if not path.samefile(
                other := first.setdefault((plain(rater), video_named(video)), path)
            ):
                pairs.add(f"{other} and {path}")
    if pairs:
        notes.append(f"taken together, as they name the same rater and video: {listed(pairs)}")


def _summaries(folder: Path) -> list[Path]:
    return [*folder.glob(SUMMARY)] or sorted(folder.glob(f"[!.]*/{SUMMARY}"))


def _result_folders(out: Path) -> dict[str, Path]:
    """Go by the folders' names, which differ even where the files' do not."""
    folders = [summary.parent.resolve() for summary in _summaries(out)]
    if not folders:
        raise RecordingError(f"{out} holds no {SUMMARY}; give the folder that analyze wrote")
    return {plain(folder.name): folder for folder in folders}


def _video_of(rating: Rating, named: set[str]) -> str:
    if not rating.video and len(named) > 1:
        raise RecordingError(
            f"{rating.rater!r} does not say which of {listed(named)} is meant; add a video column"
        )
    return video_named(rating.video) or next(iter(named), "")


def _enter(video: Video, account: Account, rating: Rating, seats: Mapping[str, str]) -> None:
    person = seats.get(person := person_named(rating.person), person)
    video.length_s = max(video.length_s, rating.t or 0.0, rating.video_length_s)
    if rating.emotion and rating.t is not None:
        account.responses.append(Response(rating.t, person or DEFAULT_PERSON, rating.emotion))
        return
    labels, whose = (account.tones, GROUP) if rating.tone else (account.emotions, person)
    label = rating.tone or rating.emotion
    if (earlier := labels.setdefault(whose, label)) != label:
        raise RecordingError(
            f"{rating.rater!r} gives both {earlier!r} and {label!r} for {rating.video!r}."
            + (" Keep one final tone" if rating.tone else " Changes need a column named time")
        )


def _take_results(video: Video, name: str, folder: Path, notes: list[str]) -> None:
    try:
        summary, changes = read_summary(folder), read_changes(folder)
        # A video's results are on its own clock, but an XDF recording's are on the machine's.
        origin = float(summary["start"]) if is_xdf(Path(summary["file"])) else 0.0
        length_s, tone = float(summary["end"]) - origin, summary["group"]["tone"]
        emotions = {person_named(seat): own["emotion"] for seat, own in summary["people"].items()}
    except OSError, ValueError, KeyError, TypeError:
        raise RecordingError(f"the results in {folder} are not whole; run analyze again") from None
    latest_s = max((each.t for own in video.raters.values() for each in own.responses), default=0)
    if latest_s > length_s + SLACK_S:
        raise RecordingError(
            f"a rater's time for {name!r} is {latest_s:g} s, but its results last {length_s:g} s."
            " Times count from its start, as seconds or as m:ss"
        )
    marked = {each.person for own in video.raters.values() for each in own.responses} - {GROUP}
    if strangers := marked - emotions.keys():
        problem = (
            f"in {name!r} raters name {listed(strangers)}, but the system found"
            f" {listed(emotions)}; say who is who with --person NAME=SEAT"
        )
        if strangers == marked:
            raise RecordingError(problem)
        notes.append(problem)
    if len(emotions) == 1:  # Whatever the sheet calls the only person.
        [only] = emotions.values()
        for own in video.raters.values():
            emotions |= dict.fromkeys(own.emotions if len(own.emotions) == 1 else (), only)
    video.length_s = max(length_s, latest_s)
    video.system = Account(
        [Response(t - origin, person_named(person), emotion) for t, person, emotion in changes],
        {person: emotion or "unknown" for person, emotion in emotions.items()},
        {GROUP: tone or "unknown"},
    )


def _check_coverage(videos: Mapping[str, Video], system: Path, notes: list[str]) -> None:
    missing = [name for name, video in videos.items() if not video.system]
    if len(missing) == len(videos):
        raise RecordingError(f"{system} has no answers for {listed(missing)}")
    if missing:
        notes.append(f"left out of LEIDO, as the system has no answers for them: {listed(missing)}")
