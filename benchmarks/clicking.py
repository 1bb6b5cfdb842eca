"""Times the dashboard in a real browser, from a click to the last change that it causes on screen."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from playwright.sync_api import Locator, Page

import prsight
from benchmarks.harness import Measurement
from prsight.analyses.ml.stored import FIRST_COMPARISON
from prsight.ui.navigation import PAGES
from tests.dashboard import FINISHED, exceptions, link_to, view_buttons

# Each page gets these changes in turn, and ends where it began.
CHANGES = (
    ("Polygenic score", "Tau PRS"),
    ("p-threshold", "exploratory"),
    ("People", "ε4 carriers"),
    ("People", "ε3/ε3"),
    ("Protocol", "As-published"),
    ("Protocol", "Held-out"),
    ("People", "Everyone"),
    ("p-threshold", "chosen"),
    ("Polygenic score", "A+T+N+V PRS"),
)

_STOPWATCH = """() => {
    const watch = (window.stopwatch = { ran: false, start: performance.now(), end: 0 });
    window.observer?.disconnect();
    const start = () => (watch.start = performance.now());
    document.addEventListener("pointerdown", start, { capture: true, once: true });
    window.observer = new MutationObserver((changes) => {
        watch.ran ||= changes.some((change) => change.attributeName === "data-test-script-state");
        const inMain = (node) => (node.closest ? node : node.parentElement)?.closest(".stMain");
        if (changes.some((change) => inMain(change.target))) watch.end = performance.now();
    });
    window.observer.observe(document.body, {
        subtree: true, childList: true, characterData: true,
        attributeFilter: ["data-test-script-state", "data-stale"],
    });
}"""
_QUIET = f"""() => stopwatch.ran && performance.now() - Math.max(stopwatch.start, stopwatch.end) > 200
    && ({FINISHED})()"""


def complete(study: Path) -> None:
    """Compute what the dashboard's first start does, so that every page has something to draw."""
    for protocol in ("held-out", "as-published"):
        prsight.train(study, protocol=protocol)
    prsight.compare(study, outcome="all", **FIRST_COMPARISON)
    prsight.explain(study)


def timed_click(tab: Page, target: Locator) -> float:
    target.wait_for()
    tab.evaluate(_STOPWATCH)
    target.click()
    tab.wait_for_function(_QUIET, polling=50)
    assert not exceptions(tab), tab.url
    return max(0.0, tab.evaluate("(stopwatch.end - stopwatch.start) / 1000"))


def timed_choice(tab: Page, label: str, option: str) -> float:
    tab.get_by_role("combobox", name=label).click()
    return timed_click(tab, tab.get_by_role("option", name=option).first)


def walk(tab: Page) -> Iterator[tuple[str, float]]:
    """Every page, every selector on it and every view of it: what was clicked, and the seconds it took."""
    pages = [(group, name, title) for group, members in PAGES.items() for name, (title, _) in members.items()]
    for group, name, title in [*pages[1:], pages[0]]:
        yield name, timed_click(tab, link_to(tab, group, title))
        for label, option in CHANGES:
            yield f"{name}, {option}", timed_choice(tab, label, option)
        views = view_buttons(tab)
        for view in [*views[1:], *views[:1]] if len(views) > 1 else []:
            yield f"{name}, {view.inner_text()}", timed_click(tab, view)


def summary(task: str, clicks: list[tuple[str, float]]) -> Measurement:
    seconds = np.array([seconds for _, seconds in clicks])
    slowest = "; ".join(f"{clicks[i][0]} {seconds[i]:.2f} s" for i in np.argsort(-seconds)[:3])
    note = f"95th percentile of {len(clicks)} clicks; median {np.median(seconds):.2f} s; slowest: {slowest}"
    return Measurement(task, float(np.percentile(seconds, 95)), note=note)


def new_and_seen(tab: Page, study_name: str) -> list[Measurement]:
    """The first walk counts as new, less the changes that lead back to a view just seen."""
    first, second = list(walk(tab)), list(walk(tab))
    returns = tuple(f", {option}" for _, option in CHANGES[5:])
    new = [click for click in first if not click[0].endswith(returns)]
    return [summary(f"A new view, {study_name}", new), summary(f"A view seen before, {study_name}", second)]
