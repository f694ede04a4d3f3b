"""``[zmq]``."""

from pathlib import Path

from pydantic import ValidationInfo, field_validator

from hsdaemon.config.paths import AnchoredPath
from hsdaemon.config.section import Section
from hsdaemon.errors import SocketError
from hsdaemon.wire import DAEMON_KEY, DEFAULT_ADDRESS, Key, bound_address, is_local, own_address


class Zmq(Section):
    """Where messages are published, and commands taken."""

    keys: AnchoredPath | None = None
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
    def _check_keys(cls, folder: Path | None) -> Path | None:
        if folder is None:
            return None
        try:
            Key.read(folder / DAEMON_KEY)
        except SocketError as error:
            raise ValueError(str(error)) from None
        return folder

    @field_validator("publish", "control")
    @classmethod
    def _check_address(cls, address: str, info: ValidationInfo) -> str:
        bound = bound_address(address, Path(info.context or ""))
        if not is_local(bound) and info.data.get("keys", "refused already") is None:
            raise ValueError(
                f"{address!r} would be open to other machines; use 127.0.0.1, or make CURVE keys "
                'with `hsdaemon keys` and add keys = "keys"'
            )
        return bound
