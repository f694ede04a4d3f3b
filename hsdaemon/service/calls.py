"""Having another thread do something, and waiting for its result."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from hsdaemon.errors import CommandError

PATIENCE_S = 4.0

type Submit = Callable[[Callable[[], None]], None]
"""Has a job run on the engine's thread."""


def settle[Result](future: Future[Result], function: Callable[[], Result]) -> None:
    """Give a future the outcome of a function, unless it has been cancelled."""
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(function())
        except Exception as error:  # noqa: BLE001 (it is raised again on the waiting thread)
            future.set_exception(error)


def call[Result](submit: Submit, function: Callable[[], Result]) -> Result:
    """Run a function on the engine's thread, or else make sure that it never runs."""
    future = Future[Result]()
    submit(partial(settle, future, function))
    try:
        return future.result(PATIENCE_S)
    except TimeoutError:
        if future.cancel():
            raise CommandError("the daemon is too busy, or is stopping") from None
        return future.result()
