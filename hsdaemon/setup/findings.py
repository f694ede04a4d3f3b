"""What a check concludes."""

from enum import StrEnum
from typing import NamedTuple


class Verdict(StrEnum):
    """A warning may cost quality; a problem stops something from working."""

    OK = "ok"
    WARNING = "warning"
    PROBLEM = "problem"


class Finding(NamedTuple):
    """Unless all is well, the text ends with the fix."""

    verdict: Verdict
    subject: str
    text: str
