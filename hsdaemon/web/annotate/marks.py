"""One rater's marks on one video, in a table that is whole on the disk after each of them."""

from collections.abc import Collection
from pathlib import Path
from tempfile import NamedTemporaryFile

from hsdaemon.analysis.agreement.sheets import Rating, read_ratings
from hsdaemon.analysis.agreement.words import plain
from hsdaemon.analysis.naming import safe_name
from hsdaemon.analysis.saving import as_csv, write_whole
from hsdaemon.analysis.tables import as_text
from hsdaemon.errors import RecordingError
from hsdaemon.recording.names import FILE_MODE, FOLDER_MODE

HEADER = ",".join(Rating._fields).replace(",t,", ",time_s,") + "\n"
MOST_MARKS = 10_000
LONGEST_NAME = 40


def prepare_folder(folder: Path) -> None:
    """Learn before anyone has rated that nothing could be saved."""
    try:
        folder.mkdir(FOLDER_MODE, parents=True, exist_ok=True)
        NamedTemporaryFile(dir=folder, prefix=".").close()
    except OSError as error:
        raise RecordingError(f"cannot save marks in {folder}: {error.strerror}") from None


class Marks:
    """What the file holds now. Each change writes it anew."""

    def __init__(self, folder: Path, video: Path, length_s: float, rater: str) -> None:
        if not (safe_name(rater) and rater.isprintable() and len(rater) <= LONGEST_NAME):
            raise RecordingError(f"a name needs a letter or a digit, and at most {LONGEST_NAME}")
        stem = safe_name(video.stem) or "video"  # Or the file would be a hidden one.
        self.path = folder / f"{stem}.{safe_name(plain(rater))}.csv"
        name = video.name.encode(errors="replace").decode()
        self.blank = Rating(name, rater, video_length_s=round(length_s, 2))
        self.ratings = self._load()

    def add(self, ratings: Collection[Rating]) -> None:
        """Save marks. One that is sent again replaces itself, as does the final tone."""
        fresh = set(map(_identity, ratings))
        self._save([*(old for old in self.ratings if _identity(old) not in fresh), *ratings])

    def remove(self, rating: Rating) -> None:
        """Take a mark back."""
        self._save([old for old in self.ratings if _identity(old) != _identity(rating)])

    def _load(self) -> list[Rating]:
        try:
            is_ours = self.path.read_bytes().startswith(HEADER.encode())
        except FileNotFoundError:
            return []
        except OSError as error:
            raise RecordingError(f"cannot read {self.path}: {error.strerror}") from None
        if not is_ours:
            raise RecordingError(f"{self.path} was saved by another program; move it away first")
        ratings = read_ratings(self.path)
        if not all(_is_of_one_sitting(rating, self.blank) for rating in ratings):
            raise RecordingError(
                f"{self.path} is of another video or rater with a like name; choose another --out"
            )
        return ratings

    def _save(self, ratings: list[Rating]) -> None:
        if len(ratings) > MOST_MARKS:
            raise RecordingError(f"a rater can set at most {MOST_MARKS} marks in one video")
        ratings.sort(key=lambda rating: (rating.t is None, rating.t))
        rows = ([as_text(c) if isinstance(c, str) else c for c in rating] for rating in ratings)
        write_whole(self.path, HEADER + as_csv(rows), FILE_MODE)
        self.ratings = ratings


def _identity(rating: Rating) -> tuple[object, ...]:
    return () if rating.tone else (rating.t, rating.person, rating.emotion)


def _is_of_one_sitting(one: Rating, other: Rating) -> bool:
    """A converted copy may be a little longer or shorter."""
    is_as_long = abs(one.video_length_s - other.video_length_s) < 0.5
    return is_as_long and [*map(plain, one[:2])] == [*map(plain, other[:2])]
