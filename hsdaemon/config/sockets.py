"""``[zmq]``."""

from ipaddress import IPv4Address
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import (
    ValidationInfo,
    field_validator,
)

from hsdaemon.config.section import Section
from hsdaemon.errors import SocketError
from hsdaemon.wire import DEFAULT_ADDRESS, EVERY_INTERFACE, Key, is_local, with_key

DAEMON_KEY = "daemon.key"
ADMITTED = ".pub"
"""The suffix of a file, beside the daemon's key, that holds a client's public key."""
_HOSTS = {"localhost": "127.0.0.1", "*": EVERY_INTERFACE}


def own_address(bound: str, keys: Path | None) -> str:
    """Give the way to a daemon's socket from its own machine, where its own key will do."""
    local = bound.replace(f"tcp://{EVERY_INTERFACE}:", "tcp://127.0.0.1:")
    return with_key(local, keys and keys / DAEMON_KEY)


class Zmq(Section):
    """Where messages are published, and commands taken."""

    keys: Path | None = None
    """A folder made by ``hsdaemon keys``. With it, every TCP socket asks its clients for a key."""
    publish: str = DEFAULT_ADDRESS
    control: str | None = None
    """By default, an ipc socket that only the daemon's user and group can open."""

    @property
    def address(self) -> str:
        """Give the address of the daemon for a client on its own machine."""
        return own_address(self.publish, self.keys)

    @field_validator("keys")
    @classmethod
    def _find_keys(cls, keys: Path | None, info: ValidationInfo) -> Path | None:
        if keys is None:
            return None
        folder = Path(info.context or "", keys.expanduser()).absolute()
        try:
            Key.read(folder / DAEMON_KEY)
        except SocketError as error:
            raise ValueError(str(error)) from None
        return folder

    @field_validator("publish", "control")
    @classmethod
    def _check_address(cls, address: str, info: ValidationInfo) -> str:
        if address.startswith("ipc://") and (path := address.removeprefix("ipc://")):
            return f"ipc://{Path(info.context or '', path)}"
        parts = urlsplit(address)
        if parts.scheme != "tcp" or not parts.hostname or not parts.port or parts.path:
            raise ValueError(f"{address!r} should look like {DEFAULT_ADDRESS} or ipc://PATH")
        host = _HOSTS.get(parts.hostname, parts.hostname)
        plain = f"tcp://{host}:{parts.port}"
        if not is_local(plain) and info.data.get("keys", "refused already") is None:
            raise ValueError(
                f"{address!r} would be open to other machines; use 127.0.0.1, or make CURVE keys "
                'with `hsdaemon keys` and add keys = "keys"'
            )
        try:
            IPv4Address(host)
        except ValueError:
            raise ValueError(f"{address!r} should name an IPv4 address, or * for all") from None
        return plain
