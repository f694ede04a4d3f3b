"""Plain HTTP and WebSocket clients of a server of the test's own."""

import json
import re
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPSConnection
from subprocess import PIPE
from types import SimpleNamespace
from urllib.parse import urlsplit

from tests.support.daemon import COMMAND, running


def token_of(address):
    return address.partition("?token=")[2]


def fetch(address, path="/", *, body=None, tls=None, **headers):
    """Ask without the token, unless the path or a header has it. A dict is posted as JSON."""
    netloc = urlsplit(address).netloc
    connection = HTTPSConnection(netloc, context=tls) if tls else HTTPConnection(netloc, timeout=30)
    try:
        content = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, content, headers)
        response = connection.getresponse()
        text = response.read().decode()
        return SimpleNamespace(status=response.status, headers=response.headers, text=text)
    finally:
        connection.close()


def socket_address(address, query="", path="/"):
    return f"ws://{urlsplit(address).netloc}{path}?token={token_of(address)}&{query}"


@contextmanager
def dashboard(config, *arguments):
    """``hsdaemon web`` in a process of its own, and the address that it prints."""
    command = [*COMMAND, "web", *(["-c", config] if config else []), "--port", "0", *arguments]
    with running(command, stdout=PIPE, text=True) as process:
        yield process, re.search(r"http[^\s,]+", process.stdout.readline())[0]


def json_until(client, is_met):
    """Read a WebSocket up to the first message that meets the condition, and give that."""
    while not is_met(message := json.loads(client.recv(30))):
        pass
    return message
