"""``[trend]``."""

from typing import Any

from pydantic import Field, ValidationInfo, model_validator

from hsdaemon.config.lexicon import Lexicon, read_overrides
from hsdaemon.config.paths import anchored
from hsdaemon.config.section import Section
from hsdaemon.config.trend_model import Method, TrendModel, WindowLength, read_model, uses_words


class Trend(Section):
    """How trends and explanations are found."""

    method: Method = "estimates"
    """The default won the comparison in ``benchmarks.trends``, and needs no encoder."""
    window_s: WindowLength = 3.0
    """A longer window is steadier and later."""
    lexicon: Lexicon = Field(default={})
    """Written as a file's name, and held as the entries that it changes."""
    model: TrendModel | None = None
    """Written as a file's name. It brings its method, its window and its lexicon."""

    @property
    def needs_encoder(self) -> bool:
        """Tell whether the trend comes from outside the engine."""
        return uses_words(self.method)

    @model_validator(mode="before")
    @classmethod
    def _read_files(cls, table: Any, info: ValidationInfo) -> Any:
        if not isinstance(table, dict):
            return table
        for key in ("lexicon", "model") if info.context else ():  # A saved recipe has no context.
            if not isinstance(table.get(key, ""), str):
                raise ValueError(f"{key} should name a file, in quotes")
        if isinstance(name := table.get("lexicon"), str):
            table = table | {"lexicon": read_overrides(anchored(name, info))}
        if isinstance(name := table.get("model"), str):
            model = read_model(anchored(name, info))
            trained = {"method": model.method, "window_s": model.window_s}
            for key, value in trained.items():
                if table.get(key, value) != value:
                    raise ValueError(f"{name} was trained with {key} = {value!r}; leave {key} out")
            table = {"lexicon": model.lexicon} | table | trained | {"model": model}
        return table
