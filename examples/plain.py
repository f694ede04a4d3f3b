"""Print each estimate, with nothing but pyzmq and msgpack.

python plain.py [ADDRESS]
"""

import sys

import msgpack
import zmq

socket = zmq.Context().socket(zmq.SUB)
socket.connect(sys.argv[1] if len(sys.argv) > 1 else "tcp://127.0.0.1:5570")
socket.subscribe("emotion/")

while True:
    topic, packed = socket.recv_multipart()
    estimate = msgpack.unpackb(packed)
    if estimate["arousal"] is None:  # Unknown, which is not the same as neutral.
        told = f"unknown ({estimate['state']})"
    else:
        told = f"{estimate['arousal']:+.2f} +/- {estimate['sd']['arousal']:.2f}"
    print(estimate["person"], "arousal", told, flush=True)
