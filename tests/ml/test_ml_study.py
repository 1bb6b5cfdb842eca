"""The comparison on whole studies: who is in it, what is stored, and what every view says."""

import shutil

import numpy as np
import pandas as pd
import pytest

import prsight
from prsight import Selection
from prsight.analyses.ml.explain import person_shap, stored_explanation
from prsight.analyses.ml.importance import importance_of, importance_table
from prsight.analyses.ml.inputs import assemble
from prsight.analyses.ml.ladder import ladder_table
from prsight.analyses.ml.settings import make_settings
from prsight.analyses.ml.stored import scored_outcome, shown_comparison
from prsight.analyses.sample import select_sample
from prsight.analyses.score_values import score_values
from prsight.errors import InputError, NotApplicable, NotComputed, NotEstimable, PRSightError
from prsight.ml import comparison as one_split
from prsight.study.draft import Draft
from prsight.study.runs import run_table
from prsight.study.scores import model_named
from prsight.views import ml_checks, ml_explanations, ml_ladder, ml_paper
from prsight.views.panel import Scope, View

AMYLOID = "amyloid_centiloid"
MODULES = (ml_ladder, ml_paper, ml_checks, ml_explanations)
VIEWS = [
    view
    for module in MODULES
    for view in vars(module).values()
    if isinstance(view, View) and not view.individual
]
MICE_MAP = """
[columns]
"Biochem.Age" = "age"
[markers]
"Biochem.HDL" = {domain = "Lipids", lower_is_worse = true}
"""


@pytest.fixture(scope="module")
def compared(built_once, small_study):
    def build(path):
        shutil.copytree(small_study.path, path)
        prsight.compare(path, outcome="all", splits=3, models="ols")
        prsight.compare(path, splits=3, models="ols", protocol="as-published")
        prsight.explain(path)

    return built_once("ml-compared", build)


def answers(study, selection, outcome=None, min_cell=0):
    said = {}
    for view in VIEWS:
        try:
            panel = view(Scope(study, selection, min_cell), outcome=outcome)
            said[view.name] = panel.answer
            assert "nan" not in panel.answer.split(), panel.answer
        except PRSightError as error:
            said[view.name] = error
    return said


def correlation(study, *scores):
    sample = select_sample(study, Selection(), scores)
    return np.corrcoef([sample.score(name) for name in scores])[0, 1]


def test_the_panel_and_the_people(small_study):
    assembled = assemble(small_study, make_settings(small_study, None, "held-out"))
    panel, cohort = assembled.panel.set_index("name"), assembled.cohort
    assert list(panel.index[:7]) == ["APOE ε4", "APOE ε2", "BIN1", "SHARPIN", "CR1", "CASS4", "EED"]
    assert len(panel) == 12
    assert panel.at["CASS4", "weight"] == pytest.approx(np.log(0.89))
    assert cohort.layout.column(cohort.inputs, "CASS4").mean() / 2 == pytest.approx(0.09, abs=0.03)
    assert len(cohort.outcome) + sum(each.count for each in assembled.sample.exclusions) == len(
        small_study.participants
    )
    first = small_study.table("visits").dropna(subset=AMYLOID).groupby("participant_id").first()
    np.testing.assert_array_equal(cohort.outcome, first.loc[assembled.sample.people.index, AMYLOID])
    np.testing.assert_array_equal(cohort.inputs[:, 0], first.loc[assembled.sample.people.index, "age"])
    positive = assemble(small_study, make_settings(small_study, "Amyloid_Positive ", "held-out")).cohort
    np.testing.assert_array_equal(positive.outcome, cohort.outcome >= 17)

    published = assemble(small_study, make_settings(small_study, None, "as-published")).sample.people
    assert published["main_ancestry"].all() and published["family"].is_unique
    assert not assembled.sample.people["family"].is_unique


def test_the_tables_and_settings(compared):
    ladder = ladder_table(compared, Selection())
    assert list(ladder["outcome"].unique()) == [AMYLOID, "amyloid_positive", "impaired"]
    steps = ladder[ladder["outcome"] == AMYLOID]
    assert list(steps["step"]) == ["covariates", "apoe", "prs", "linear", "ml"]
    np.testing.assert_allclose(steps["gain"], steps["mean"].diff())
    assert steps["gain_ci_low"].iloc[1] > 0
    assert ladder_table(compared, Selection(subset="e3e3"), AMYLOID)["n"][0] < steps["n"][0]
    falls = importance_table(compared, Selection(), AMYLOID)
    assert list(falls.groupby("dataset")["feature"].first()) == ["APOE ε4", "APOE ε4"]
    comparison = shown_comparison(compared, Selection())
    assert (comparison.results.splits, comparison.models, len(comparison.arms)) == (3, ("ols",), 6)


