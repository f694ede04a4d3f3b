"""What stands between a local web server and other users, other sites and other machines."""

import socket
from collections.abc import Collection
from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE_DAYS = 30
HEADERS = {
    "content-security-policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    """Passes on only requests with the token, under this machine's name, from its own pages.

    The token comes as ``?token=`` or as a bearer token. A browser that brings it gets a cookie,
    so a page's own requests need do nothing. Pages may hold no inline script or style.

    Args:
        app: What is guarded.
        token: None lets in any program, but still no other site's page.
        names: What the Host header may say, besides this machine's own names and address.
        origins: Other sites whose pages may connect, with the token.
    """

    def __init__(
        self,
        app: ASGIApp,
        token: str | None,
        *,
        names: Collection[str] = (),
        origins: Collection[str] = (),
    ) -> None:
        self._app, self._token, self._origins = app, token, origins
        own = socket.gethostname()
        self._names = {n.lower() for n in ("localhost", "127.0.0.1", own, f"{own}.local", *names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Refuse a request, or pass it on."""
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                if not refusal and self._is_token(request.query_params.get("token")):
                    headers.append("set-cookie", self._cookie(request))
            await send(message)

        if not (refusal := self._refusal(request)):
            return await self._app(scope, receive, send_guarded)
        if scope["type"] == "websocket":
            return await send({"type": "websocket.close"})  # The client sees 403.
        return await refusal(scope, receive, send_guarded)

    def _refusal(self, request: HTTPConnection) -> PlainTextResponse | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        # Another site's name, pointed at this machine, would make its pages count as ours.
        if host.partition(":")[0] not in {*self._names, request.scope["server"][0]}:
            return PlainTextResponse("This server has no such name. Add it to `names`.\n", 403)
        is_own = origin in (None, f"http://{host}", f"https://{host}")
        if not is_own and origin not in self._origins:
            return PlainTextResponse("Pages of other sites may not use this server.\n", 403)
        offered = (
            request.query_params.get("token"),
            request.headers.get("authorization", "").removeprefix("Bearer "),
            request.cookies.get(_cookie_name(request)) if is_own else None,
        )
        if self._token is None or any(map(self._is_token, offered)):
            return None
        advice = "This needs a token. Open the whole address that hsdaemon printed.\n"
        return PlainTextResponse(advice, 401, {"www-authenticate": "Bearer"})

    def _is_token(self, offered: str | None) -> bool:
        return bool(
            offered and self._token and compare_digest(offered.encode(), self._token.encode())
        )

    def _cookie(self, request: HTTPConnection) -> str:
        secure = "; Secure" if request.scope["scheme"] == "https" else ""
        return (
            f"{_cookie_name(request)}={self._token}; Max-Age={COOKIE_DAYS * 86400}; Path=/; "
            f"HttpOnly; SameSite=Strict{secure}"
        )


def _cookie_name(request: HTTPConnection) -> str:
    """Browsers share cookies between ports, and two servers must not overwrite each other's."""
    return f"hsdaemon-{request.scope['server'][1]}"
