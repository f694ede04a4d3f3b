"""A program for another network and clock: a sensor and markers that carry their true time.

Its argument is how far its clock is ahead. It sends late, so that placing by arrival would show.
"""

import sys
import time

import numpy as np
import pylsl

from tests.support.outlets import outlet

RATE_HZ = 100
LATE_S = 0.2
MARK_EVERY = 50


def send(ahead_s):
    sensor = outlet("Far", "Truth", RATE_HZ, format="double64")
    markers = outlet("Far marks", "Markers", 0, format="string")
    start, sent = pylsl.local_clock(), 0
    while True:
        numbers = np.arange(sent, int((pylsl.local_clock() - LATE_S - start) * RATE_HZ))
        for number, stamp in zip(numbers, start + numbers / RATE_HZ, strict=True):
            sensor.push_sample([stamp - ahead_s], stamp)
            if number % MARK_EVERY == 0:
                markers.push_sample([str(stamp - ahead_s)], stamp)
        sent += len(numbers)
        time.sleep(0.05)


if __name__ == "__main__":
    send(float(sys.argv[1]))
