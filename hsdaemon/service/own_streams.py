"""The input streams that the daemon makes itself, and that no source sends."""

from hsdaemon.channels.rises import Rises
from hsdaemon.channels.told import TOLD
from hsdaemon.engine.inputs import ROOM
from hsdrivers.stream import Column, Stream

_CHANNELS = TOLD | {"trend": Rises}


def own_stream(kind: str, person: str) -> Stream:
    """Describe the stream of a person's marks, labels, calibrations or trend."""
    if kind == "marks":
        owner = "hsdaemon" if person == ROOM else person
        return Stream(f"{owner}.marks", "Markers", 0, (Column("mark"),), "string")
    return _CHANNELS[kind].stream(kind, f"{person}.{kind}", person)


def is_own_stream(stream: Stream, person: str) -> bool:
    """Tell whether a recorded stream is one of these."""
    return any(stream.name == own_stream(kind, person).name for kind in ("marks", *_CHANNELS))
