"""What surrounds the pages: the filter that every request passes, and the work done at start."""

import gc
import os
import sys
import threading
import time
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module, resources
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import FileResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from threadpoolctl import threadpool_limits

from prsight.bundled import STATIC
from prsight.study import library
from prsight.ui import access
from prsight.ui.first_start import prepare_demo

ICON = str(STATIC / "icon.svg")

# Whatever a page might hold, the browser fetches nothing from anywhere else.
_CONTENT_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'"

# Slow to import, and needed by the first click on some page.
_MODELLING = ("statsmodels.discrete.discrete_model", "lifelines")
_FIRST_PAGE_SECONDS = 3


class RequestFilter:
    """Trades the token in the start link for a cookie, and turns away other sites' requests."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _CONTENT_POLICY
            await send(message)

        answer = self.app
        if scope["type"] != "lifespan":
            request = HTTPConnection(scope)
            if _is_from_another_site(request):
                is_socket = scope["type"] == "websocket"
                answer = WebSocketClose(1008) if is_socket else PlainTextResponse("Forbidden", 403)
            elif scope["type"] == "http" and access.is_token(request.query_params.get("token")):
                answer = _admitted(request)
        await answer(scope, receive, send_with_policy)


def _is_from_another_site(request: HTTPConnection) -> bool:
    # Streamlit would refuse it too, but only after asking an outside service for this machine's address.
    origin = request.headers.get("origin")
    if origin is None or origin in st.get_option("server.corsAllowedOrigins"):
        return False
    return urlsplit(origin).netloc != request.headers.get("host")


def _admitted(request: HTTPConnection) -> Response:
    # The token leaves the address bar, so that a copied link or a projector does not give it away.
    url = request.url.remove_query_params("token")
    response = RedirectResponse(f"/{url.path.lstrip('/')}?{url.query}".rstrip("?"), status_code=303)
    response.set_cookie(access.cookie_name(), access.TOKEN, httponly=True, samesite="lax")
    return response


async def _plotly_script(request: Request) -> Response:
    return FileResponse(str(resources.files("plotly") / "package_data" / "plotly.min.js"))


ROUTES = [Route("/assets/plotly.min.js", _plotly_script)]
MIDDLEWARE = [Middleware(RequestFilter)]


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    address = f"http://localhost:{st.get_option('server.port')}/"
    link = f"{address}?token={access.TOKEN}"
    print(f"\nOpen PRSight with this link, and keep it private:\n\n  {link}\n", file=sys.stderr, flush=True)
    if library.first_path() == library.demo_path():
        threading.Thread(target=prepare_demo, daemon=True).start()
        if os.environ.get("PRSIGHT_OPEN_BROWSER"):
            # Without the token: other users of the machine can read a browser's command line.
            threading.Timer(0.3, webbrowser.open, [address]).start()
    threading.Thread(target=_import_ahead, daemon=True).start()
    yield


def _import_ahead() -> None:
    """What every page needs loads while the browser does; the rest waits, so as not to hold up the first."""
    import_module("prsight.ui.kit")
    import_module("prsight.views.overview")
    time.sleep(_FIRST_PAGE_SECONDS)
    for module in _MODELLING:
        import_module(module)
    threadpool_limits(1)  # Many small fits, for many browsers: BLAS's own threads only get in the way.
    gc.freeze()  # Spares every later collection a walk over these libraries.
