"""A trend model as it is stored: preference learners, and what they were trained with."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Final, Literal, Self

from pydantic import Field, FiniteFloat, ValidationError, model_validator

from hsdaemon.affect import AXES
from hsdaemon.config.lexicon import SHIPPED_LEXICON, Lexicon
from hsdaemon.config.section import Section, explain
from hsdaemon.errors import ConfigError

FORMAT: Final = "hsdaemon trend 1"
LONGEST_S = 30
MAX_MODEL_BYTES = 8 << 20

Method = Literal["estimates", "features", "measures", "words", "lasca"]
SOURCES: dict[Method, tuple[str, ...]] = {
    "estimates": ("estimates",),
    "features": ("features",),
    "measures": ("estimates", "features"),
    "words": ("words",),
    "lasca": ("features", "words"),
}
"""What each method's learners see."""
WindowLength = Annotated[float, Field(ge=1, le=LONGEST_S, multiple_of=0.5, strict=True)]


class Learner(Section):
    """A two-layer perceptron on differences. With no offsets, it is an odd function."""

    first: Mapping[str, Sequence[FiniteFloat]]
    """By input, such as ``voice.pitch_hz``: its weight for each hidden unit."""
    second: Mapping[str, Sequence[FiniteFloat]]
    """By axis: the weight of each hidden unit in the log-odds of a rise."""

    @model_validator(mode="after")
    def _check_layers(self) -> Self:
        if len({len(row) for row in (*self.first.values(), *self.second.values())}) != 1:
            raise ValueError("its rows differ in length")
        if not (self.first and self.second and self.second.keys() <= {*AXES}):
            raise ValueError("it needs inputs, and outputs that are axes")
        return self


class TrendModel(Section):
    """Its learners' log-odds are added."""

    format: Literal["hsdaemon trend 1"]
    method: Method
    window_s: WindowLength
    lexicon: Lexicon = Field(default={})
    """The entries that differed from the shipped ones."""
    learners: Sequence[Learner]


def uses_words(method: Method) -> bool:
    """Tell whether a method needs the encoder."""
    return "words" in SOURCES[method]


def shipped_path(method: Method) -> Path:
    """Give the file of a method's shipped model."""
    return SHIPPED_LEXICON.with_name(f"trend-{method}.json")


@cache
def shipped_model(method: Method) -> TrendModel:
    """Load a model that comes with the package."""
    return read_model(shipped_path(method))


def read_model(path: Path) -> TrendModel:
    """Read and check a model's file."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_MODEL_BYTES + 1)
        if len(content) > MAX_MODEL_BYTES:
            raise ConfigError(f"{path} is larger than the 8 MB that a trend model may be")
        return TrendModel.model_validate_json(content)
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except ValidationError as error:
        first = min(error.errors(), key=lambda problem: problem["loc"] != ("format",))
        problem = ": ".join(filter(None, explain(first)))[:100]
        raise ConfigError(
            f"{path} is not a model from this version's `train --target trend` ({problem})"
        ) from None


def write_model(model: TrendModel, path: Path) -> None:
    """Store a model."""
    path.write_text(model.model_dump_json() + "\n", encoding="utf-8")
