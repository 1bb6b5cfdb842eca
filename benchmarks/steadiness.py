"""Many browsers at once, a thousand changes of view, and runs killed at random moments."""

import itertools
import random
import shutil
import time
from pathlib import Path

import psutil
from playwright.sync_api import Browser

import prsight
from benchmarks.harness import Measurement
from prsight import jobs
from prsight.analyses.selection import Selection
from prsight.labels import SUBSETS, score_label, subset_people
from prsight.study.scores import score_names
from prsight.views import odds
from prsight.views.panel import Scope
from tests.dashboard import FINISHED, Server, answers, chromium, exceptions, go_to, new_tab, serving, visit
from tests.interruption import cohort_and_other_study, commands, kill_and_resume

PAGES = (
    ("For researchers", "Odds ratios"),
    ("For clinicians", "Survival"),
    ("For clinicians", "Risk groups"),
    ("For clinicians", "Trajectories"),
    ("For researchers", "Compare scores"),
)


def many_sessions(browser: Browser, server: Server, study: prsight.Study, count: int) -> Measurement:
    """Two browsers ask for the same training run; while it runs, all make their own selections at once."""
    choices = list(itertools.product(["e3e3", "e4", "non-e4"], score_names(study)))[:count]
    tabs = [new_tab(browser) for _ in choices]
    for tab, (_, score) in zip(tabs, choices, strict=True):
        visit(tab, server.link(f"odds?score={score}"))
        tab.get_by_role("combobox", name="People").click()

    askers = [new_tab(browser), new_tab(browser)]
    for tab in askers:
        visit(tab, server.link("odds?score=PRS_A&protocol=as-published"))
    for tab in askers:
        tab.get_by_role("button", name="Compute it").dispatch_event("click")
    for tab in askers:
        tab.get_by_role("button", name="Stop").wait_for()
    assert len(jobs.running(study.path)) == len(server.process.children()) == 1
    long_run = jobs.start(study.path, "train", protocol="as-published", bootstraps=2000)

    start = time.perf_counter()
    for tab, (subset, _) in zip(tabs, choices, strict=True):
        tab.get_by_role("option", name=SUBSETS[subset]).dispatch_event("click")
    for tab, (subset, _) in zip(tabs, choices, strict=True):
        tab.locator(".prs-answer", has_text=subset_people(subset)).wait_for()
    seconds, still_training = time.perf_counter() - start, bool(jobs.running(study.path))
    jobs.cancel(study.path, long_run)
    shown = [answers(tab)[0] for tab in tabs]
    for tab in [*tabs, *askers]:
        tab.context.close()

    # From a copy without the stored results, which the server wrote.
    apart = shutil.copytree(
        study.path, study.path.with_name("apart"), ignore=shutil.ignore_patterns("results")
    )
    copy = prsight.Study.open(apart)
    expected = [odds.ratios(Scope(copy, Selection(score, subset=subset))).answer for subset, score in choices]
    right = sum(a == b for a, b in zip(shown, expected, strict=True))
    state = "ran throughout" if still_training else "ended early"
    note = f"{right} of {count} right; two requests shared one job; training {state}"
    return Measurement(f"{count} browsers each changing their view at once", seconds, note=note)


def many_views(browser: Browser, server: Server, study: prsight.Study, count: int) -> Measurement:
    tab, chance, sizes = new_tab(browser), random.Random(0), []
    options = {
        "Polygenic score": [score_label(name) for name in score_names(study)[:6]],
        "People": list(SUBSETS.values()),
        "p-threshold": ["5e-5", "8e-5", "1e-4", "8e-4", "0.001", "0.005", "0.01"],
    }
    visit(tab, server.link())
    for change in range(count):
        if change % 10 == 0:
            go_to(tab, *chance.choice(PAGES))
        else:
            label = chance.choice(list(options))
            box = tab.get_by_role("combobox", name=label)
            others = [option for option in options[label] if not box.input_value().startswith(option)]
            before = tab.url
            box.click()
            tab.get_by_role("option", name=chance.choice(others)).first.click()
            tab.wait_for_function(f"before => location.href !== before && ({FINISHED})()", arg=before)
        assert not exceptions(tab), tab.url
        if (change + 1) % (count // 4) == 0:
            sizes.append(psutil.Process(server.process.pid).memory_info().rss / 1e9)
    stored = sum(file.stat().st_size for file in study.path.glob("results/*/*.view")) / 1e6
    quarters = ", ".join(f"{size:.2f}" for size in sizes)
    note = f"after each quarter: {quarters} GB; {stored:.0f} MB of stored views"
    return Measurement(f"{count:,} changes of view", peak_gb=max(sizes), note=note)


def run(work: Path, quick: bool) -> list[Measurement]:
    shutil.rmtree(work)
    work.mkdir()
    study = prsight.train(prsight.demo(work / "teaching", seed=13))
    with serving(study.path) as server, chromium() as browser:
        rows = [
            many_sessions(browser, server, study, 4 if quick else 20),
            many_views(browser, server, study, 40 if quick else 1000),
        ]
    files, other = cohort_and_other_study(work)
    times = 2 if quick else 20
    for verb, (words, table) in commands(files).items():
        resumed, expected = kill_and_resume(other, work, words, table, times)
        identical = sum(result.equals(expected) for result in resumed)
        note = f"the study always opened; {identical} of {times} reruns gave the uninterrupted result"
        rows.append(Measurement(f"`prsight {verb}` killed {times} times", note=note))
    return rows
