"""``[outputs]``."""

from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, model_validator

from hsdaemon.config.paths import AnchoredPath
from hsdaemon.config.section import Name, Section
from hsdaemon.config.web import LOOPBACK, Address, Port, Server


def _origin(written: str) -> str:
    """Spell a site as browsers do in the Origin header."""
    parts = urlsplit(written.lower())
    if parts.scheme in ("http", "https") and parts.hostname and parts.path in ("", "/"):
        usual_port = ":443" if parts.scheme == "https" else ":80"
        return f"{parts.scheme}://{parts.netloc.removesuffix(usual_port)}"
    if written != "null":
        raise ValueError(f'{written!r} should look like "http://localhost:8000", with no path')
    return written


class LslOutput(Section):
    """Outlets for each person and for the group."""

    name: Name = "hsdaemon"
    """Begins each stream's name, to tell rooms apart."""


class OscOutput(Section):
    """Open Sound Control, over UDP."""

    host: Address = LOOPBACK
    port: Port
    prefix: Name = "hsdaemon"
    """The first part of each address."""


class WebSocketOutput(Server):
    """The published messages as JSON."""

    port: Port = 5581
    token_file: AnchoredPath
    origins: tuple[Annotated[str, AfterValidator(_origin)], ...] = ()
    """The sites whose pages may connect; "null" is a page opened as a file."""


class MetricsOutput(Server):
    """Prometheus metrics and the health address."""

    port: Port = 5582

    @model_validator(mode="after")
    def _guard(self) -> Self:
        if not (self.host.is_loopback or self.token_file):
            raise ValueError(f"{self.host} is open to other machines, so it needs a token_file")
        return self


class Outputs(Section):
    """Where else estimates go. Each is off unless it is named."""

    lsl: LslOutput | None = None
    osc: OscOutput | None = None
    websocket: WebSocketOutput | None = None
    metrics: MetricsOutput | None = None
