"""A short run of the daemon, to see what the sources really give."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any, NamedTuple

from hsdaemon.client import read_status
from hsdaemon.client.sockets import subscribe, unpack
from hsdaemon.config.file import Config
from hsdaemon.config.outputs import Outputs
from hsdaemon.config.recording import Recording
from hsdaemon.config.sockets import Zmq
from hsdaemon.errors import SocketError
from hsdaemon.service.live import run_live

type Message = dict[str, Any]


class Trial(NamedTuple):
    """What was published."""

    status: Message
    """The last one."""
    estimates: dict[str, list[Message]]
    """By person."""


def try_out(config: Config, span_s: float) -> Trial:
    """Listen to the daemon that has these sources, or else to one started for the purpose."""
    with suppress(SocketError):
        sources = read_status(config.zmq.address, timeout_s=0.5)["sources"]
        if [source["name"] for source in sources] == [s.device.title for s in config.source]:
            return _listen(config.zmq.address, span_s)
    with _private_daemon(config) as address:
        return _listen(address, span_s)


@contextmanager
def _private_daemon(config: Config) -> Iterator[str]:
    """Run a daemon that records nothing, and that no client will mistake for the real one."""
    stop, ready = Event(), Event()
    with TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        sockets = Zmq(publish=f"ipc://{folder}/publish", control=f"ipc://{folder}/control")
        quiet = {"zmq": sockets, "recording": Recording(), "outputs": Outputs()}
        private = config.model_copy(update=quiet)
        daemon = pool.submit(run_live, private, stop, on_ready=ready.set)
        try:
            while not ready.wait(0.1):
                if daemon.done():
                    daemon.result()
            yield sockets.publish
        finally:
            stop.set()
        daemon.result()


def _listen(address: str, span_s: float) -> Trial:
    estimates: dict[str, list[Message]] = {}
    deadline = time.monotonic() + span_s
    with subscribe(address, "emotion/") as socket:
        while (left_s := deadline - time.monotonic()) > 0 and socket.poll(round(1000 * left_s)):
            estimate = unpack(socket.recv_multipart())
            estimates.setdefault(estimate["person"], []).append(estimate)
    return Trial(read_status(address, timeout_s=10), estimates)
