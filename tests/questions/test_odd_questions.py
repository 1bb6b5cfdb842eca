"""A question that cannot be answered gets a sentence, and a user's text is never run."""

import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import prsight
from prsight.errors import PRSightError
from questions.clinics import study_from, visits_of

SQL, FORMULA = 'a"; DROP TABLE visits; --', "{=SUM(A1)}"


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    visits = visits_of(500, seed=4)
    is_first = visits["participant_id"] == "p000000"
    visits["site"] = visits["site"].mask(is_first, "Alone")
    visits["verdict"] = visits["smoker"].map({"yes": "smokes", "no": "does not"})
    visits[SQL] = np.where(visits["family"] % 2, FORMULA, "=1+1")
    visits["status"] = visits["smoker"].map({"yes": "AD", "no": "HC"})
    visits["people"] = visits["smoker"].map({"yes": "fixed", "no": "all"})
    visits["dose, mg>0"] = visits["family"] % 17
    return study_from(tmp_path_factory.mktemp("odd"), visits)


@pytest.mark.parametrize(
    ("table", "question", "words"),
    [
        ("odds", {"outcome": "smoker", "covariates": "verdict"}, "settles the outcome"),
        ("odds", {"outcome": "ptau>=4", "covariates": "ptau"}, "settles the outcome"),
        ("linear", {"outcome": "ptau", "covariates": "ptau"}, "settles the outcome"),
        ("odds", {"outcome": "site"}, "Say which value"),
        ("odds", {"outcome": "ptau"}, "is a measure"),
        ("odds", {"outcome": "ptau>=400"}, "Fewer than 5"),
        ("hazard", {"outcome": "smoker"}, "without a time"),
        ("linear", {"outcome": "mci"}, "needs a measure"),
        ("odds", {"covariates": "sight"}, "Did you mean 'site'"),
        ("odds", {"pcs": 3}, "no genetic PCs"),
        ("odds", {"where": "age>=200"}, "Nobody is left"),
        ("odds", {"where": "age>old"}, "holds numbers"),
        ("odds", {"where": "bmi>26,5"}, "decimal point"),
        ("odds", {"where": "site>3"}, "has no order"),
        ("odds", {"where": "site=Paris"}, "Nobody has site"),
        ("odds", {"where": "1=1 OR true"}, "no column"),
        ("odds", {"where": "__import__('os').getpid()"}, "not a condition"),
        ("odds", {"by": "ancestry"}, "one ancestry group"),
        ("odds", {"by": ["sex", "site"]}, "one split"),
        ("odds", {"outcome": "ptau>=4 and age>70"}, "one condition"),
        ("league", {"outcome": "e4"}, "cannot be its outcome"),
        ("league", {"by": "sex"}, "does not take a split"),
        ("scores", {"covariates": "site"}, "does not take covariates"),
    ],
)
def test_a_plain_sentence(odd, table, question, words):
    with pytest.raises(PRSightError, match=words):
        prsight.table(odd, table, **question)


def test_a_category_with_one_member(odd):
    adjusted = prsight.table(odd, "odds", score="prs", outcome="mci", covariates="site")
    assert ("who share their site with nobody", 1) in adjusted.attrs["exclusions"]
    rows = prsight.table(odd, "odds", score="prs", outcome="mci", by="site").set_index("group")
    assert "too few" in rows.loc["Alone", "problem"]
    assert rows.loc["fixed", "n"] == adjusted["n"][0]


def test_the_case_is_not_the_control_and_no_value_passes_for_a_pooled_row(odd):
    assert set(prsight.table(odd, "odds", outcome="status")["outcome"]) == {"status = AD"}
    assert prsight.table(odd, "odds", score="prs", outcome="mci", by="people")["group"].is_unique
    assert prsight.view(odd, "cohort", by="people").table["Characteristic"].is_unique


def test_an_empty_group(odd):
    rows = prsight.table(odd, "hazard", score="prs", by="sex", where="sex=Female").set_index("group")
    assert rows["problem"].tolist()[1:3] == [
        "Nobody is left in this selection.",
        "Pooling needs estimates in two groups.",
    ]
    assert "No other group" in prsight.view(odd, "hazard", by="sex", where="sex=female").answer


def test_names_and_values_stay_text(odd, tmp_path):
    question = {"outcome": "mci", "by": SQL, "covariates": "dose, mg>0", "where": "dose, mg>0>=2"}
    assert prsight.table(odd, "odds", score="prs", **question)["group"].tolist()[:2] == ["=1+1", FORMULA]
    prsight.write_report(odd, out=tmp_path, **question)
    cells = [
        cell for sheet in openpyxl.load_workbook(tmp_path / "tables.xlsx") for row in sheet for cell in row
    ]
    assert {"=1+1", FORMULA} <= {cell.value for cell in cells}
    assert "f" not in {cell.data_type for cell in cells}
    assert pd.read_csv(io.StringIO(prsight.view(odd, "odds", **question).as_csv())).iloc[0, 0] == "'=1+1"


def test_a_report_names_no_small_group(odd, tmp_path):
    report = (
        prsight.write_report(odd, out=tmp_path, outcome="mci", by="site").read_text().partition("<body>")[2]
    )
    tables = pd.read_excel(tmp_path / "tables.xlsx", sheet_name=None)
    everything = report + "".join(table.to_csv() for table in tables.values())
    assert "Turku" in everything and not re.search(r"\bAlone\b", everything)


PARTS = st.sampled_from(
    ["age", "site", "ptau", "sex", ">=", "=", "<", "!=", " and ", ",", '"', "70", "Lund", "\0"]
)


@given(
    st.lists(PARTS | st.text(max_size=3), max_size=5).map("".join),
    st.sampled_from(["where", "by", "outcome"]),
)
def test_any_text_gives_an_answer_or_a_sentence(odd, text, part):
    try:
        assert len(prsight.table(odd, "odds", **{part: text}))
    except PRSightError as error:
        assert str(error).endswith((".", "?"))
