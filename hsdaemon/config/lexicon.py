"""The lexicon: the words for each cue, and how large a cue must be to be named."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field, ValidationError

from hsdaemon import models
from hsdaemon.config.reading import load_toml
from hsdaemon.config.section import Section, explain
from hsdaemon.errors import ConfigError

SHIPPED_LEXICON = Path(models.__file__).with_name("lexicon.toml")
_HEARTS = ("ecg", "ppg", "rr", "hr")


def _one_line(words: str) -> str:
    if not (tidy := " ".join(words.split())).isprintable():
        raise ValueError(f"{words!r} holds a character that cannot be printed")
    return tidy


Words = Annotated[str, Field(max_length=80), AfterValidator(_one_line)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]


class Entry(Section):
    """One feature. A direction without words is never a cue."""

    high: Words = ""
    low: Words = ""
    step: Annotated[Number, Field(gt=0)] | None = None
    """The least departure that is a cue, in the feature's unit."""
    factor: Annotated[Number, Field(gt=1)] | None = None
    """In place of ``step``, for a feature whose scale differs between people."""
    usual: Number | Literal["before"] | None = None
    """What it departs from: a value, the window before, or else the person's recent mean."""
    shown: bool = Field(default=True, strict=True)
    """Without this, only the encoder gets the words."""


Lexicon = Mapping[str, Mapping[str, Entry]]
"""By the kind of channel, and then by feature."""


class _LexiconFile(Section):
    model_config = ConfigDict(extra="allow")


@cache
def shipped_lexicon() -> Lexicon:
    """Load the lexicon that comes with the package."""
    tables = tomllib.loads(SHIPPED_LEXICON.read_text(encoding="utf-8"))
    return {kind: {name: Entry(**own) for name, own in tables[kind].items()} for kind in tables}


def with_overrides(overrides: Lexicon) -> Lexicon:
    """Give the whole lexicon."""
    return {kind: {**own, **overrides.get(kind, {})} for kind, own in shipped_lexicon().items()}


def read_overrides(path: Path) -> Lexicon:
    """Read a user's file. Give the entries that it changes, each whole."""
    tables = load_toml(path, _LexiconFile).model_extra or {}
    overrides: dict[str, dict[str, Entry]] = {}
    for kind, table in tables.items():
        if not isinstance(table, dict):
            raise ConfigError(f"{path}: {kind}: entries belong in a table, such as [face]")
        for name, keys in table.items():
            try:
                shipped = find_entry(kind, name)
                if (entry := _changed(shipped, keys)) != shipped:
                    overrides.setdefault(kind, {})[name] = entry
            except ValueError as error:
                raise ConfigError(f"{path}: {kind}.{name}: {error}") from None
    return overrides


def find_entry(kind: str, name: str) -> Entry:
    """Give a shipped entry, or name the nearest."""
    lexicon = shipped_lexicon()
    if name in lexicon.get(kind, {}):
        return lexicon[kind][name]
    names = [f"{own}.{feature}" for own, entries in lexicon.items() for feature in entries]
    wanted = f"{'heart' if kind in _HEARTS else kind}.{name}".lower()
    nearest = get_close_matches(wanted, names, 1, cutoff=0)[0]
    raise ValueError(f"the lexicon has no such feature; is it {nearest}?")


def _changed(shipped: Entry, keys: Any) -> Entry:
    if not isinstance(keys, dict):
        raise ValueError('write it as { high = "words", low = "words" }')
    if isinstance(keys.get("usual"), str) and keys["usual"] != "before":
        raise ValueError(f'usual should be a number or "before", not {keys["usual"]!r}')
    for wrong, right in ("step", "factor"), ("factor", "step"):
        if wrong in keys and getattr(shipped, wrong) is None:
            raise ValueError(f"this feature's size is set by {right}, not by {wrong}")
    try:
        entry = Entry.model_validate(shipped.model_dump() | keys)
    except ValidationError as error:
        raise ValueError(": ".join(explain(error.errors()[0]))) from None
    if entry.factor and isinstance(entry.usual, float) and entry.usual <= 0:
        raise ValueError("usual must be above 0 where a factor is set")
    return entry