@pytest.mark.parametrize("outcome", [AMYLOID, "impaired"])
@pytest.mark.parametrize(
    "selection", [Selection(), Selection(subset="e3e3"), Selection(protocol="as-published")]
)
def test_every_view_answers_or_says_why_not(compared, selection, outcome):
    said = answers(compared, selection, outcome, min_cell=5 * (selection.subset == "e3e3"))
    refused = {name for name, answer in said.items() if isinstance(answer, PRSightError)}
    if (selection.protocol, outcome) == ("held-out", AMYLOID):
        assert refused == {"roc"}
    assert all(isinstance(said[name], NotComputed) for name in refused - {"roc"})


def test_the_papers_tests_appear_only_as_published(compared):
    published, held_out = (
        ml_paper.by_dataset(Scope(compared, Selection(protocol=name)))
        for name in ("as-published", "held-out")
    )
    assert published.table["Shapiro-Wilk p"].between(0, 1).all()
    assert "p = " in published.answer and "95% CI" in held_out.answer
    assert "Shapiro-Wilk p" not in held_out.table


def test_the_planted_interaction_leads_and_shap_values_add_up(compared):
    explanation = stored_explanation(compared, Selection())
    assert explanation.tests["variant"][0] == "CASS4"
    assert ml_explanations.telling_feature(explanation) == "CASS4"
    observed = assemble(compared, make_settings(compared, None, "held-out")).cohort.outcome
    predicted = explanation.bases + explanation.values.sum(axis=1)
    assert predicted.mean() == pytest.approx(observed.mean(), abs=1)
    assert 0.1 < np.corrcoef(predicted, observed)[0, 1] ** 2 < 0.4
    person = explanation.values.index[3]
    assert person_shap(compared, Selection(), person).prediction == pytest.approx(predicted[person], rel=1e-4)
    assert ml_explanations.waterfall(Scope(compared, Selection()), participant_id=person).figure
    with pytest.raises(NotEstimable):
        person_shap(compared, Selection(), "nobody")


def test_ml_prs_is_judged_only_in_people_who_could_not_move_it(compared, study_copy):
    assert scored_outcome(compared, "compare", "held-out") == AMYLOID
    roles = run_table(compared, model_named(compared, "ML-PRS").run, "roles").set_index("participant_id")
    judged = select_sample(compared, Selection("ML-PRS"), ["ML-PRS"]).people
    fitted = compared.participants.set_index("participant_id").loc[roles.index[roles["fitted"]]]
    assert not set(judged["family"]) & set(fitted["family"])

    study = study_copy(compared)
    visits = study.table("visits")
    visits.loc[visits["participant_id"].isin(judged.index), [AMYLOID, "age"]] += 25
    with Draft(study.path) as draft:
        draft.put_frame("visits", visits)
    study = prsight.train_ml_score(study, models="ols")
    for selection in (Selection(), Selection(with_apoe=False)):
        before, after = (score_values(one, selection, "ML-PRS")["raw"] for one in (compared, study))
        pd.testing.assert_series_equal(before, after)


def test_ml_prs_depends_on_genotypes_alone(compared):
    assembled = assemble(compared, make_settings(compared, None, "held-out"))
    dosages = pd.DataFrame(assembled.cohort.inputs[:, -12:], assembled.sample.people.index)
    for with_apoe, columns in ((True, list(range(12))), (False, list(range(2, 12)))):
        raw = score_values(compared, Selection(with_apoe=with_apoe), "ML-PRS")["raw"]
        twins = dosages.assign(raw=raw).groupby(columns)["raw"]
        assert twins.size().max() > 1 and twins.nunique().max() == 1


