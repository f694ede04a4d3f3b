"""What the daemon and its clients must agree on.

A client names a daemon by one text: ``tcp://HOST:PORT`` or ``ipc://PATH``, followed by
``?key=FILE`` if the daemon asks for a key.
"""

from ipaddress import IPv4Address, ip_address
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from hsdaemon.errors import SocketError

VERSION = 1
DEFAULT_ADDRESS = "tcp://127.0.0.1:5570"
STATUS_TOPIC = "status/"
EVERY_INTERFACE = "0.0.0.0"
KEY_FORMAT = 1
DAEMON_KEY = "daemon.key"
ADMITTED = ".pub"
"""The suffix of a file, beside the daemon's key, that holds a client's public key."""
_HOSTS = {"localhost": "127.0.0.1", "*": EVERY_INTERFACE}
_KEY = "?key="
_KEY_LENGTH, _MOST_KEY_FILE_BYTES = 40, 4096


class Key(NamedTuple):
    """A CURVE key pair, and the public key of the daemon that it is for. Each is Z85 text."""

    daemon: str
    public: str
    secret: str

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a file that ``hsdaemon keys`` has written."""
        import tomllib  # Most commands read no key, and should not wait for these.

        from zmq.utils import z85

        try:
            with path.open("rb") as file:
                table = tomllib.loads(file.read(_MOST_KEY_FILE_BYTES).decode("utf-8-sig"))
            key = cls(*(table[name] for name in cls._fields))
            is_whole = all(len(part) == _KEY_LENGTH and z85.decode(part) for part in key)
        except OSError as error:
            raise SocketError(f"cannot read the key {path}: {error.strerror}") from None
        except Exception:  # noqa: BLE001 (the decoders' errors have no common base)
            is_whole = False
        if not is_whole or table.get("format") != KEY_FORMAT:
            raise SocketError(f"{path} is no key of format {KEY_FORMAT}; `hsdaemon keys` makes one")
        return key

    def text(self) -> str:
        """Give the content of its file."""
        lines = (f'{name} = "{part}"\n' for name, part in self._asdict().items())
        return f"format = {KEY_FORMAT}\n{''.join(lines)}"


def bound_address(written: str, folder: Path) -> str:
    """Give the address to bind, from what a configuration in a folder says.

    Raises:
        ValueError: It is no such address.
    """
    if written.startswith("ipc://") and (path := written.removeprefix("ipc://")):
        return f"ipc://{folder / path}"
    parts = urlsplit(written)
    if parts.scheme != "tcp" or not parts.hostname or not parts.port or parts.path:
        raise ValueError(f"{written!r} should look like {DEFAULT_ADDRESS} or ipc://PATH")
    try:
        return f"tcp://{IPv4Address(_HOSTS.get(parts.hostname, parts.hostname))}:{parts.port}"
    except ValueError:
        raise ValueError(f"{written!r} should name an IPv4 address, or * for all") from None


def own_address(bound: str, keys: Path | None) -> str:
    """Give the way to a daemon's socket from its own machine, where its own key will do."""
    local = bound.replace(f"tcp://{EVERY_INTERFACE}:", "tcp://127.0.0.1:")
    return with_key(local, keys and keys / DAEMON_KEY)


def with_key(address: str, key: Path | str | None) -> str:
    """Add a key's file to an address. Only those of its sockets that are over TCP use it."""
    return f"{address}{_KEY}{key}" if key else address


def split_key(address: str) -> tuple[str, str]:
    """Give an address as ZeroMQ takes it, and its key's file if it names one."""
    endpoint, _, key = address.partition(_KEY)
    return endpoint, key


def host_of(address: str) -> str:
    """Give the host of a TCP address; nothing for any other."""
    endpoint, _ = split_key(address)
    return endpoint.removeprefix("tcp://").rpartition(":")[0] if address[:6] == "tcp://" else ""


def is_local(address: str) -> bool:
    """Tell whether only this machine can reach an address."""
    host = host_of(address)
    try:
        return host in ("", "localhost") or ip_address(host).is_loopback
    except ValueError:
        return False
