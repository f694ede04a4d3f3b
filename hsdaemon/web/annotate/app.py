"""What the page may ask for. Each request names its rater, so the server remembers nothing."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, StringConstraints, ValidationError, model_validator
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from hsdaemon.analysis.agreement.words import FINER, STRENGTHS
from hsdaemon.errors import HsdaemonError, RecordingError
from hsdaemon.group.tone import GROUP, TONES
from hsdaemon.web.annotate.marks import Marks
from hsdaemon.web.annotate.playable import Playable
from hsdaemon.web.annotate.roster import Roster

LARGEST_BODY = 16_384
MOST_PEOPLE = 64
_NUMBERED = {f"p{number}" for number in range(1, MOST_PEOPLE + 1)}


class Shift(BaseModel, extra="forbid"):
    """A change of emotion in one or more people."""

    t: float = Field(ge=0, allow_inf_nan=False)
    people: set[str] = Field(min_length=1)
    emotion: str
    word: str = ""
    strength: str = ""

    @model_validator(mode="after")
    def _check_words(self) -> Self:
        if self.emotion not in FINER or self.word not in ("", *FINER[self.emotion]):
            raise ValueError("the emotion is not among those offered")
        if self.strength not in ("", *STRENGTHS):
            raise ValueError("the strength is not among those offered")
        return self


class Change(BaseModel, extra="forbid"):
    """What a rater does. With only a name, it asks for their marks."""

    rater: Annotated[str, StringConstraints(strip_whitespace=True)]
    add: Shift | None = None
    remove: Shift | None = None
    tone: str | None = Field(default=None, pattern=f"^({'|'.join(TONES)})$")


@dataclass(frozen=True)
class Sitting:
    """One video, open for rating."""

    video: Path
    playable: Playable
    roster: Roster
    folder: Path
    rater: str | None

    def app(self) -> Starlette:
        """Make the app, to be served behind the guard."""
        routes = [
            Route("/video", self._video),
            Route("/setup", self._setup),
            Route("/people", self._people),
            Route("/marks", self._marks, methods=["POST"]),
            Mount("/", StaticFiles(packages=[(__package__, "static")], html=True)),
        ]
        return Starlette(routes=routes, max_body_size=LARGEST_BODY)

    def marks_of(self, rater: str) -> Marks:
        """Open a rater's file."""
        return Marks(self.folder, self.video, self.playable.length_s, rater)

    async def _video(self, _: Request) -> Response:
        return FileResponse(self.playable.path, media_type=self.playable.media_type)

    async def _setup(self, _: Request) -> Response:
        return JSONResponse(
            {
                "video": self.video.name.encode(errors="replace").decode(),
                "rater": self.rater,
                "notes": self.playable.notes,
                **{"emotions": FINER, "strengths": STRENGTHS, "tones": TONES},
            }
        )

    async def _people(self, _: Request) -> Response:
        is_complete = self.roster.is_complete  # First, so that no last face is missed.
        people = list(self.roster.portraits.items())
        return JSONResponse(
            {"people": people, "is_complete": is_complete, "problem": self.roster.problem}
        )

    async def _marks(self, request: Request) -> Response:
        body = await request.body()
        try:
            # Nothing is awaited from here on, so two pages cannot undo each other's marks.
            return JSONResponse(self._apply(Change.model_validate_json(body)))
        except ValidationError as error:
            first = error.errors()[0]
            problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        except HsdaemonError as error:
            problem = str(error)
        return JSONResponse({"error": problem.encode(errors="replace").decode()}, 400)

    def _apply(self, change: Change) -> dict[str, Any]:
        marks = self.marks_of(self.rater or change.rater)
        if shift := change.add:
            if shift.t > self.playable.length_s + 1:
                raise RecordingError("that time is past the video's end")
            if shift.people - {GROUP, *self.roster.portraits, *_NUMBERED}:
                raise RecordingError("that person is not among those offered")
            mark = marks.blank._replace(
                t=round(shift.t, 2), emotion=shift.emotion, word=shift.word, strength=shift.strength
            )
            marks.add([mark._replace(person=person) for person in sorted(shift.people)])
        if shift := change.remove:
            for person in shift.people:
                marks.remove(marks.blank._replace(t=shift.t, person=person, emotion=shift.emotion))
        if change.tone:
            marks.add([marks.blank._replace(person=GROUP, tone=change.tone)])
        return {
            "rater": marks.blank.rater,
            "marks": [rating._asdict() for rating in marks.ratings if rating.emotion],
            "tone": next((rating.tone for rating in marks.ratings if rating.tone), None),
        }