def test_a_stopped_run_shows_its_splits_and_resumes_without_refitting(small_study, study_copy, monkeypatch):
    study, fitted, tune = study_copy(small_study), [], one_split.tune

    def counting(cohort, dataset, models, split, new):
        fitted.extend((split.seed, dataset, model) for model in models)
        return tune(cohort, dataset, models, split, new)

    def stop(fraction, message):
        raise KeyboardInterrupt

    monkeypatch.setattr(one_split, "tune", counting)
    with prsight.workers(count=1):
        with pytest.raises(KeyboardInterrupt):
            prsight.compare(study, splits=3, models="ols", progress=stop)
        panel = ml_ladder.ladder(Scope(study, Selection()))
        assert "1 of 3 splits" in panel.notes[0] and "One split is too few" in panel.answer
        del fitted[6:]  # a split that was under way is lost
        prsight.compare(study, splits=2, models="ols")
        study = prsight.compare(study, splits=3, models="ols,lasso,stack")
    assert len(fitted) == len(set(fitted)) == 3 * 6 * 2

    at_once = prsight.compare(study_copy(small_study), splits=3, models="ols,lasso,stack")
    for table in (ladder_table, importance_table):
        pd.testing.assert_frame_equal(table(study, Selection()), table(at_once, Selection()))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outcome": "amyloyd"}, "no outcome 'amyloyd'"),
        ({"splits": 0}, "from 1 to"),
        ({"panel": "nothing"}, "no score named"),
        ({"panel_size": 5000}, "3 to 100"),
        ({"encoding": "cubic"}, "no encoding"),
        ({"seed": -1}, "seed"),
    ],
)
def test_mistakes_are_named(small_study, options, message):
    with pytest.raises(InputError, match=message):
        prsight.compare(small_study, **options)


def test_studies_that_lack_something_say_so(small_study, paquid_study):
    assert all(isinstance(answer, NotApplicable) for answer in answers(paquid_study, Selection()).values())
    with pytest.raises(NotComputed) as raised:
        ladder_table(small_study, Selection())
    assert (raised.value.job, raised.value.params["splits"]) == ("compare", 10)


def test_mice_are_compared_on_a_trained_scores_variants(shared, tmp_path):
    folder = shared / "data" / "mice"
    (tmp_path / "map.toml").write_text(MICE_MAP)
    inputs = {"phenotypes": [folder / "mice_pheno.csv"], "genotypes": [folder / "mice.bed"]}
    study = prsight.import_study(tmp_path / "mice", **inputs, build="other", map=tmp_path / "map.toml")
    with pytest.raises(NotComputed, match="Train its scores"):
        prsight.compare(study)
    study = prsight.train(study, bootstraps=5, thresholds=[5e-5])
    study = prsight.compare(study, splits=3, models="ols")

    comparison = shown_comparison(study, Selection())
    roles = run_table(study, model_named(study, "PRS_Lipids").run, "roles")
    assert not set(assemble(study, comparison.settings).sample.people.index) & set(
        roles["participant_id"][roles["fitted"]]
    )
    ladder = ladder_table(study, Selection()).set_index("step")
    assert list(ladder.index) == ["covariates", "prs", "linear", "ml"]
    assert ladder.at["prs", "gain"] > 0.03
    said = answers(study, Selection())
    assert all(isinstance(said[name], str) for name in ("ladder", "ml-panel", "importance"))
    assert isinstance(answers(study, Selection(subset="e3e3"))["ladder"], NotApplicable)
    assert correlation(study, "ML-PRS", "PRS_Lipids") > 0.5

    retrained = prsight.train(study, bootstraps=5, thresholds=[5e-5], seed=1)
    pd.testing.assert_frame_equal(ladder_table(retrained, Selection()).set_index("step"), ladder)
    with pytest.raises(NotApplicable, match="panel have changed"):
        prsight.importance(retrained, grouped=False)
    with pytest.raises(NotApplicable, match="panel have changed"):
        prsight.explain(retrained)


def test_ml_prs_of_a_cognitive_test_rises_with_risk(small_study, study_copy):
    study = prsight.train_ml_score(study_copy(small_study), outcome="adni_mem", models=["ols"])
    assert correlation(study, "ML-PRS", "APOE") > 0.2


def test_a_trained_panel_is_judged_in_its_test_people_alone(trained_study):
    judged = assemble(
        trained_study, make_settings(trained_study, None, "held-out", panel="PRS_A")
    ).sample.people.index
    split = prsight.table(trained_study, "participants").set_index("participant_id")["split"]
    assert set(split[judged]) == {"test"}


def test_importances_belong_to_the_models_on_show_and_keep_their_splits(small_study, study_copy):
    study = prsight.compare(study_copy(small_study), splits=11, models=["ols"])
    prsight.importance(study)
    prsight.importance(study, splits=1, grouped=False)
    study = prsight.compare(study, splits=11, models=["ols"])
    assert set(prsight.table(study, "importance")["splits"]) == {11}
    study = prsight.compare(study, splits=2, models=["lasso"])
    with pytest.raises(prsight.PRSightError, match="not been measured"):
        importance_of(study, shown_comparison(study, Selection()), grouped=False)
