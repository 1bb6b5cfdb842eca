"""Every view from Python and from the command line, and what it says of its question."""

import shlex

import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter

import prsight
from prsight.cli.main import main
from prsight.errors import InputError, PRSightError
from prsight.views.command import python_call, shell_command
from prsight.views.panel import Scope, all_views, view_named
from questions.clinics import visits_of
from sharing.count_audit import Audit

OF_AN_OUTCOME = {name for name, view in all_views().items() if "outcome" in view.asks}
OF_A_MEASURE, OF_ODDS = {"linear", "linear-by-quantile"}, {"odds", "odds-by-quantile"}


@pytest.mark.parametrize(
    ("outcome", "noun", "views"),
    [
        ("death", "death", OF_AN_OUTCOME - OF_A_MEASURE - OF_ODDS),
        ("ptau>=5", "ptau ≥ 5", OF_AN_OUTCOME - OF_A_MEASURE),
        ("smoker", "smoker = yes", OF_ODDS | {"league"}),
        ("ptau", "ptau", OF_A_MEASURE | {"league"}),
    ],
)
def test_every_sentence_and_axis_names_the_outcome(clinics, outcome, noun, views):
    drawn = set()
    for name in OF_AN_OUTCOME:
        try:
            shown = prsight.view(clinics, name, outcome=outcome)
        except PRSightError:
            continue
        drawn.add(name)
        figure = shown.figure.to_json().replace("\\u2265", "≥").lower()
        assert noun in shown.title
        for words in (shown.answer, figure):
            assert any(each in words for each in ([noun, "died", "alive"] if noun == "death" else [noun])), (
                name
            )
        assert "dementia" not in f"{shown.answer} {shown.caption} {figure} {list(shown.table)}".lower(), name
    assert drawn == views


@pytest.mark.parametrize("by", ["site", "apoe", "bmi"])
def test_a_split_is_safe_to_share(clinics, by):
    asked = {"odds": "mci", "hazard": "death", "kaplan-meier": "mci", "linear": "ptau", "cohort": None}
    for name, outcome in {**asked, "trajectory": None}.items():
        selection = prsight.Selection(outcome=outcome, by=by, covariates=("array",), where=("age>=65",))
        options = {"time_scale": "years"} if name == "kaplan-meier" else {}
        panel = view_named(name)(Scope(clinics, selection, 5), **options)
        assert Audit().panel(panel) == [], name


def test_curves_are_those_of_each_group_alone(clinics):
    split = prsight.view(clinics, "kaplan-meier", by="sex", time_scale="years")
    alone = prsight.view(clinics, "kaplan-meier", where="sex=male", time_scale="years")
    assert (
        split.curves.query("Sex == 'male'")["Free of dementia"].tolist()
        == alone.curves["Free of dementia"].tolist()
    )
    assert (
        split.table.query("Group == 'Everyone'")["People"].sum()
        + sum(each.count for each in split.exclusions)
        == 1600
    )


def test_table_1(clinics):
    people = visits_of().groupby("participant_id").first()
    table = (
        prsight.table(clinics, "cohort", by="site")
        .query("group == 'York'")
        .set_index(["characteristic", "level"])
    )
    york = people[people["site"] == "York"]
    ptau = table.loc["ptau"].iloc[0]
    expected = york["ptau"].agg(["count", "mean", "std", "median"]).tolist()
    assert ptau[["n", "mean", "sd", "median"]].tolist() == pytest.approx(expected)
    assert table.loc[("array", "unknown"), "count"] == york["array"].isna().sum()
    shown = prsight.view(clinics, "cohort", by="site").table.set_index("Characteristic")
    women = york["sex"].eq("female")
    assert shown.loc["Sex: female", "York"] == f"{women.sum()} ({women.mean():.0%})"


