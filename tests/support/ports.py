"""Ports that stay free until the test that asked for one gets round to using it."""

import socket
from contextlib import suppress

# Above LSL's ports, and below those that Linux gives to any socket that asks for port 0.
PORTS = range(20000, 32768)


def free_port():
    """Claim a port for the life of this process, against other workers and other runs."""
    for port in PORTS:
        with suppress(OSError), socket.socket(socket.AF_UNIX) as claim:
            claim.bind(f"\0hsdaemon-tests-port-{port}")
            socket.create_server(("127.0.0.1", port)).close()
            claim.detach()
            return port
    raise OSError(f"no port is free in {PORTS}")


def free_address():
    return f"tcp://127.0.0.1:{free_port()}"
