"""The secret that a web server asks for."""

import os
import re
import secrets
from contextlib import suppress
from pathlib import Path

from hsdaemon.errors import ConfigError

_TOKEN = re.compile(rb"[\w-]{16,256}")


def load_token(path: Path | None) -> str:
    """Give the token in a file, which is made if it is absent. Without a file, give a new one."""
    token = secrets.token_urlsafe(18)
    if path is None:
        return token
    try:
        with suppress(FileExistsError), open(path, "x", opener=_open_private) as new:
            new.write(f"{token}\n")
        with path.open("rb") as file:
            content = file.read(1024).removeprefix(b"\xef\xbb\xbf").strip()
    except OSError as error:
        raise ConfigError(f"cannot keep a token in {path}: {error.strerror}") from None
    if not _TOKEN.fullmatch(content):
        raise ConfigError(
            f"{path} should hold only a token of 16 to 256 letters, digits, - and _, in UTF-8; "
            "name a file that does not exist, and one is made"
        )
    return content.decode()


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
