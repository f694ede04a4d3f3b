"""Making CURVE keys for a daemon and its clients."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import zmq

from hsdaemon.errors import ConfigError
from hsdaemon.wire import ADMITTED, DAEMON_KEY, Key

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,39}")


def make_keys(folder: Path, clients: list[str]) -> Iterator[str]:
    """Make the daemon's key if it has none, and one for each client. Tell of each file made."""
    for name in clients:
        if not _NAME.fullmatch(name) or f"{name.lower()}.key" == DAEMON_KEY:
            raise ConfigError(
                f"name a client with up to 40 letters, digits, . - and _, not {name!r}"
            )
        if os.path.lexists(admitted := folder / f"{name}{ADMITTED}"):
            raise ConfigError(f"{name} has a key already; delete {admitted} to withdraw it")
    try:
        folder.mkdir(0o750, exist_ok=True)
        if not (own := folder / DAEMON_KEY).exists():
            public, secret = _pair()
            _create(own, Key(public, public, secret).text(), 0o640)
            yield f"{own}: the daemon's key. Keep it on this machine"
        for name in dict.fromkeys(clients):
            key, path = Key(Key.read(own).public, *_pair()), folder / f"{name}.key"
            path.unlink(missing_ok=True)  # It has been withdrawn.
            _create(path, key.text(), 0o600)
            _create(admitted := path.with_suffix(ADMITTED), f"{key.public}\n", 0o640)
            yield f"{path}: move it to that client, which connects to tcp://HOST:PORT?key=FILE"
            yield f"{admitted}: lets that client in. Delete it to withdraw the key"
    except OSError as error:
        raise ConfigError(f"cannot write to {folder}: {error.strerror}") from None


def _pair() -> tuple[str, str]:
    public, secret = zmq.curve_keypair()
    return public.decode(), secret.decode()


def _create(path: Path, text: str, mode: int) -> None:
    with open(path, "x", opener=partial(os.open, mode=mode)) as file:
        file.write(text)
