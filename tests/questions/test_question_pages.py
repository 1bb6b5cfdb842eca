import io
import shlex

import pandas as pd
import pytest

import prsight
from dashboard import (
    answers,
    choose,
    downloaded,
    exceptions,
    fill,
    go_to,
    new_tab,
    press,
    serving,
    settle,
    visit,
)
from prsight.cli.main import main


@pytest.fixture(scope="module")
def server(browser, clinics):
    with serving(clinics.path) as running:
        yield running


def test_a_researcher_asks_about_a_measure_in_women_and_men(server, browser, clinics, tmp_path, monkeypatch):
    tab = new_tab(browser)
    visit(tab, server.link("odds"))
    choose(tab, "Outcome", "Ptau")
    choose(tab, "Split by", "Sex")
    fill(tab, "Only people with", "age>=65")
    press(tab, "Covariates")
    choose(tab, "Also adjust for", "Site")
    tab.keyboard.press("Escape")
    tab.get_by_role("heading", name="Odds ratios").click()
    settle(tab)
    question = {"by": "sex", "where": "age>=65", "covariates": "site"}
    assert answers(tab) == [prsight.view(clinics, "linear", outcome="ptau", **question).answer]
    assert "differs by sex" in answers(tab)[0]

    on_screen = pd.read_csv(io.BytesIO(downloaded(tab, "Data as CSV")))
    press(tab, "Command")
    words = shlex.split(tab.locator("code", has_text="prsight view").inner_text())
    monkeypatch.chdir(tmp_path)
    assert main([*words[1:-1], "again.csv"]) == 0
    assert pd.read_csv("again.csv").equals(on_screen)
    tab.keyboard.press("Escape")

    go_to(tab, "For clinicians", "Survival")
    fill(tab, "Cut-off", 5)
    press(tab, "Hazard ratios", "radio")
    expected = prsight.view(clinics, "hazard", outcome="ptau>=5", **question).answer
    assert answers(tab) == [expected]
    press(tab, "Pin")
    visit(colleague := new_tab(browser), tab.url)
    assert answers(colleague) == [expected]
    press(colleague, "Command")
    assert str(clinics.path) not in colleague.content()

    visit(tab, server.link("present?slide=1"))
    assert answers(tab) == [expected] and tab.locator("h1").last.inner_text() == "Hazard of ptau ≥ 5"
    clinics.pins_file.unlink()


def test_a_condition_that_makes_no_sense_is_a_sentence_on_every_page(server, browser):
    tab = new_tab(browser)
    for page in (
        "odds?",
        "survival?",
        "risk?",
        "scores?",
        "trajectories?",
        "report?",
        "quality?view=cohort&",
    ):
        visit(tab, server.link(f"{page}where=age>old&about=nothing&by=nothing"))
        assert "holds numbers" in answers(tab)[-1] and not exceptions(tab), page
