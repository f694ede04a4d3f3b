"""The local classifiers' models: a weighted sum of bounded cues for each axis."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from hsdaemon.affect import Decision

FORMAT = 1
SHIPPED = Path(__file__).with_name("biosignals.json")


@dataclass(frozen=True)
class Term:
    """One cue's part. It is held within the range seen in training."""

    cue: str
    weight: float
    low: float
    high: float
    usual: float
    """Stands in while the cue is not yet known."""


@dataclass(frozen=True)
class AxisModel:
    """The mean is the tanh of the sum; ``sd`` is its error on people it never saw."""

    terms: tuple[Term, ...]
    intercept: float
    sd: float


@dataclass(frozen=True)
class LinearModel:
    """A model for each axis on which it beats chance."""

    axes: Mapping[str, AxisModel]

    def decide(self, cues: Mapping[str, float]) -> Decision:
        """Decide on each axis for which at least one cue is known."""
        axes = {}
        for axis, model in self.axes.items():
            total, known = model.intercept, 0
            for term in model.terms:
                value = cues.get(term.cue, math.nan)
                if math.isnan(value):
                    value = term.usual
                else:
                    known += 1
                    value = term.low if value < term.low else min(value, term.high)
                total += term.weight * value
            if known:
                axes[axis] = math.tanh(total), model.sd * math.sqrt(len(model.terms) / known)
        return Decision(axes)


type Models = Mapping[str, LinearModel]
"""By the organ or the kind of signal that they serve."""


def write_models(models: Models, path: Path) -> None:
    """Store models as JSON."""
    content = {"format": FORMAT, "models": {name: asdict(model) for name, model in models.items()}}
    path.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


@cache
def shipped_models() -> Models:
    """Load the models that come with the package."""
    return {
        name: LinearModel(
            {
                axis: AxisModel(
                    tuple(Term(**term) for term in part["terms"]), part["intercept"], part["sd"]
                )
                for axis, part in model["axes"].items()
            }
        )
        for name, model in json.loads(SHIPPED.read_bytes())["models"].items()
    }
