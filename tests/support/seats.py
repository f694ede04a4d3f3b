"""Changes of participant, as a recording of the daemon's would hold them."""

import math
from contextlib import contextmanager

from hsdaemon.engine.inputs import Seat
from hsdaemon.recording import xdf


def hand_over(monkeypatch, t):
    """In every XDF file, let ann sit at p1 until ``t``, and bo from then on."""
    open_xdf = xdf.open_xdf

    @contextmanager
    def seated(path, config):
        with open_xdf(path, config) as recording:
            recording.seats = [(-math.inf, Seat("p1", "ann")), (t, Seat("p1", "bo"))]
            yield recording

    monkeypatch.setattr(xdf, "open_xdf", seated)
