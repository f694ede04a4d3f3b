"""Receiving estimates from a running daemon, and giving it commands.

This needs only pyzmq and msgpack.

>>> with Subscriber(person="p1") as estimates:
...     for estimate in estimates:
...         print(estimate.arousal)
"""

from hsdaemon.client.control import Control, Reply
from hsdaemon.client.estimates import Calibration, ChannelReport, Estimate, Subscriber
from hsdaemon.client.group import GroupSubscriber
from hsdaemon.client.rooms import Rooms
from hsdaemon.client.status import StatusFeed, read_status
from hsdaemon.errors import CommandError, SocketError

__all__ = [
    "Calibration",
    "ChannelReport",
    "CommandError",
    "Control",
    "Estimate",
    "GroupSubscriber",
    "Reply",
    "Rooms",
    "SocketError",
    "StatusFeed",
    "Subscriber",
    "read_status",
]
