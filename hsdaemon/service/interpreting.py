"""The sentence encoder on a thread of its own, so that no tick waits for it."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from hsdaemon.config.trend import Trend
from hsdaemon.engine.person import Person
from hsdaemon.perceivers.meaning import Interpreter, stream_key
from hsdrivers.stream import Chunk

log = logging.getLogger(__name__)


class Interpreting:
    """Holds at most one question for each seat. Use it from the engine's thread.

    Attributes:
        skipped: How many comparisons came while the seat's last was still unanswered.
    """

    def __init__(self, settings: Trend) -> None:
        self._interpreter = Interpreter(settings)
        self._worker = ThreadPoolExecutor(1, "encoder")
        self._asked: dict[str, tuple[Person, Future[Chunk]]] = {}
        self._has_failed = False
        self.skipped = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.shutdown(cancel_futures=True)

    def ask(self, person: Person, t: float) -> None:
        """Hand over what the tick at ``t`` compared, if anything."""
        if not (comparison := person.follower.comparison(t)):
            return
        if person.name in self._asked:
            if not self.skipped:
                log.warning("the sentence encoder fell behind, so some trends come late")
            self.skipped += 1
        else:
            key = stream_key(person.name)
            answer = self._worker.submit(self._interpreter.answer, comparison, key)
            self._asked[person.name] = person, answer

    def collect(self, person: Person) -> Chunk | None:
        """Give the answer if it is ready, and is not about the seat's last participant."""
        about, answer = self._asked.get(person.name, (None, None))
        if answer is None or not answer.done():
            return None
        del self._asked[person.name]
        if error := answer.exception():
            if not self._has_failed:
                log.error("the sentence encoder failed, so trends are unknown", exc_info=error)
            self._has_failed = True
        return answer.result() if about is person and not error else None
