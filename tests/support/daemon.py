"""The real daemon in a process of its own, and plain pyzmq subscribers to it."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import msgpack
import zmq

from hsdaemon.client import Control
from tests.support.ports import free_address

COMMAND = [sys.executable, "-m", "hsdaemon"]


def hsdaemon(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


@contextmanager
def running(command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(10)
            finally:
                process.kill()


class Listener:
    def __init__(self, address, *topics, reconnect_ms=100):
        self.socket = zmq.Context.instance().socket(zmq.SUB)
        self.socket.linger, self.socket.reconnect_ivl = 0, reconnect_ms
        for topic in topics:
            self.socket.subscribe(topic)
        self.socket.connect(address)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def until(self, is_met, timeout_s=30):
        """Give the messages up to and including the first that meets the condition."""
        deadline, messages = time.monotonic() + timeout_s, []
        while (
            self.socket.poll(max(deadline - time.monotonic(), 0) * 1000)
            and time.monotonic() < deadline
        ):
            _, packed = self.socket.recv_multipart()
            messages.append(msgpack.unpackb(packed))
            if is_met(messages[-1]):
                return messages
        raise TimeoutError(f"the last of {len(messages)} messages was {messages[-1:]}")

    def first(self, is_met=lambda message: True, timeout_s=30):
        return self.until(is_met, timeout_s)[-1]


class Daemon:
    """``hsdaemon run`` on a configuration, at an address of its own."""

    def __init__(self, folder, settings, *arguments, command=COMMAND):
        self.address = free_address()
        self.config = folder / "hsdaemon.toml"
        self.config.write_text(f'{settings}\n[zmq]\npublish = "{self.address}"\n')
        self.log = folder / "daemon.log"
        self.command = [*command, "run", "-c", self.config, *arguments]

    def __enter__(self):
        self._scratch = TemporaryDirectory()  # A daemon that is killed leaves its socket behind.
        with self.log.open("w") as log:
            self._running = running(
                self.command, stderr=log, env=os.environ | {"TMPDIR": self._scratch.name}
            )
            self.process = self._running.__enter__()
        return self

    def __exit__(self, *error):
        self._running.__exit__(*error)
        self._scratch.cleanup()
        print(self.log.read_text(), file=sys.stderr)

    def listen(self, *topics):
        return Listener(self.address, *topics)

    def status(self, is_met=lambda message: True):
        with self.listen("status/") as status:
            return status.first(is_met)

    def control(self):
        self.status()
        return Control(self.address)

    def source(self, state, number=0):
        """Wait until a source is in a state, and give its status."""
        return self.status(lambda m: m["sources"][number]["state"] == state)["sources"][number]


def lsl_source(stream, person="p1", more=""):
    return f'[[source]]\ndriver = "lsl"\nstream = "{stream}"\nperson = "{person}"\n{more}\n'
