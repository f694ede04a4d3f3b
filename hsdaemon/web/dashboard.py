"""The dashboard's server: the page, the feed and the buttons."""

import asyncio
import mimetypes
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles

from hsdaemon.client.sockets import subscribe
from hsdaemon.config.web import Server
from hsdaemon.web.buttons import press
from hsdaemon.web.feed import feed
from hsdaemon.web.past import Past
from hsdaemon.web.serving import serving

PAGE = Path(__file__).with_name("page")
MOST_BODY_BYTES = 1 << 16


def open_dashboard(settings: Server, daemon: str) -> AbstractContextManager[str]:
    """Show the daemon at an address, as it comes and goes. Give the address to open."""
    subscribe(daemon).close()  # A mistake in the address or its key shows now, not in each page.
    past = Past()
    mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise.

    @asynccontextmanager
    async def remembering(_: Starlette) -> AsyncIterator[None]:
        following = asyncio.create_task(past.follow(daemon))
        yield
        following.cancel()
        await asyncio.wait([following])

    routes = [
        WebSocketRoute("/feed", partial(feed, daemon, preface=past.tell)),
        Route("/command/{name}", partial(press, daemon), methods=["POST"]),
        Mount("/", StaticFiles(directory=PAGE, html=True)),
    ]
    app = Starlette(routes=routes, lifespan=remembering, max_body_size=MOST_BODY_BYTES)
    return serving(app, settings)