def test_the_command_of_every_view_gives_that_view(compared_study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    question = {"outcome": "mci", "covariates": ("apoe",), "pcs": 2, "where": ("age >= 60",), "by": "sex"}
    person = compared_study.query("SELECT participant_id FROM visits WHERE amyloid_centiloid > 0").iloc[-1, 0]
    offered = {
        "participant_id": person,
        "years": 3,
        "every_score": False,
        "time_scale": "years",
        "stage": "all",
    }
    compared = 0
    for name, view in all_views().items():
        options = {key: value for key, value in offered.items() if key in view.build.__annotations__}
        options |= {"outcome": "amyloid_positive"} if name == "roc" else {}
        asked = question | ({"outcome": "faq"} if name in OF_A_MEASURE else {})
        scope = view.narrowed(
            Scope(compared_study, prsight.Selection("PRS_AT", beside=("alzheimer",), **asked))
        )
        if (table := view(scope, **options).table) is None:
            continue
        words = shlex.split(shell_command(str(compared_study.path), view, scope.selection, options, ".csv"))
        assert main(words[1:]) == 0, name
        assert (tmp_path / words[-1]).read_text() == scope.as_csv(table), name
        assert eval(
            python_call(str(compared_study.path), view, scope.selection, options)
        ).as_csv() == scope.as_csv(table)
        compared += 1
    assert compared > 0.9 * len(all_views())


def test_it_displays_itself_and_saves_itself(clinics, tmp_path, capsys):
    shown = prsight.view(clinics.path, "hazard", outcome="mci", by="site")
    assert DisplayFormatter().ipython_display_formatter(shown)
    shown.save(tmp_path / "forest.html")
    for page in ((tmp_path / "forest.html").read_text(), shown._repr_html_()):
        assert "Plotly.newPlot" in page and "Pooled, random effects" in page and "Simulated data" in page
        assert '<script src="' not in page


@pytest.mark.parametrize(
    ("name", "choices", "words"),
    [
        ("odd", {}, "Choose one of"),
        ("odds", {"colour": "red"}, "no choice 'colour'"),
        ("risk-groups", {"by": "sex"}, "does not take a split"),
        ("risk-groups", {"years": "five"}, "no value for years"),
        ("odds", {"score": "psr"}, "psr"),
        ("participant-profile", {}, "needs participant_id"),
    ],
)
def test_a_choice_is_never_passed_over(clinics, name, choices, words):
    with pytest.raises(InputError, match=words):
        prsight.view(clinics, name, **choices)


def test_the_workbook_holds_every_table_of_the_report(clinics, tmp_path):
    assert (
        main(["report", str(clinics.path), "--out", str(tmp_path), "--outcome", "ptau", "--by", "sex"]) == 0
    )
    sheets = pd.read_excel(tmp_path / "tables.xlsx", sheet_name=None)
    contents, report = sheets.pop("Contents"), (tmp_path / "report.html").read_text()
    assert contents["Sheet"].tolist() == list(sheets)
    assert report.count("Table as CSV") == sum("curves" not in name for name in sheets)
    effects = sheets[contents.set_index("Title").loc["Difference in ptau", "Sheet"]]
    exact = prsight.table(clinics, "linear", score="prs", outcome="ptau", by="sex")
    assert effects.iloc[:, 1].tolist() == pytest.approx(exact["estimate"].tolist())
    assert (effects["People"] % 5 == 0).all() and set(effects["data"]) == {"simulated"}
    assert "first value of ptau" in report and "Hartung-Knapp" in report


def test_covariates_in_training_and_ml(tmp_path):
    """A site that shifts amyloid is taken out of the component, and is known to the ladder's first step."""
    from prsight.simulate.files import write_cohort

    files = write_cohort(tmp_path / "files", "teaching", 5, people=900, variants=600)
    visits = pd.read_csv(files.visits)
    visits["site"] = (visits["participant_id"].str[-1].astype(int) % 3).map("site {}".format)
    visits["amyloid_centiloid"] += 60 * (visits["site"] == "site 1")
    visits.to_csv(files.visits, index=False)
    study = prsight.import_study(tmp_path / "s", phenotypes=files.visits, genotypes=files.bed, build="GRCh38")
    for name, covariates in (("plain", None), ("adjusted", "site")):
        prsight.train(study, name=name, bootstraps=2, thresholds=[1e-3], covariates=covariates)
        prsight.compare(study, name=name, splits=2, models=["ols", "xgboost"], covariates=covariates)
    plain, adjusted = (
        prsight.table(study, "ladder", run=name)["mean"].iloc[0] for name in ("plain", "adjusted")
    )
    assert adjusted > plain + 0.3
    plain, adjusted = (
        prsight.table(study, "gwas", score=f"{name}:PRS_A")["p"].min() for name in ("plain", "adjusted")
    )
    assert adjusted < plain

    visits["site"] = visits["site"].replace("site 2", "site 0")
    visits.to_csv(files.visits, index=False)
    prsight.import_study(study.path, phenotypes=files.visits, replace=True)
    marked = prsight.table(study, "odds").query("data_changed != ''")["score"]
    assert set(marked.str.partition(":")[0]) == {"adjusted"}


def test_apoe_as_a_covariate_of_training_gets_no_weight(small_study, study_copy):
    study = prsight.train(study_copy(small_study), bootstraps=2, thresholds=[1e-2], covariates="apoe")
    assert "rs429358" not in prsight.scoring_file(study, prsight.Selection("PRS_A"))
    assert "Also adjusted for APOE." in prsight.view(study, "training-summary").notes


def test_split_curves_share_their_start(clinics):
    curves = prsight.view(clinics, "kaplan-meier", outcome="death", by="e4").curves
    assert curves.groupby("APOE ε4")["Age"].min().round(6).nunique() == 1


def test_table_1_splits_by_first_values_and_counts_gaps_among_the_chosen(clinics):
    people = visits_of().groupby("participant_id").first().query("age >= 80")
    table = prsight.table(clinics, "cohort", by="ptau", where="age>=80")
    assert dict(table.attrs["exclusions"])["with no value for ptau"] == people["ptau"].isna().sum()
    assert table["n"][0] == people["ptau"].count()


def test_table_1_counts_a_number_with_two_values(paquid_study):
    table = prsight.table(paquid_study, "cohort").query("characteristic == 'education'")
    assert table[["level", "count"]].to_numpy().tolist() == [["0", 145], ["1", 355]]
