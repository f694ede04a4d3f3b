"""The daemon's side of the outputs."""

from collections.abc import Iterator
from contextlib import contextmanager

from hsdaemon.config.file import Config
from hsdaemon.config.outputs import Outputs


@contextmanager
def serve_outputs(config: Config, *, is_live: bool = True) -> Iterator[None]:
    """Run the configured outputs until the block ends. Without any, nothing is even imported."""
    if config.outputs == Outputs():
        yield
        return
    from hsdaemon.service.companion import companion

    arguments = config.outputs, config.zmq.address, config.rate_hz if is_live else None
    with companion("outputs", f"{__package__}.relay:open_outputs", *arguments) as opened:
        opened.result()
        yield
