"""A lab's own model, as ``train`` writes it: plain data, checked when it is read."""

import json
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from hsdaemon.affect import AXES
from hsdaemon.errors import ConfigError

FORMAT = 1
LARGEST_BYTES = 16 << 20
CLASS = "class"
"""The question that a classifier answers is this, or an axis."""
JOINED = "joined"
"""Stands in the place of a channel, for the classifiers that read all channels."""

Number = Annotated[float, Field(ge=-1e30, le=1e30)]
Matrix = list[list[Number]]


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Classifier(_Data):
    """Scores each class. An axis has two, -1 and 1, and its answer is the expected value.

    Each input is held from ``low`` to ``high``, the range seen in training, and has ``usual``
    taken off; one that is unknown counts as usual. The result is multiplied by ``projection``.
    Without ``centres`` or ``thresholds``, that and ``offsets`` are the classes' logits.
    """

    method: str
    inputs: list[str] = Field(min_length=1)
    """Each ``CHANNEL.NAME``."""
    low: list[Number]
    high: list[Number]
    usual: list[Number]
    projection: Matrix
    offsets: list[Number]
    centres: Matrix | None = None
    whitenings: list[Matrix] | None = None
    """With ``centres``: a logit loses half the squared Mahalanobis distance to its centre."""
    thresholds: list[Number] | None = None
    steps: Matrix | None = None
    """With ``thresholds``: what each threshold that is passed adds to the logits."""
    sd: float = Field(default=1.0, ge=1e-3, le=10)
    """On an axis, the error on people or days that it never saw."""

    @property
    def channels(self) -> list[str]:
        """List the channels that it reads."""
        return list(dict.fromkeys(name.partition(".")[0] for name in self.inputs))

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        inputs, classes = len(self.inputs), len(self.offsets)
        width = len(self.projection[0]) if self.projection else 0
        shapes: list[tuple[object, tuple[int, ...]]] = [
            ([self.low, self.high, self.usual], (3, inputs)),
            (self.projection, (inputs, width)),
        ]
        if self.centres is not None:
            shapes += [(self.centres, (classes, width)), (self.whitenings, (classes, width, width))]
        elif self.thresholds is not None:
            shapes += [(self.thresholds, (width,)), (self.steps, (width, classes))]
        else:
            shapes += [(self.offsets, (width,))]
        if not all(_has_shape(part, shape) for part, shape in shapes):
            raise ValueError("its numbers do not fit its inputs")
        return self


class LabModel(_Data):
    """Classifiers for each channel, and for the channels joined."""

    format: Literal[1] = 1
    target: str = Field(pattern="^(axes|quadrants|classes)$")
    classes: list[str]
    kinds: dict[str, str]
    """Of the channels that it reads."""
    classifiers: dict[str, dict[str, Classifier]] = Field(min_length=1)
    """By channel or ``JOINED``, and then by question."""

    @property
    def questions(self) -> list[str]:
        """List what any of its classifiers answers."""
        return list(dict.fromkeys(asked for own in self.classifiers.values() for asked in own))

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        counts = {CLASS: len(self.classes)} if self.classes else dict.fromkeys(AXES, 2)
        for reader, classifiers in self.classifiers.items():
            for question, classifier in classifiers.items():
                if counts.get(question) != len(classifier.offsets):
                    raise ValueError(f"its classifier of {reader} does not fit its classes")
                allowed = self.kinds.keys() if reader == JOINED else self.kinds.keys() & {reader}
                if not allowed >= set(classifier.channels):
                    raise ValueError(f"its classifier of {reader} reads a channel that it lacks")
        return self


def read_lab_model(path: Path) -> LabModel:
    """Load a model, or say why it cannot be used."""
    try:
        with path.open("rb") as file:
            content = json.loads(file.read(LARGEST_BYTES))
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except ValueError, RecursionError:
        content = None
    if not isinstance(content, dict) or "classifiers" not in content:
        raise ConfigError(f"{path} is no model that `hsdaemon train` wrote, or is damaged")
    if (found := content.get("format")) != FORMAT:
        raise ConfigError(f"{path} is in model format {found}, not {FORMAT}; train it again")
    try:
        return LabModel.model_validate(content)
    except ValidationError as error:
        problem = error.errors()[0]
        place = "".join(f"{part}: " for part in problem["loc"])
        raise ConfigError(f"{path} is damaged: {place}{problem['msg']}") from None


def _has_shape(part: object, shape: tuple[int, ...]) -> bool:
    if not shape:
        return True
    is_right = isinstance(part, list) and len(part) == shape[0]
    return is_right and all(_has_shape(item, shape[1:]) for item in part)  # type: ignore[attr-defined]
