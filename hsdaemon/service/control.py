"""The ZeroMQ socket on which commands come."""

import logging
import os
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import msgpack
import zmq

from hsdaemon.config.sockets import Zmq
from hsdaemon.errors import CommandError, HsdaemonError
from hsdaemon.service.commands import Commands
from hsdaemon.service.sockets import bound
from hsdaemon.wire import VERSION
from hsdrivers.clock import local_clock

log = logging.getLogger(__name__)

MOST_PENDING = 8
MOST_REQUEST_BYTES = 1 << 20
CUT_OFF_BYTES = 64 << 20
"""A request must be taken in to be answered. ZeroMQ hangs up on whoever begins a larger one."""


@contextmanager
def serve_control(settings: Zmq, commands: Commands) -> Iterator[str]:
    """Take commands until the block ends, and give the address at which they are taken."""
    with ExitStack() as stack:
        address = settings.control or f"ipc://{_private_folder(stack)}/control"
        socket = stack.enter_context(
            bound(zmq.ROUTER, address, settings.keys, "control", maxmsgsize=CUT_OFF_BYTES, rcvhwm=4)
        )
        if address.startswith("ipc://"):
            path = Path(address.removeprefix("ipc://"))
            stack.callback(path.unlink, missing_ok=True)
            path.chmod(0o660)
        stop = Event()
        thread = Thread(target=_serve, args=(socket, commands, stop), name="control")
        thread.start()
        stack.callback(thread.join)
        stack.callback(stop.set)
        yield address


def _private_folder(stack: ExitStack) -> str:
    """Use the folder that systemd gives a service, or else a new one."""
    if given := os.environ.get("RUNTIME_DIRECTORY"):
        return given.split(":")[0]
    folder = stack.enter_context(TemporaryDirectory(prefix="hsdaemon-"))
    Path(folder).chmod(0o750)
    return folder


def _serve(socket: zmq.Socket[bytes], commands: Commands, stop: Event) -> None:
    """Work on several at once, so that a mark never waits for someone else's disk."""
    pending: dict[Future[bytes], list[bytes]] = {}
    with ThreadPoolExecutor(MOST_PENDING, "command") as pool:
        while pending or not stop.is_set():
            is_open = len(pending) < MOST_PENDING and not stop.is_set()
            if is_open and socket.poll(1 if pending else 100):
                frames = socket.recv_multipart()
                body = frames.index(b"") + 1 if b"" in frames[:-1] else 1
                work = pool.submit(_answer, commands, frames[body:], local_clock())
                pending[work] = frames[:body]
            for answer in wait(pending, 0 if is_open else 0.1, FIRST_COMPLETED).done:
                socket.send_multipart([*pending.pop(answer), answer.result()])


def _answer(commands: Commands, frames: list[bytes], arrived: float) -> bytes:
    try:
        reply = {"ok": True, **commands.obey(_unpack(frames), arrived)}
    except HsdaemonError as error:
        reply = {"ok": False, "error": str(error)}
    except Exception as error:  # A bug in one command must not leave its sender waiting.
        log.exception("a command failed")
        reply = {"ok": False, "error": f"the daemon failed with {error!r}; see its log"}
    answer: bytes = msgpack.packb({"v": VERSION, **reply}, unicode_errors="replace")
    return answer


def _unpack(frames: list[bytes]) -> object:
    if (size := sum(map(len, frames))) > MOST_REQUEST_BYTES:
        raise CommandError(f"a request may have {MOST_REQUEST_BYTES} bytes, not {size}")
    try:
        (packed,) = frames
        return msgpack.unpackb(packed)
    except ValueError, TypeError:
        raise CommandError(
            'a request is one frame, a msgpack map such as {"command": "record_stop"}'
        ) from None
