"""The sentence encoder on a thread of its own, so that no tick waits for it."""

import logging
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

from hsdaemon.config.trend import Trend
from hsdaemon.engine.person import Person
from hsdaemon.perceivers.catalogue import WORDS
from hsdaemon.perceivers.meaning import Interpreter
from hsdaemon.service.perceiving import provide

log = logging.getLogger(__name__)


class _Question(NamedTuple):
    person: Person
    t: float
    answer: Future[list[float]]


class Interpreting:
    """Holds at most one question for each seat. Use it from the engine's thread.

    Attributes:
        skipped: How many comparisons came while the seat's last was still unanswered.
    """

    def __init__(self, interpreter: Interpreter, worker: Executor) -> None:
        self._interpreter, self._worker = interpreter, worker
        self._asked: dict[str, _Question] = {}
        self._has_failed = False
        self.skipped = 0

    def ask(self, person: Person, t: float) -> None:
        """Hand over what the tick at ``t`` compared, if anything."""
        if not (comparison := person.follower.comparison(t)):
            return
        if person.name not in self._asked:
            answer = self._worker.submit(self._interpreter.answer, comparison)
            self._asked[person.name] = _Question(person, t, answer)
            return
        if not self.skipped:
            log.warning("the sentence encoder fell behind, so some trends come late")
        self.skipped += 1

    def collect(self, person: Person) -> tuple[float, list[float]] | None:
        """Give a finished answer and its time, unless it is about the seat's last participant."""
        if not (question := self._asked.get(person.name)) or not question.answer.done():
            return None
        del self._asked[person.name]
        if error := question.answer.exception():
            if not self._has_failed:
                log.error("the sentence encoder failed, so trends are unknown", exc_info=error)
            self._has_failed = True
            return None
        return (question.t, question.answer.result()) if question.person is person else None


@contextmanager
def serve_encoder(settings: Trend) -> Iterator[Interpreting | None]:
    """Load the encoder and give it a thread, if the method needs it."""
    if not settings.needs_encoder:
        yield None
        return
    provide([WORDS])
    with ThreadPoolExecutor(1, "encoder") as worker:
        interpreting = Interpreting(Interpreter(settings), worker)
        yield interpreting
    if interpreting.skipped:
        log.warning("the sentence encoder skipped %d windows", interpreting.skipped)
