"""The dashboard in a real browser: every page, the three journeys, and who gets in."""

import io
import re
import shutil
from urllib.parse import urlsplit

import pandas as pd
import psutil
import pytest

import prsight
from dashboard import (
    answers,
    choose,
    downloaded,
    exceptions,
    go_to,
    new_tab,
    press,
    serving,
    settle,
    view_buttons,
    visit,
)
from prsight.ui.navigation import PAGES

NAMES = [name for group in PAGES.values() for name in group]
ADDRESSES = ["" if name == "overview" else name for name in NAMES]


@pytest.fixture(scope="module")
def server(browser, compared_study, tmp_path_factory):
    study = tmp_path_factory.mktemp("served") / "study"
    shutil.copytree(compared_study.path, study, ignore=shutil.ignore_patterns("*.view", "*.tmp"))
    with serving(study) as running:
        yield running


@pytest.fixture
def tab(browser):
    opened = new_tab(browser)
    yield opened
    opened.context.close()


@pytest.mark.parametrize("page", ADDRESSES)
def test_every_view_of_a_page_opens_by_deep_link_and_asks_nobody_else(server, tab, page):
    hosts = set()
    tab.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    visit(tab, server.link(page))
    assert tab.get_by_text("Simulated data").first.is_visible()
    assert exceptions(tab) == []
    for view in view_buttons(tab):
        view.click()
        settle(tab)
        assert exceptions(tab) == []
    assert hosts <= {"localhost", None}


def test_the_server_keeps_to_loopback(server):
    for connection in psutil.Process(server.process.pid).net_connections():
        assert {address.ip for address in (connection.laddr, connection.raddr) if address} == {"127.0.0.1"}


def test_a_clinician_asks_about_e3e3_people_with_mci(server, tab, browser):
    visit(tab, server.address)
    go_to(tab, "For clinicians", "Risk groups")
    choose(tab, "People", "ε3/ε3")
    choose(tab, "At the first visit", "MCI")
    (answer,) = answers(tab)
    assert re.search(r"In this cohort, \d+ in 100 .*ε3/ε3.*MCI", answer)

    colleague = new_tab(browser)
    visit(colleague, tab.url)
    assert answers(colleague) == [answer]
    colleague.context.close()

    go_to(tab, "For clinicians", "Survival")
    assert "subset=e3e3" in tab.url
    assert "ε3/ε3" in answers(tab)[0]


def test_the_browsers_back_button_leaves_a_page(server, tab):
    visit(tab, server.link("odds?score=PRS_A"))
    before = answers(tab)
    go_to(tab, "For clinicians", "Survival")
    choose(tab, "People", "ε3/ε3")
    for _ in range(4):
        if "/odds" not in tab.url:
            tab.go_back()
            settle(tab)
    assert answers(tab) == before


def test_a_researcher_compares_prs_with_ml_prs(server, tab, compared_study):
    visit(tab, server.address)
    go_to(tab, "For researchers", "PRS against ML-PRS")
    assert "machine learning" in answers(tab)[0].lower()
    assert b"Simulated data" in downloaded(tab, "Figure as SVG")
    assert downloaded(tab, "Figure as PNG").startswith(b"\x89PNG")

    choose(tab, "Polygenic score", "ML-PRS")
    go_to(tab, "For researchers", "Odds ratios")
    assert "ML-PRS" in answers(tab)[0]
    table = pd.read_csv(io.BytesIO(downloaded(tab, "Data as CSV")))
    assert table["Odds ratio"].tolist() == pytest.approx(
        prsight.table(compared_study, "odds")["estimate"].tolist()
    )


def test_a_talk_is_given_from_pinned_views(server, tab):
    pinned = []
    for page in ("odds?score=PRS_A&subset=e3e3", "survival?score=alzheimer"):
        visit(tab, server.link(page))
        press(tab, "Pin")
        pinned.append(answers(tab))
    go_to(tab, "Share", "Present")
    press(tab, "Start")
    assert answers(tab) == pinned[0]
    tab.keyboard.press("ArrowRight")
    settle(tab)
    assert answers(tab) == pinned[1]
    assert not tab.get_by_test_id("stSidebar").is_visible()
    press(tab, "End")
    go_to(tab, "Share", "Report")
    assert downloaded(tab, "Download the report").count(b'<p class="answer">') == 2


def test_only_the_owner_is_offered_a_report_of_exact_counts(server, tab):
    visit(tab, f"{server.address}/report")
    assert tab.get_by_text("Exact counts").count() == 0
    assert b"<b>Rounded counts.</b>" in downloaded(tab, "Download the report")
    visit(tab, server.link("report"))
    assert b"<b>Rounded counts.</b>" in downloaded(tab, "Download the report")
    tab.get_by_text("Exact counts").click()
    settle(tab)
    assert b"<b>Exact counts.</b>" in downloaded(tab, "Download the report")


def test_a_missing_result_is_offered_computed_and_shown(small_study, study_copy, tab):
    with serving(study_copy(small_study).path) as server:
        visit(tab, server.link("odds?score=PRS_A"))
        assert "has not been trained" in answers(tab)[0]
        tab.get_by_role("button", name="Compute it").click()
        tab.get_by_role("button", name="Stop").wait_for()
        tab.locator(".prs-answer", has_text="Amyloid PRS").wait_for()


def test_a_real_study_opens_only_with_the_start_link(paquid_study, tab):
    with serving(paquid_study.path) as server:
        for page in [*ADDRESSES[::-1], "odds?token=wrong"]:
            visit(tab, f"{server.address}/{page}")
            assert tab.get_by_role("heading", name="This page is private").is_visible()
            assert "fluency" not in tab.content()
        visit(tab, server.link("odds"))
        assert "1.39" in answers(tab)[0]
        assert server.token not in tab.url
        for page in ADDRESSES:
            visit(tab, f"{server.address}/{page}")
            assert tab.get_by_role("heading", name="This page is private").count() == 0
            assert exceptions(tab) == []


def test_the_demo_is_open_but_the_servers_files_are_not(server, tab):
    visit(tab, f"{server.address}/odds")
    assert answers(tab)
    visit(tab, f"{server.address}/data")
    assert tab.get_by_role("heading", name="This page is private").is_visible()
    assert tab.request.get(server.address, headers={"Origin": "http://127.0.0.2"}).status == 403


def test_new_data_replace_what_is_on_screen(shared, paquid_study, study_copy, tab, tmp_path):
    study = study_copy(paquid_study)
    pd.read_csv(shared / "data/paquid/visits.csv").query("participant_id <= 300").to_csv(
        tmp_path / "fewer.csv", index=False
    )
    with serving(study.path) as server:
        visit(tab, server.link())
        assert "500 people" in answers(tab)[0]
        prsight.import_study(study.path, phenotypes=[tmp_path / "fewer.csv"], replace=True)
        tab.locator(".prs-answer", has_text="300 people").wait_for()
