"""Waiting for something that gives no sign of its own."""

import time


def wait_for(look, timeout_s=60):
    """Give the first result of ``look`` that is true."""
    deadline = time.monotonic() + timeout_s
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still {found!r} after {timeout_s} s")
        time.sleep(0.05)
    return found
