"""``[fusion]``."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from hsdaemon.affect import AXES
from hsdaemon.config.paths import anchored
from hsdaemon.config.reading import load_toml
from hsdaemon.config.rule_base import SHIPPED_RULES, Level, RuleBase, Spread
from hsdaemon.config.section import Section

MarkerText = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]


class Prior(Section):
    """What a marker leads one to expect."""

    marker: MarkerText
    arousal: Level | None = None
    pleasure: Level | None = None
    stance: Level | None = None
    sd: Spread = 0.4
    """The smaller, the harder it pulls."""
    for_s: float = Field(default=60.0, gt=0, le=86_400, strict=True)
    until: MarkerText | None = None
    """A marker that ends it sooner."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if all(getattr(self, axis) is None for axis in AXES):
            raise ValueError(f"say what to expect after {self.marker!r}, such as arousal = 0.5")
        return self


class Fusion(Section):
    """How the channels' decisions are joined."""

    method: Literal["weighted", "fuzzy", "features"] = "weighted"
    smoothing_s: float = Field(default=2.0, ge=0, le=600, strict=True)
    """A longer time constant is steadier and later."""
    rules: RuleBase | None = Field(default=None, validate_default=True)
    """Written as the path of a file. ``fuzzy`` without one takes the shipped rules."""
    discount: bool = Field(default=True, strict=True)
    """Whether context takes weight from what it confounds."""
    prior: list[Prior] = Field(default=[], max_length=1000)
    """None by default, so that an experiment's conditions stay out of its measurements."""

    @field_validator("rules", mode="before")
    @classmethod
    def _load(cls, rules: Any, info: ValidationInfo) -> Any:
        if info.data.get("method") != "fuzzy":
            if rules is not None and "method" in info.data:
                raise ValueError('rules are used only with method = "fuzzy"')
            return None
        if isinstance(rules, str):
            return load_toml(anchored(rules, info), RuleBase)
        return load_toml(SHIPPED_RULES, RuleBase) if rules is None else rules

    @field_validator("prior")
    @classmethod
    def _refuse_twins(cls, priors: list[Prior]) -> list[Prior]:
        markers = [prior.marker for prior in priors]
        if twins := [marker for marker in markers if markers.count(marker) > 1]:
            raise ValueError(f"the marker {twins[0]!r} has two priors")
        return priors
