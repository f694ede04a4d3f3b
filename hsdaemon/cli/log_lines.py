"""Log lines that suit the journal, and that no name from outside can break or forge."""

import logging
import os
from typing import TextIO

_PRIORITIES = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4, logging.ERROR: 3}


def escaped(text: str) -> str:
    """Spell out line breaks and whatever else a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def is_journal(stream: TextIO) -> bool:
    """Tell whether systemd has connected a stream to its journal."""
    if not (journal := os.environ.get("JOURNAL_STREAM")):
        return False
    facts = os.fstat(stream.fileno())
    return journal == f"{facts.st_dev}:{facts.st_ino}"


class LineFormatter(logging.Formatter):
    """Gives one line a message, after its level. Any traceback is indented below it."""

    def __init__(self, *, for_journal: bool) -> None:
        super().__init__()
        self._for_journal = for_journal

    def format(self, record: logging.LogRecord) -> str:
        """Write the level as a word or, for the journal, as the priority that it filters by."""
        level = f"{record.levelname} "
        if self._for_journal:
            level = f"<{_PRIORITIES.get(record.levelno, 2)}>"
        trace = self.formatException(record.exc_info).split("\n") if record.exc_info else []
        lines = [record.getMessage(), *(f"    {line}" for line in trace)]
        return "\n".join(level + escaped(line) for line in lines)
