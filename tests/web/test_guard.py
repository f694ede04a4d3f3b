import shutil
import ssl
import subprocess
from urllib.parse import urlsplit

import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from hsdaemon.config.web import Server
from hsdaemon.errors import ConfigError, SocketError
from hsdaemon.web.serving import serving
from hsdaemon.web.tokens import load_token
from tests.support.web import fetch, socket_address, token_of

FRIEND = "https://study.example"


async def greet(websocket):
    await websocket.accept()
    await websocket.send_text("secret")
    await websocket.close()


async def tell(request):
    return PlainTextResponse("secret")


APP = Starlette(routes=[Route("/", tell, methods=["GET", "POST"]), WebSocketRoute("/", greet)])


@pytest.fixture(scope="module")
def address():
    with serving(APP, Server(names=["Lab.example"]), origins=[FRIEND]) as address:
        yield address


@pytest.mark.parametrize("path", ["/", "/?token=", "/?token=wrong", "/?token=%C3%A9%FF", "/other"])
def test_without_the_token_nothing_is_served(address, path):
    answer = fetch(address, path)
    assert (answer.status, answer.headers["set-cookie"]) == (401, None)
    assert "token" in answer.text


def test_the_token_earns_a_cookie_that_scripts_and_other_sites_cannot_use(address):
    first = fetch(address, f"/?token={token_of(address)}")
    cookie, _, flags = first.headers["set-cookie"].partition(";")
    assert "HttpOnly" in flags and "SameSite=Strict" in flags
    assert "default-src 'self'" in first.headers["content-security-policy"]
    assert fetch(address, Cookie=cookie).text == "secret"
    assert fetch(address, Cookie=cookie, Origin=FRIEND).status == 401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "lab.example", "Origin": "https://lab.example"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": ""}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked_even_with_the_token(address, headers, status):
    bearer = f"Bearer {token_of(address)}"
    assert fetch(address, body=b"", Authorization=bearer, **headers).status == status


def test_websockets_are_guarded_alike(address):
    for origin in (None, FRIEND):
        with connect(socket_address(address), origin=origin, proxy=None) as client:
            assert client.recv() == "secret"
    bare = socket_address(address).partition("?")[0]
    for target, origin in ((bare, None), (socket_address(address), "http://other.example")):
        with pytest.raises(InvalidStatus, match="403"), connect(target, origin=origin, proxy=None):
            pass


def test_a_port_in_use_is_named(address):
    taken = Server(port=urlsplit(address).port)
    with pytest.raises(SocketError, match="in use"), serving(APP, taken):
        pass


def test_a_token_file_is_made_private_and_kept(tmp_path):
    path = tmp_path / "token"
    assert load_token(path) == load_token(path) != load_token(None)
    assert path.stat().st_mode & 0o077 == 0
    path.write_bytes(b"\xef\xbb\xbfsaved-with-notepad\r\n")
    assert load_token(path) == "saved-with-notepad"
    path.write_text("short")
    with pytest.raises(ConfigError, match="16 to 256"):
        load_token(path)
    with pytest.raises(ConfigError, match="No such file"):
        load_token(tmp_path / "absent" / "token")


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not on the PATH")
def test_a_certificate_gives_https(tmp_path):
    pem = tmp_path / "lab.pem"
    settings = Server(certificate=pem)
    with pytest.raises(ConfigError, match="cannot read"), serving(APP, settings):
        pass
    pem.write_text("not a certificate")
    with pytest.raises(ConfigError, match="PEM"), serving(APP, settings):
        pass
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=lab -keyout lab.pem -out lab.pem"
    command = [*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    with serving(APP, settings) as address:
        tls = ssl.create_default_context(cafile=pem)
        answer = fetch(address, f"/?token={token_of(address)}", tls=tls)
    assert address.startswith("https://") and "Secure" in answer.headers["set-cookie"]
