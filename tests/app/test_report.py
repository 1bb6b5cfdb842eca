import base64
import io
import re

import pandas as pd
import pytest

import prsight
from dashboard import new_tab
from prsight.analyses.selection import Selection
from prsight.views.pins import Pin, toggle_pin


def attachments(html):
    links = re.findall(r'download="([^"]+)" href="data:[^,]*,([^"]+)"', html)
    return {name: base64.b64decode(content).decode() for name, content in links if name != "tables.xlsx"}


def without_plotly(file):
    return file.read_text(encoding="utf-8").partition("<body>")[2]


@pytest.fixture(scope="module")
def report(compared_study, tmp_path_factory):
    return prsight.write_report(compared_study, out=tmp_path_factory.mktemp("report"))


def test_it_is_one_file_that_draws_offline(report, browser):
    assert sorted(report.parent.iterdir()) == [report, report.with_name("tables.xlsx")]
    tab, requests = new_tab(browser), []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(report.as_uri())
    tab.wait_for_function("() => document.querySelectorAll('.js-plotly-plot .main-svg').length >= 20")
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [report.as_uri()]
    assert tab.get_by_text("Not shown").count() == 0


def test_it_names_nobody(report, compared_study):
    html = without_plotly(report)
    words = set(re.findall(r"[\w-]+", " ".join([html, *attachments(html).values()])))
    assert not words & set(compared_study.participants["participant_id"])
    assert str(compared_study.path) not in html


def test_it_states_the_settings_used_and_carries_its_files(report, compared_study):
    html = without_plotly(report)
    for fact in (
        "Simulated data",
        "fitted to 10 bootstraps",
        "on 3 shared 80/20 splits",
        prsight.__version__,
    ):
        assert fact in html
    assert compared_study.facts["sources"][0]["sha256"] in html
    files = attachments(html)
    odds = pd.read_csv(io.StringIO(files["odds-of-dementia.csv"]))
    assert odds["Odds ratio"].tolist() == pytest.approx(
        prsight.table(compared_study, "odds")["estimate"].tolist()
    )
    assert files["alzheimer.txt"] == prsight.scoring_file(compared_study, Selection("alzheimer"))


def test_small_cells_are_withheld(tmp_path):
    study = prsight.demo(tmp_path / "s", people=120, variants=600)
    files = attachments(without_plotly(prsight.write_report(study, out=tmp_path)))
    cells = pd.read_csv(io.StringIO(files["the-study.csv"]), dtype=str).to_numpy().ravel().tolist()
    assert "<5" in cells
    assert not {"1", "2", "3", "4"} & set(cells)


def test_pins_replace_the_main_figures_but_never_show_a_person(small_study, study_copy, tmp_path):
    study = study_copy(small_study)
    person = study.participants["participant_id"][0]
    toggle_pin(study, Pin("odds-by-quantile", Selection(subset="e3e3"), {"quantiles": 3}))
    toggle_pin(study, Pin("participant-profile", Selection(), {"participant_id": person}))
    html = without_plotly(prsight.write_report(study, out=tmp_path))
    assert re.findall(r"<h2>\d+\. (.*)</h2>", html) == ["Odds of dementia by quantile"]
    assert "ε3/ε3" in html
    assert person not in html
