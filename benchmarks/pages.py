"""Starting, and clicking through the dashboard, on the two everyday sizes of study."""

import os
import shutil
import time
from pathlib import Path
from statistics import median
from unittest.mock import patch

from playwright.sync_api import Browser

import prsight
from benchmarks.clicking import complete, new_and_seen
from benchmarks.harness import PRSIGHT, Measurement, timed
from tests.dashboard import chromium, new_tab, serving, visit

APP = [PRSIGHT, "app", "--port"]


def seconds_to_first_figure(browser: Browser, study: Path | None, home: Path) -> float:
    tab, start = new_tab(browser), time.perf_counter()
    with serving(command=[*APP[:2], *([study] if study else []), APP[2]], home=home) as server:
        tab.goto(server.link())
        tab.locator(".js-plotly-plot .main-svg").first.wait_for()
        seconds = time.perf_counter() - start
    tab.context.close()
    return seconds


def run(work: Path, quick: bool) -> list[Measurement]:
    rows = [Measurement("`prsight --help`", timed([PRSIGHT, "--help"]).seconds)]
    with chromium() as browser:
        shutil.rmtree(work / "home", ignore_errors=True)
        with patch.dict(os.environ, NUMBA_CACHE_DIR=str(work / "home" / "nothing-compiled")):
            first = seconds_to_first_figure(browser, None, work / "home")
        rows.append(
            Measurement(
                "First start, to the first figure", first, note="compiles, simulates and imports the demo"
            )
        )
        for preset in ("adni-sized",) if quick else ("teaching", "adni-sized"):
            study = prsight.demo(work / preset, preset=preset, seed=11).path
            complete(study)
            for view in study.glob("results/*/*.view"):
                view.unlink()
            starts = [seconds_to_first_figure(browser, study, work / "home") for _ in range(3)]
            rows.append(Measurement(f"A later start, {preset}", median(starts), note="median of three"))
            with serving(study) as server:
                tab = new_tab(browser)
                visit(tab, server.link())
                rows += new_and_seen(tab, preset)
                tab.context.close()
    return rows
