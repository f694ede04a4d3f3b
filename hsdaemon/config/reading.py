"""Reading a TOML file that people write."""

import tomllib
from pathlib import Path

from pydantic import ValidationError

from hsdaemon.config.section import Section, explain
from hsdaemon.errors import ConfigError

MAX_FILE_BYTES = 1 << 20


def load_toml[Shape: Section](path: Path, shape: type[Shape]) -> Shape:
    """Read and check a file. Validators get its folder as their context."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise ConfigError(f"{path} is larger than the 1 MB that a configuration may be")
        table = tomllib.loads(content.decode("utf-8-sig"))
        return shape.model_validate(table, context=path.absolute().parent)
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text; save it again as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        problems = dict(reversed([explain(problem) for problem in error.errors()]))
        lines = [f"{path}: {place}: {problem}" for place, problem in reversed(problems.items())]
        raise ConfigError("\n".join(lines)) from None
