"""What surrounds the pages: the server's routes and filter, and the work done at start."""

import gc
import os
import sys
import threading
import time
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module, resources
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route
from threadpoolctl import threadpool_limits

from prsight.bundled import STATIC
from prsight.errors import PRSightError
from prsight.study import library
from prsight.ui import access, words
from prsight.ui.first_start import prepare_demo
from prsight.ui.request_filter import PLOTLY_SCRIPT, RequestFilter

ICON = str(STATIC / "icon.svg")

# Slow to import, and needed by the first click on some page.
_MODELLING = ("statsmodels.discrete.discrete_model", "lifelines")
_FIRST_PAGE_SECONDS = 3


async def _plotly_script(request: Request) -> Response:
    return FileResponse(str(resources.files("plotly") / "package_data" / "plotly.min.js"))


ROUTES = [Route(PLOTLY_SCRIPT, _plotly_script)]
MIDDLEWARE = [Middleware(RequestFilter)]


def _read_only_home() -> str:
    return (
        f"PRSight cannot write to {library.home()}, so this server cannot take uploads, import files or make "
        "the demo. Use the command line, or start it with PRSIGHT_HOME set to a folder that you can write to."
    )


def explain_error(error: Exception) -> bool:
    """Whichever page met damage, or tried to write to a read-only home, shows a sentence in its place."""
    if isinstance(error, PRSightError):
        words.problem(str(error))
        return True
    file = error.filename if isinstance(error, OSError) else None
    home = library.home()
    if not (file and Path(str(file)).is_relative_to(home)) or os.access(home, os.W_OK):
        return False
    words.problem(_read_only_home())
    return True


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    address = f"http://localhost:{st.get_option('server.port')}/"
    link = f"{address}?token={access.TOKEN}"
    print(f"\nOpen PRSight with this link, and keep it private:\n\n  {link}\n", file=sys.stderr, flush=True)
    if not os.access(library.home(), os.W_OK):
        print(f"{_read_only_home()}\n", file=sys.stderr, flush=True)
    elif library.first_path() == library.demo_path():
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
