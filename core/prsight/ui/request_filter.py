"""The filter that every request passes. Without admission, it serves only what is named here."""

from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Match
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from prsight.ui import access, accounts
from prsight.ui.page_socket import PageSocket, is_open_download

PLOTLY_SCRIPT = "/assets/plotly.min.js"
_PAGE_SOCKET = "/_stcore/stream"
_SIGN_OUT = "/auth/logout"
_SHELL_FILES = "Streamlit's own files"
_OPEN_ROUTES = {
    *(_SHELL_FILES, PLOTLY_SCRIPT, "/_stcore/health", "/_stcore/host-config"),
    *("/auth/login", "/oauth2callback", _SIGN_OUT),
    _PAGE_SOCKET,  # Each page guards itself.
}

# Whatever a page might hold, the browser fetches nothing from anywhere else.
_CONTENT_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'"


class RequestFilter:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        route = _route_of(scope)

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = _CONTENT_POLICY
                if route not in _OPEN_ROUTES:
                    headers["Cache-Control"] = "no-store"  # A proxy must not hand it to the next caller.
            await send(message)

        await self._answer(HTTPConnection(scope), route)(scope, receive, send_with_policy)

    def _answer(self, request: HTTPConnection, route: str | None) -> ASGIApp:
        is_socket = request.scope["type"] == "websocket"
        refusal: ASGIApp = WebSocketClose(1008) if is_socket else PlainTextResponse("Forbidden", 403)
        if _is_from_another_site(request):
            return refusal
        if not is_socket and access.is_token(request.query_params.get("token")):
            return _cookie_for_token(request)
        if is_socket and route == _PAGE_SOCKET:
            return PageSocket(self.app, request.cookies)
        if route == _SIGN_OUT:
            accounts.sign_out(request.cookies)
        is_open = route in _OPEN_ROUTES or is_open_download(_without_base(request.scope["path"]))
        is_read = request.scope.get("method") in ("GET", "HEAD")
        return self.app if (is_open and is_read) or access.admits(request.cookies) else refusal


def _route_of(scope: Scope) -> str | None:
    """The route that will answer. Asking the router leaves no spelling of a path that could slip by."""
    for route in scope["app"].routes:
        if route.matches(scope)[0] == Match.FULL:
            path = _without_base(getattr(route, "path", "?"))
            # They are mounted at the root, and answer a page's address with the empty shell.
            is_shell = path == "" and isinstance(getattr(route, "app", None), StaticFiles)
            return _SHELL_FILES if is_shell else path
    return None


def _without_base(path: str) -> str:
    return path.removeprefix(f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/"))


def _is_from_another_site(request: HTTPConnection) -> bool:
    # Streamlit would refuse it too, but only after asking an outside service for this machine's address.
    origin = request.headers.get("origin")
    if origin is None or origin in st.get_option("server.corsAllowedOrigins"):
        return False
    return urlsplit(origin).netloc != request.headers.get("host")


def _cookie_for_token(request: HTTPConnection) -> Response:
    # The token leaves the address bar, so that a copied link or a projector does not give it away.
    url = request.url.remove_query_params("token")
    response = RedirectResponse(f"/{url.path.lstrip('/')}?{url.query}".rstrip("?"), status_code=303)
    response.set_cookie(access.cookie_name(), access.TOKEN, httponly=True, samesite="lax")
    return response
