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

from hsdaemon.errors import CommandError, HsdaemonError
from hsdaemon.service.commands import Commands
from hsdaemon.service.sockets import bind
from hsdaemon.wire import VERSION
from hsdrivers.clock import local_clock

log = logging.getLogger(__name__)

MOST_PENDING = 8
MOST_REQUEST_BYTES = 1 << 20


@contextmanager
def serve_control(address: str | None, commands: Commands) -> Iterator[str]:
    """Take commands until the block ends, and give the address at which they are taken."""
    with ExitStack() as stack:
        address = address or f"ipc://{_private_folder(stack)}/control"
        context = zmq.Context()
        stack.callback(context.destroy, linger=200)
        socket = context.socket(zmq.ROUTER)
        socket.maxmsgsize, socket.rcvhwm = MOST_REQUEST_BYTES, 100
        bind(socket, address, "control")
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
            if is_open and socket.poll(1 if pending else 200):
                *envelope, packed = socket.recv_multipart()
                pending[pool.submit(_answer, commands, packed, local_clock())] = envelope
            for answer in wait(pending, 0 if is_open else 0.1, FIRST_COMPLETED).done:
                socket.send_multipart([*pending.pop(answer), answer.result()])


def _answer(commands: Commands, packed: bytes, arrived: float) -> bytes:
    try:
        reply = {"ok": True, **commands.obey(_unpack(packed), arrived)}
    except HsdaemonError as error:
        reply = {"ok": False, "error": str(error)}
    except Exception as error:  # A bug in one command must not leave its sender waiting.
        log.exception("a command failed")
        reply = {"ok": False, "error": f"the daemon failed with {error!r}; see its log"}
    answer: bytes = msgpack.packb({"v": VERSION, **reply}, unicode_errors="replace")
    return answer


def _unpack(packed: bytes) -> object:
    try:
        return msgpack.unpackb(packed)
    except (ValueError, TypeError):
        raise CommandError(
            'a request is a msgpack map, such as {"command": "record_stop"}'
        ) from None
