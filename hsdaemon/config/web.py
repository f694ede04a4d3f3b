"""``[web]``, and what every table that opens a web server has."""

from ipaddress import IPv4Address
from typing import Annotated

from pydantic import BeforeValidator, Field

from hsdaemon.config.paths import AnchoredPath
from hsdaemon.config.section import Section

LOOPBACK = IPv4Address("127.0.0.1")
DASHBOARD_PORT = 5580


def _address(written: object) -> IPv4Address:
    try:
        return LOOPBACK if written == "localhost" else IPv4Address(str(written))
    except ValueError:
        raise ValueError(f"{written!r} should be an IPv4 address, such as {LOOPBACK}") from None


Address = Annotated[IPv4Address, BeforeValidator(_address)]
Port = Annotated[int, Field(ge=1, le=65535, strict=True)]


class Server(Section):
    """Where a web server listens, and whom it answers."""

    host: Address = LOOPBACK
    """0.0.0.0 opens it to other machines."""
    port: int = Field(default=0, ge=0, le=65535, strict=True)
    """0 takes any that is free."""
    names: tuple[str, ...] = ()
    """Further names by which browsers reach this machine."""
    token_file: AnchoredPath | None = None
    """Keeps the token from one start to the next. It is made if it is absent."""
    certificate: AnchoredPath | None = None
    """A PEM file with the private key and the certificate, for HTTPS."""


class Web(Server):
    """The dashboard."""

    port: int = Field(default=DASHBOARD_PORT, ge=0, le=65535, strict=True)
