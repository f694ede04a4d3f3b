"""Keep only the newest estimate in a frame loop that never waits. It ports to any ZeroMQ binding.

python game_loop.py [ADDRESS]
"""

import sys
import time

import msgpack
import zmq

ADDRESS = sys.argv[1] if len(sys.argv) > 1 else "tcp://127.0.0.1:5570"
OLDEST_S = 1.0

socket = zmq.Context().socket(zmq.SUB)
socket.connect(ADDRESS)
socket.subscribe("emotion/p1/")
newest = None

while True:
    packed = None
    while socket.poll(0):  # Empty the queue, and unpack only the last.
        _, packed = socket.recv_multipart()
    if packed:
        newest = msgpack.unpackb(packed)
    # After a long pause, or with the daemon gone, even the last may be old.
    is_current = newest and time.time() - newest["unix"] < OLDEST_S
    arousal = newest["arousal"] if is_current else None

    print("no estimate" if arousal is None else f"{newest['seq']} {arousal:+.2f}", flush=True)
    time.sleep(1 / 60)  # Here the game draws its frame.
