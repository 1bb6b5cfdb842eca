"""A real server and a real browser, for the tests and the benchmarks."""

import os
import re
import shutil
import socket
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[1]
CHROMIUM = shutil.which("chromium")
PATIENCE_MS = 60_000


@dataclass
class Server:
    address: str
    token: str
    process: psutil.Popen

    def link(self, page=""):
        return f"{self.address}/{page}{'&' if '?' in page else '?'}token={self.token}"


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        for member in [*process.children(recursive=True), process][::-1]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


@contextmanager
def serving(study=None, *, command=None, cwd=ROOT, home=None, environment=None):
    """Starts `streamlit run app.py`, or `command` followed by a port."""
    port = free_port()
    command = command or [sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.port"]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "server.log"
        variables = {**os.environ, "PRSIGHT_HOME": str(home or folder), "PRSIGHT_STUDY": str(study or "")}
        variables["BROWSER"] = "true"  # a program that opens nothing
        variables |= {name: str(value) for name, value in (environment or {}).items()}
        with log.open("w") as output:
            words = [*map(str, command), str(port)]
            process = psutil.Popen(words, cwd=cwd, env=variables, stdout=output, stderr=output)
        try:
            yield Server(f"http://localhost:{port}", _printed_token(process, log), process)
        finally:
            kill_tree(process)
            print(log.read_text(), file=sys.stderr)


def _printed_token(process, log):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while process.poll() is None and time.monotonic() < deadline:
        if found := re.search(r"token=(\S+)", log.read_text()):
            return found[1]
        time.sleep(0.02)
    raise RuntimeError(f"The server did not start:\n{log.read_text()}")


@contextmanager
def chromium():
    flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield browser
        browser.close()


def new_tab(browser, *, size=(1280, 720), dark=False):
    """A browser of its own, with no cookies."""
    viewport = {"width": size[0], "height": size[1]}
    tab = browser.new_context(viewport=viewport, color_scheme="dark" if dark else "light").new_page()
    tab.set_default_timeout(PATIENCE_MS)
    return tab


FINISHED = """() => document.querySelector('[data-test-script-state="notRunning"]')
    && document.querySelector('h1, [data-testid="stException"]')
    && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')
    && [...document.querySelectorAll('[data-testid="stPlotlyChart"]')].every(
        (chart) => chart.querySelector('.main-svg'))"""


def settle(tab):
    """Wait until the page has run and its figures are drawn."""
    for _ in range(2):
        tab.wait_for_timeout(150)
        tab.wait_for_function(FINISHED)


def visit(tab, address):
    tab.goto(address)
    settle(tab)


def choose(tab, label, option):
    """Pick an option of a drop-down list."""
    tab.get_by_role("combobox", name=label).click()
    tab.get_by_role("option", name=option).first.click()
    settle(tab)


def press(tab, name, role="button"):
    tab.get_by_role(role, name=name).first.click()
    settle(tab)


def fill(tab, label, text):
    field = tab.get_by_label(label).and_(tab.locator("input, textarea"))
    field.fill(str(text))
    field.blur()
    settle(tab)


def download(tab, button):
    with tab.expect_download() as started:
        tab.get_by_role("button", name=button).first.click()
    return started.value


def downloaded(tab, button):
    return download(tab, button).path().read_bytes()


def exceptions(tab):
    return tab.locator('[data-testid="stException"]').all_inner_texts()


def answers(tab):
    return tab.locator(".prs-answer, .prs-notice").all_inner_texts()


def link_to(tab, group, title):
    """A page's entry in the navigation, with its menu opened."""
    pages = tab.get_by_role("navigation", name="App pages")
    if not group:
        return pages.get_by_role("link", name=title)
    pages.get_by_role("button", name=group).click()
    return tab.get_by_role("menuitem", name=title)


def go_to(tab, group, title):
    link_to(tab, group, title).click()
    settle(tab)


def view_buttons(tab):
    return tab.get_by_role("radiogroup", name="View").get_by_role("radio").all()
