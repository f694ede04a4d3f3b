"""Paths as a configuration writes them."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo


def anchored(path: Path | str, info: ValidationInfo) -> Path:
    """Give a path in full. A relative one starts at the configuration's folder."""
    if not str(path).isprintable():
        raise ValueError(f"{str(path)!r} is no path; put backslashes in single quotes")
    return Path(info.context or "", os.path.expanduser(path)).absolute()  # noqa: PTH111


AnchoredPath = Annotated[Path, AfterValidator(anchored)]
