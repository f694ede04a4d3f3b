"""The floor: pull, and publish a tick when a stamp passes it. Run with ADDRESS PEOPLE."""

import math
import sys
from threading import Lock, Thread

import msgpack
import pylsl
import zmq

TICKS_HZ = 10


def relay(number, socket, lock):
    inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", f"Bench{number}")[0], max_buflen=60)
    person, last = f"p{number}", 0
    while True:
        _, stamps = inlet.pull_chunk(1.0, min_samples=1, as_numpy=True)
        if len(stamps) and (tick := math.floor(stamps[-1] * TICKS_HZ)) > last:
            last, packed = tick, msgpack.packb({"person": person, "t": tick / TICKS_HZ})
            with lock:
                socket.send_multipart([f"emotion/{person}/".encode(), packed])


if __name__ == "__main__":
    shared = zmq.Context().socket(zmq.PUB), Lock()
    shared[0].bind(sys.argv[1])
    for number in range(int(sys.argv[2])):
        Thread(target=relay, args=(number + 1, *shared)).start()
