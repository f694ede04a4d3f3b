"""Fetching models when a file first needs them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from hsdaemon.config.file import Config
from hsdaemon.models.store import ModelError, fetch
from hsdaemon.perceivers.catalogue import SOUND_SUFFIXES, file_models


def fetch_for_files(paths: Sequence[Path], config: Config, say: Callable[[str], object]) -> None:
    """Fetch what can be had. Only sound files fail at once: a video may do with its other half."""
    for model in file_models(paths, config):
        try:
            fetch([model], say)
        except ModelError as error:
            if all(path.suffix.lower() in SOUND_SUFFIXES for path in paths):
                raise
            if model.has_libraries:  # Otherwise the reader says all that there is to say.
                say(str(error))
