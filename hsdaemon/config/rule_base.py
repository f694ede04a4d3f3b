"""A file of fuzzy rules, checked whole when it is loaded."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from hsdaemon.affect import AXES
from hsdaemon.config.readings import CONTEXT, READINGS
from hsdaemon.config.section import Name, Section

SHIPPED_RULES = Path(__file__).parents[1] / "models" / "rules.toml"
MOST_RULES = 200
_CLAUSE = re.compile(r"(\S+) is (not )?(\S+)")

Level = Annotated[float, Field(ge=-1, le=1, strict=True)]
Spread = Annotated[float, Field(ge=0.05, le=2, strict=True)]


def _check_corners(corners: list[float]) -> list[float]:
    if not 2 <= len(corners) <= 4:
        raise ValueError(f"a term is 2, 3 or 4 numbers, not {len(corners)}")
    if corners[0] == corners[1] or (len(corners) > 2 and any(a >= b for a, b in pairwise(corners))):
        raise ValueError(f"the numbers {corners} must {'rise' if len(corners) > 2 else 'differ'}")
    return corners


Corners = Annotated[
    list[Annotated[float, Field(strict=True, allow_inf_nan=False)]], AfterValidator(_check_corners)
]
"""Two numbers: not at all, and fully. Three make a peak, and four a plateau."""


class Clause(NamedTuple):
    """``INPUT is [not] TERM``."""

    input: str
    term: str
    is_negated: bool


class Input(Section):
    """A reading, and the words for its sizes."""

    reads: str
    terms: dict[Name, Corners] = Field(min_length=1)

    @property
    def source(self) -> str:
        """Name what gives the reading."""
        return self.reads.partition(".")[0]

    @field_validator("reads")
    @classmethod
    def _check(cls, reads: str) -> str:
        source, _, name = reads.partition(".")
        _require(source, READINGS, "source")
        _require(name, READINGS[source], f"reading of {source}")
        return reads


class Rule(Section):
    """When some inputs have some sizes, then some axes have some values."""

    name: str = Field(min_length=1, max_length=120)
    when: str = Field(max_length=500)
    then: dict[str, Level] = Field(min_length=1)
    sd: Spread = 0.7
    """How far the truth lies from ``then``. A narrower rule outweighs other sources' rules."""

    @property
    def alternatives(self) -> list[list[Clause]]:
        """Give the parts between ``or``, each as the clauses between ``and``."""
        return _parse(self.when)

    @field_validator("when")
    @classmethod
    def _check_grammar(cls, when: str) -> str:
        _parse(when)
        return when

    @field_validator("then")
    @classmethod
    def _check_axes(cls, then: dict[str, float]) -> dict[str, float]:
        for axis in then:
            _require(axis, AXES, "axis")
        return then


class RuleBase(Section):
    """The whole file."""

    defer_to: list[str] = Field(default=[])
    """The sources whose own decisions count beside the rules. Any other counts only by rule."""
    input: dict[Name, Input]
    rule: list[Rule] = Field(min_length=1, max_length=MOST_RULES)

    @field_validator("defer_to")
    @classmethod
    def _check_sources(cls, sources: list[str]) -> list[str]:
        for source in sources:
            _require(source, [name for name in READINGS if name != CONTEXT], "source")
        return sources

    @field_validator("rule")
    @classmethod
    def _check_rules(cls, rules: list[Rule], info: ValidationInfo) -> list[Rule]:
        names = [rule.name for rule in rules]
        for rule in rules if "input" in info.data else ():
            if names.count(rule.name) > 1:
                raise ValueError(f"two rules are named {rule.name!r}")
            try:
                _check_words(rule, info.data["input"])
            except ValueError as error:
                raise ValueError(f"in {rule.name!r}, {error}") from None
        return rules


def _parse(when: str) -> list[list[Clause]]:
    parts = " ".join(when.split()).split(" or ")
    return [[_parse_clause(clause) for clause in part.split(" and ")] for part in parts]


def _parse_clause(text: str) -> Clause:
    if not (found := _CLAUSE.fullmatch(text)):
        raise ValueError(
            f"{text!r} should read INPUT is TERM, or INPUT is not TERM; join such with and, or"
        )
    return Clause(found[1], found[3], is_negated=bool(found[2]))


def _check_words(rule: Rule, inputs: dict[str, Input]) -> None:
    for clauses in rule.alternatives:
        for name, term, _ in clauses:
            _require(name, inputs, "input")
            _require(term, inputs[name].terms, f"term of {name}")
        if all(inputs[clause.input].source == CONTEXT for clause in clauses):
            raise ValueError("context alone would decide; add a clause about the person")


def _require(word: str, known: Collection[str], what: str) -> None:
    if word not in known:
        near = get_close_matches(word.lower(), known, 1)
        hint = f"is it {near[0]}?" if near else f"choose from {', '.join(known)}"
        raise ValueError(f"{word!r} is no {what}; {hint}")
