"""Serving an app behind the guard, on a thread of its own."""

import errno
import logging
import os
import socket
import ssl
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from threading import Thread

import uvicorn
from starlette.types import ASGIApp

from hsdaemon.config.web import Server
from hsdaemon.errors import ConfigError, SocketError
from hsdaemon.web.guard import Guard
from hsdaemon.web.tokens import load_token

log = logging.getLogger(__name__)

MOST_CONNECTIONS = 200


@contextmanager
def serving(
    app: ASGIApp, settings: Server, *, origins: Collection[str] = (), needs_token: bool = True
) -> Iterator[str]:
    """Serve until the block ends, and give the address to open, with its token."""
    token = load_token(settings.token_file) if needs_token else None
    server = uvicorn.Server(
        _configure(Guard(app, token, names=settings.names, origins=origins), settings)
    )
    with _listen(settings) as listener:
        host = socket.gethostname() if settings.host.is_unspecified else settings.host
        scheme = "https" if settings.certificate else "http"
        address = f"{scheme}://{host}:{listener.getsockname()[1]}/"
        if not (settings.host.is_loopback or settings.certificate):
            log.warning("%s can be overheard on the network; give it a certificate", address)
        thread = Thread(target=server.run, args=([listener],), name="web")
        thread.start()
        try:
            yield f"{address}?token={token}" if token else address
        finally:
            server.should_exit = True
            thread.join()


def _configure(app: ASGIApp, settings: Server) -> uvicorn.Config:
    config = uvicorn.Config(
        app,
        ws="websockets-sansio",
        ws_max_size=4096,
        ws_per_message_deflate=False,
        log_config=None,
        log_level=logging.ERROR,  # Lower levels would log addresses, with their tokens.
        access_log=False,
        proxy_headers=False,
        server_header=False,
        limit_concurrency=MOST_CONNECTIONS,
        timeout_graceful_shutdown=1,
        ssl_certfile=settings.certificate,
        ssl_keyfile_password="-",  # Or OpenSSL would ask at the terminal.
    )
    try:
        config.load()
    except ssl.SSLError:
        raise ConfigError(
            f"{settings.certificate} should hold a certificate and its key, as unencrypted PEM"
        ) from None
    except OSError as error:
        raise ConfigError(f"cannot read {settings.certificate}: {error.strerror}") from None
    return config


def _listen(settings: Server) -> socket.socket:
    try:
        listener = socket.create_server((str(settings.host), settings.port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        if error.errno == errno.EADDRINUSE:
            reason = "it is in use, perhaps by another hsdaemon. Stop that, or choose another port"
        raise SocketError(f"cannot listen at {settings.host}:{settings.port}: {reason}") from None
    # asyncio sets this only on sockets of its own making; without it a message may wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
