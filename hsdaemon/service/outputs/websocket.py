"""JSON over WebSocket."""

from contextlib import AbstractContextManager
from functools import partial

from starlette.applications import Starlette
from starlette.routing import WebSocketRoute

from hsdaemon.config.outputs import WebSocketOutput
from hsdaemon.web.feed import feed
from hsdaemon.web.serving import serving


def serve_websocket(settings: WebSocketOutput, address: str) -> AbstractContextManager[str]:
    """Serve messages, and nothing else: its token gives no command."""
    app = Starlette(routes=[WebSocketRoute("/", partial(feed, address))])
    return serving(app, settings, origins=settings.origins)
