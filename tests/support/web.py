"""Plain HTTP requests to a server of the test's own."""

import json
from http.client import HTTPConnection, HTTPSConnection
from types import SimpleNamespace
from urllib.parse import urlsplit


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
