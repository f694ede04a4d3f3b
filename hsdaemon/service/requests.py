"""The requests that the control socket takes."""

from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from hsdaemon.affect import AXES, EMOTIONS
from hsdaemon.config.section import Name, explain
from hsdaemon.errors import CommandError
from hsdrivers.clock import EARLIEST_S

LONGEST_MARK = 4096
OLDEST_S = 3600.0

Rating = Annotated[float, Field(ge=-1, le=1)]


class _Request(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class _Timed(_Request):
    t: float | None = None

    def time(self, arrived: float) -> float:
        """Give the time that was asked for, or else that of its arrival."""
        t = arrived if self.t is None else self.t
        if not -EARLIEST_S < arrived - t < OLDEST_S:
            raise CommandError(f"t is {t}, not in the last hour of LSL's clock, now at {arrived}")
        return t


class Start(_Request):
    """Begin a recording."""

    command: Literal["record_start"]
    participant: Name | None = None
    session: Name | None = None
    task: Name | None = None
    run: Annotated[int, Field(ge=0, le=999_999)] | None = None
    force: bool = False


class Stop(_Request):
    """End the recording."""

    command: Literal["record_stop"]


class Mark(_Timed):
    """Add a marker."""

    command: Literal["mark"]
    text: Annotated[str, Field(min_length=1, max_length=LONGEST_MARK)]
    person: Name | None = None


class Participant(_Request):
    """Say who sits in a seat."""

    command: Literal["participant"]
    participant: Name | None
    person: Name | None = None


class Calibrate(_Request):
    """Take a resting baseline, or let go of it."""

    command: Literal["calibrate"]
    person: Name | None = None
    duration_s: Annotated[float, Field(ge=5, le=1800)] | None = None
    clear: bool = False


class Report(_Timed):
    """Record a self-report."""

    command: Literal["label"]
    person: Name | None = None
    emotion: str | None = None
    arousal: Rating | None = None
    pleasure: Rating | None = None
    stance: Rating | None = None
    span_s: Annotated[float, Field(ge=1, le=60)] | None = None

    @property
    def ratings(self) -> dict[str, float]:
        """Give the axes that are rated."""
        return self.model_dump(include=set(AXES), exclude_none=True)

    @field_validator("emotion")
    @classmethod
    def _know_emotion(cls, emotion: str | None) -> str | None:
        if emotion is not None and emotion.lower() not in EMOTIONS:
            raise ValueError(f"{emotion[:40]!r} is none of {', '.join(EMOTIONS)}")
        return emotion and emotion.lower()

    @model_validator(mode="after")
    def _say_something(self) -> Self:
        if not (self.emotion or self.ratings):
            raise ValueError(f"a label needs an emotion, or a rating of one of {', '.join(AXES)}")
        return self


class Prefer(_Request):
    """Change a participant's preferences."""

    command: Literal["prefer"]
    person: Name | None = None
    ignore: Annotated[list[Name], Field(max_length=256)] | None = None
    learn: bool | None = None
    prior: bool | None = None


class Forget(_Request):
    """Erase a participant's profile, or that of whoever is in a seat."""

    command: Literal["forget"]
    participant: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    """Not a ``Name``, since LabRecorder's port takes others too."""
    person: Name | None = None

    @model_validator(mode="after")
    def _name_one(self) -> Self:
        if self.participant and self.person:
            raise ValueError("name either the participant or the seat")
        return self


Request = Start | Stop | Mark | Participant | Calibrate | Report | Prefer | Forget
_REQUESTS = TypeAdapter[Request](Annotated[Request, Field(discriminator="command")])


def read_request(message: object) -> Request:
    """Check a message, or name its first mistake."""
    try:
        return _REQUESTS.validate_python(message)
    except ValidationError as error:
        problem = error.errors()[0]
        if not problem["loc"]:
            known = ", ".join(_REQUESTS.json_schema()["discriminator"]["mapping"])
            raise CommandError(f"a request is a map whose command is one of {known}") from None
        place, reason = explain(problem | {"loc": problem["loc"][1:] or ("request",)})
        raise CommandError(f"{place}: {reason}"[:500]) from None
