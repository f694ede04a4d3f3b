"""The last minutes, so that a page that has just been opened has its timelines."""

import math
import time
from collections import deque
from contextlib import aclosing

from hsdaemon.affect import AXES
from hsdaemon.web.feed import Message, listen

SPAN_S = 300.0
EVERY_S = 1.0
MOST_MESSAGES = 50_000
_OF_ESTIMATES = ("topic", "run", "person", "participant", "t", "state", "sd", *AXES)
_EVENTS = ("marker", "label", "change", "calibration")


class Past:
    """One estimate a second for each person, and the events that timelines show."""

    def __init__(self) -> None:
        self._kept = deque[tuple[float, Message]](maxlen=MOST_MESSAGES)
        self._kept_t: dict[str, float] = {}

    async def follow(self, address: str) -> None:
        """Listen until cancelled."""
        async with aclosing(listen(address, ("emotion/", "event/"))) as batches:
            async for batch in batches:
                for message in batch:
                    self._note(message)
                self._expire()

    def tell(self) -> list[Message]:
        """Give all that is kept, as one message."""
        self._expire()
        return [{"topic": "past/", "messages": [message for _, message in self._kept]}]

    def _note(self, message: Message) -> None:
        if message.get("kind") in _EVENTS:
            self._kept.append((time.monotonic(), message))
        elif message["topic"].startswith("emotion/"):
            person, t = message["person"], message["t"]
            if abs(t - self._kept_t.get(person, -math.inf)) > EVERY_S - 1e-3:
                self._kept_t[person] = t
                self._kept.append((time.monotonic(), {key: message[key] for key in _OF_ESTIMATES}))

    def _expire(self) -> None:
        oldest = time.monotonic() - SPAN_S
        while self._kept and self._kept[0][0] < oldest:
            self._kept.popleft()
