"""Opening the outputs, and passing the daemon's messages on to them."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from threading import Event, Thread
from typing import Any, Protocol

from hsdaemon.client.sockets import subscribe, unpack
from hsdaemon.config.outputs import Outputs

log = logging.getLogger(__name__)


class Output(Protocol):
    """Something that takes messages."""

    topics: tuple[str, ...]

    def take(self, topic: str, message: dict[str, Any]) -> None:
        """Pass on one message, without waiting."""


@contextmanager
def open_outputs(settings: Outputs, address: str, rate_hz: float | None) -> Iterator[str]:
    """Import and open those that are configured. A replay has no ``rate_hz``."""
    outputs: list[Output] = []
    with ExitStack() as stack:
        if settings.lsl:
            from hsdaemon.service.outputs.lsl import Outlets

            outputs.append(Outlets(settings.lsl, address.partition("?")[0], rate_hz))
        if settings.osc:
            from hsdaemon.service.outputs.osc import Osc

            outputs.append(stack.enter_context(closing(Osc(settings.osc))))
        if settings.metrics:
            from hsdaemon.service.outputs.metrics import serve_metrics

            outputs.append(stack.enter_context(serve_metrics(settings.metrics)))
        if settings.websocket:
            from hsdaemon.service.outputs.websocket import serve_websocket

            stack.enter_context(serve_websocket(settings.websocket, address))
        if outputs:
            stop = Event()
            thread = Thread(target=_relay, args=(address, outputs, stop), name="relay")
            thread.start()
            stack.callback(thread.join)
            stack.callback(stop.set)
        yield ""


def _relay(address: str, outputs: list[Output], stop: Event) -> None:
    topics = {topic for output in outputs for topic in output.topics}
    try:
        with subscribe(address, *topics) as socket:
            while not stop.is_set():
                if socket.poll(100):
                    frames = socket.recv_multipart()
                    topic, message = frames[0].decode(), unpack(frames)
                    for output in outputs:
                        if topic.startswith(output.topics):
                            output.take(topic, message)
    except Exception:  # Outputs must not fall silent unseen; the daemon starts them again.
        log.exception("an output failed")
        os._exit(1)
