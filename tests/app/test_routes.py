"""Without admission, the server answers only for its shell, for signing in, and for a simulated study."""

import re
import shutil
import sys

import pytest

import prsight
from dashboard import answers, download, new_tab, serving, visit
from prsight.simulate.files import write_cohort

# The dashboard's filter, with routes that stand for those of a later Streamlit.
APP = """
import streamlit as st
from starlette.responses import JSONResponse
from starlette.routing import Mount, Route, WebSocketRoute

from prsight.ui import server

def page():
    st.title("A page")

async def routes(request):
    return JSONResponse([(type(route).__name__, route.path) for route in request.app.routes])

async def accept(socket):
    await socket.accept()
    await socket.receive()

later = [Route(path, routes) for path in ("/routes", "/auth/later", "/odds")]
later += [Mount("/mounted", routes=[Route("/{name}", routes)]), WebSocketRoute("/later", accept)]
app = st.App(page, routes=[*server.ROUTES, *later], middleware=server.MIDDLEWARE, lifespan=server.lifespan)
"""
OPTIONAL_ROUTES = ("enableStaticServing", "scriptHealthCheckEnabled", "enableAgentApi")
OPEN = {
    *("", "/assets/plotly.min.js", "/_stcore/health", "/_stcore/host-config", "/_stcore/stream"),
    *("/auth/login", "/auth/logout", "/oauth2callback"),
}
CONNECTS = """(address) => new Promise((resolve) => {
    const socket = new WebSocket(address.replace("http", "ws"));
    socket.onopen = () => resolve(true);
    socket.onerror = () => resolve(false);
})"""


@pytest.mark.parametrize("base", ["", "/lab"])
def test_every_route_is_refused_but_the_named_ones(browser, small_study, tmp_path, base):
    (tmp_path / "later.py").write_text(APP)
    options = [f"--server.baseUrlPath={base}", *(f"--server.{name}=true" for name in OPTIONAL_ROUTES)]
    command = [sys.executable, "-m", "streamlit", "run", tmp_path / "later.py", *options, "--server.port"]
    with serving(small_study.path, command=command) as server:
        owner, stranger = new_tab(browser), new_tab(browser)
        routes = owner.request.get(server.link("routes")).json()
        visit(stranger, f"{server.address}{base}/")
        served = set()
        for kind, path in routes:
            address = server.address + re.sub(r"{.*?}", "x", path) + ("/x" if kind == "Mount" else "")
            if kind == "WebSocketRoute":
                is_served = stranger.evaluate(CONNECTS, address)
            else:
                is_served = not is_refused(stranger, address, "GET")
                for method in ("POST", "PUT", "DELETE", "PATCH", "OPTIONS"):
                    assert is_refused(stranger, address, method), (method, path)
                assert not is_refused(owner, address, "GET"), path
            if is_served:
                served.add((path.removeprefix(base), address))
        # An upload's route takes no GET, which therefore gets the empty shell, as any unknown address does.
        shell = stranger.request.get(f"{server.address}{base}/").text()
        unexpected = {
            path
            for path, address in served
            if path not in OPEN and stranger.request.get(address).text() != shell
        }
        assert unexpected == set()
        assert {path for path, _ in served} >= OPEN
        assert {f"{base}/media/{{file_id:path}}", f"{base}/_stcore/metrics"} <= {path for _, path in routes}
        assert not stranger.evaluate(CONNECTS, f"{server.address}/later")
        owner.context.close()
        stranger.context.close()


def is_refused(tab, address, method):
    response = tab.request.fetch(address, method=method, max_redirects=0)
    return response.status == 403 and response.text() == "Forbidden"


def test_a_simulated_study_downloads_for_anyone_beside_a_real_one(browser, small_study, tmp_path):
    cohort = write_cohort(tmp_path / "cohort", "teaching", seed=1, people=300, variants=500)
    real = prsight.import_study(tmp_path / "real", phenotypes=[cohort.visits], genotypes=[cohort.bed])
    shutil.copytree(small_study.path, tmp_path / "home" / "demo")
    with serving(real.path, home=tmp_path / "home") as server:
        owner, stranger = new_tab(browser), new_tab(browser)
        visit(owner, server.link("report"))
        visit(stranger, f"{server.address}/participant?study=demo")
        assert answers(stranger)
        assert b"simulated" in download(stranger, "Data as CSV").path().read_bytes()

        private = download(owner, "Download the report")
        assert owner.request.get(private.url).body() == private.path().read_bytes()
        name = private.url.rpartition("/")[2]
        for path in (
            f"media/{name}",
            f"media/{name.partition('.')[0]}",
            f"%6Dedia/{name}",
            f"media%2F{name}",
        ):
            assert is_refused(stranger, f"{server.address}/{path}", "GET"), path
        owner.context.close()
        stranger.context.close()
