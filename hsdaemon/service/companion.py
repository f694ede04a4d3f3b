"""A process beside the daemon, for work that must never delay a tick. It cannot outlive it."""

import logging
import os
import pickle
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pkgutil import resolve_name
from subprocess import PIPE, Popen, TimeoutExpired
from threading import Event, Thread
from typing import IO, cast

from hsdaemon.errors import HsdaemonError

log = logging.getLogger("hsdaemon.companion")

PARTING_S = 0.8
RESTART_S = 2.0


@contextmanager
def companion(title: str, opener: str, *arguments: object) -> Iterator[Future[str]]:
    """Hold a context manager open in another process, and again if that process dies.

    Args:
        title: What the log calls it.
        opener: The context manager, as ``module:name``, so that this process need not import it.
        arguments: What it is called with.

    Yields:
        The text that it yields once it is open, or else the error that it raises.
    """
    opened, stop = Future[str](), Event()
    order = pickle.dumps((opener, arguments))
    keeper = Thread(target=_keep, args=(title, order, opened, stop), name="companion")
    keeper.start()
    try:
        yield opened
    finally:
        stop.set()
        keeper.join()


def _keep(title: str, order: bytes, opened: Future[str], stop: Event) -> None:
    while True:
        try:
            _run(order, opened, stop)
            return
        except (HsdaemonError, OSError, pickle.UnpicklingError) as error:
            if not opened.done():
                opened.set_exception(error)
                return
            log.error("%s: %s; starting it again", title, error)
        if stop.wait(RESTART_S):
            return


def _run(order: bytes, opened: Future[str], stop: Event) -> None:
    command = [sys.executable, "-P", "-m", __name__]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with Popen(command, stdin=PIPE, stdout=PIPE, env=environment, start_new_session=True) as child:
        orders, answers = cast(IO[bytes], child.stdin), cast(IO[bytes], child.stdout)
        orders.write(order)
        orders.flush()
        with suppress(EOFError):
            if isinstance(answer := pickle.load(answers), HsdaemonError):
                raise answer
            if not opened.done():
                opened.set_result(answer)
        while child.poll() is None:
            if stop.wait(0.5):
                orders.close()
                with suppress(TimeoutExpired):
                    child.wait(PARTING_S)
                return child.kill()
    raise HsdaemonError(f"its process ended with status {child.returncode}")


def _accompany() -> None:
    """Work until the daemon closes the pipe, or dies."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # systemd sends it to the daemon as well.
    logging.basicConfig(format="%(levelname)s %(message)s")
    opener, arguments = pickle.load(sys.stdin.buffer)
    try:
        with resolve_name(opener)(*arguments) as text:
            _answer(text)
            sys.stdin.buffer.read()
    except HsdaemonError as error:
        _answer(error)


def _answer(answer: str | HsdaemonError) -> None:
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), pickle.dumps(answer))


if __name__ == "__main__":
    _accompany()
