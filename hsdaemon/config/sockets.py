"""``[zmq]``."""

from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import (
    ValidationInfo,
    field_validator,
)

from hsdaemon.config.section import Section
from hsdaemon.wire import DEFAULT_ADDRESS


class Zmq(Section):
    """Where messages are published, and commands taken."""

    publish: str = DEFAULT_ADDRESS
    control: str | None = None
    """By default, an ipc socket that only the daemon's user and group can open."""

    @field_validator("publish", "control")
    @classmethod
    def _keep_local(cls, address: str, info: ValidationInfo) -> str:
        if address.startswith("ipc://") and (path := address.removeprefix("ipc://")):
            return f"ipc://{Path(info.context or '', path)}"
        parts = urlsplit(address)
        if parts.scheme != "tcp" or not parts.hostname or not parts.port or parts.path:
            raise ValueError(f"{address!r} should look like {DEFAULT_ADDRESS} or ipc://PATH")
        host = "127.0.0.1" if parts.hostname == "localhost" else parts.hostname
        if not (host.startswith("127.") and ip_address(host)):
            raise ValueError(f"{address!r} would be open to other machines; use 127.0.0.1")
        return f"tcp://{host}:{parts.port}"
