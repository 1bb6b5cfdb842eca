"""A model that cannot be fitted has no result, and says why."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from ml_cohorts import compared, make_cohort, plan_for, with_covariates
from scipy import stats

from prsight.errors import NotEstimable
from prsight.ml import shap_values
from prsight.ml.catalogue import choose_models
from prsight.ml.comparison import SplitTask, run_split
from prsight.ml.datasets import CONTROL, GENOTYPES, PRS
from prsight.ml.fits import best_of
from prsight.ml.importance import split_importance
from prsight.ml.learners.registry import LEARNERS
from prsight.ml.plan import without_stack
from prsight.ml.predictors import Linear
from prsight.ml.results import comparable
from prsight.ml.score import GeneticScore, fit_score
from prsight.ml.search import stack, tune, with_stacks
from prsight.ml.splits import make_split
from prsight.protocols import AS_PUBLISHED, HELD_OUT

COHORT = make_cohort(200, additive=0.3, variants=3)
SPLIT = make_split(COHORT, 0, 0)
STOPPED = "it stopped with ValueError"


def raises(problem, settings):
    raise ValueError("participant P001 has the value 93.5")


def predicts(value):
    return lambda problem, settings: Linear(np.zeros((problem.x.shape[1], len(settings))), value)


def cannot_predict(problem, settings):
    return Linear(np.zeros((problem.x.shape[1] + 1, len(settings))), 0.0)


@pytest.fixture
def spoil(monkeypatch):
    def spoiled(model, when=lambda problem, settings: True, how=raises):
        sound = LEARNERS[model]
        monkeypatch.setitem(LEARNERS, model, lambda *task: (how if when(*task) else sound)(*task))

    return spoiled


def tuned(models, cohort=COHORT, dataset=GENOTYPES):
    split = make_split(cohort, 0, 0)
    return tune(cohort, dataset, models, split, cohort.inputs[split.test])


def in_one_fold(problem, settings):
    return np.array_equal(problem.y, COHORT.outcome[SPLIT.train[SPLIT.folds != 2]])


def in_the_final_fit(problem, settings):
    return len(problem.y) == len(SPLIT.train)


@pytest.mark.parametrize("when", [in_one_fold, in_the_final_fit])
@pytest.mark.parametrize(
    ("how", "reason"),
    [
        (raises, STOPPED),
        (cannot_predict, STOPPED),
        (predicts(np.nan), "its predictions are not finite"),
        (predicts(np.inf), "its predictions are not finite"),
    ],
)
def test_a_failed_model_is_neither_the_best_nor_in_the_stack(spoil, when, how, reason):
    others = tuned(["ols", "pls"])
    spoil("lasso", when, how)
    fits = tuned(["lasso", "ols", "pls"])
    assert [fit.failure for fit in fits] == [reason, "", ""]
    assert np.isnan(fits[0].inner) and not fits[0].predicted.size
    assert best_of(fits).inner == best_of(others).inner
    np.testing.assert_array_equal(
        stack(COHORT, SPLIT, fits).predicted, stack(COHORT, SPLIT, others).predicted
    )
    assert stack(COHORT, SPLIT, fits[:2]).failure == "fewer than two other models could be fitted"


def test_a_grid_point_that_fails_in_one_fold_is_out_and_those_that_share_its_fit_are_not(spoil):
    (sound,) = tuned(["lasso"])
    spoil("lasso", lambda problem, settings: in_one_fold(problem, settings) and sound.setting in settings)
    (fit,) = tuned(["lasso"])
    assert not fit.failure and fit.setting != sound.setting
    assert sound.inner - 0.05 < fit.inner < sound.inner


@pytest.mark.parametrize("error", [MemoryError, KeyboardInterrupt])
def test_lack_of_memory_and_an_interrupt_pass_through(spoil, error):
    def stops(problem, settings):
        raise error

    spoil("lasso", how=stops)
    with pytest.raises(error):
        tuned(["lasso"])


def test_the_quadratic_discriminant_fails_where_all_cases_are_alike():
    cohort = make_cohort(200, binary=True, variants=3)
    cohort = replace(cohort, inputs=np.where(cohort.outcome[:, None] == 1, cohort.inputs[0], cohort.inputs))
    assert [fit.failure for fit in tuned(["qda", "logistic"], cohort)] == ["it stopped with LinAlgError", ""]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"outcome": np.ones(200)}, "the outcome does not vary among the training people"),
        ({"inputs": np.ones((200, 12))}, "no input varies among the training people"),
        (
            {"outcome": (np.arange(200) >= 198).astype(float), "binary": True},
            "a class has fewer than two training people",
        ),
    ],
)
def test_a_fold_with_nothing_to_learn_from_is_a_failure(changes, reason):
    assert [fit.failure for fit in tuned(["xgboost", "random_forest"], replace(COHORT, **changes))] == [
        reason
    ] * 2


@pytest.mark.parametrize("binary", [False, True])
def test_with_no_columns_every_model_predicts_the_training_mean(binary):
    cohort = with_covariates(make_cohort(203, binary=binary)).keeping(("V0", "V1"))
    split, models = make_split(cohort, 0, 0), choose_models(None, binary)
    fits = with_stacks(cohort, split, {CONTROL: models}, tuned(without_stack(models), cohort, CONTROL))
    assert np.shape([fit.predicted for fit in fits]) == (len(models), len(split.test))
    np.testing.assert_allclose([fit.predicted for fit in fits], cohort.outcome[split.train].mean())
    results = compared(cohort, models=models[:1], splits=1)
    steps = results.by_step("all")
    assert not results.failures and steps.at[0, "covariates"] == steps.at[0, "control"]


def test_a_failure_keeps_its_row_and_is_not_tried_again(spoil):
    spoil("lasso")
    plan = plan_for(COHORT, ("ols", "lasso", "pls", "stack"))
    fits, result = run_split(plan, SplitTask(0, plan.arms))
    scores = pd.DataFrame(result.scores)
    assert len(scores) == 6 * 4
    failed = scores[scores["failure"] != ""]
    assert list(failed["model"]) == ["lasso"] * 6
    assert failed[["inner", "r2", "explained"]].isna().all(axis=None) and not failed["best"].any()
    new, again = run_split(plan, SplitTask(0, plan.arms, fits))
    assert not new
    pd.testing.assert_frame_equal(pd.DataFrame(again.scores), scores)


@pytest.mark.parametrize("protocol", [HELD_OUT, AS_PUBLISHED])
def test_results_count_failures_and_compare_like_with_like(spoil, protocol):
    sound = compared(COHORT, protocol, ("ols", "lasso"), splits=4)
    assert sound.failures == {} == replace(sound, scores=sound.scores.drop(columns="failure")).failures
    spoil("lasso", lambda problem, _: problem.seed == SPLIT.seed and problem.x.shape[1] == 8)  # the PRS's
    results = compared(COHORT, protocol, ("ols", "lasso"), splits=4)
    assert results.failures == {"lasso": (1, 24, STOPPED)}
    pooled = comparable(results.scores).groupby(["model", "split"]).size()
    assert (list(pooled["lasso"].index), len(pooled["ols"]), set(pooled)) == ([1, 2, 3], 4, {5})

    def sample(scores, dataset, models):
        return scores[(scores["dataset"] == dataset) & scores["model"].isin(models)].set_index("split")["r2"]

    whole_splits = sound.scores[sound.scores["split"] > 0]
    for sides in (
        [(PRS, ["lasso"]), (PRS, ["ols"])],
        [(GENOTYPES, ["ols", "lasso"]), (PRS, ["ols", "lasso"])],
    ):
        first, second = (sample(whole_splits, *side) for side in sides)
        gain = results.gain(*(sample(results.scores, *side) for side in sides))
        assert gain == sound.gain(first, second)
        assert gain.value == pytest.approx(first.mean() - second.mean())
        assert protocol.corrected_tests or gain.p == pytest.approx(stats.ttest_ind(first, second).pvalue)
    lasso, ols = (sample(comparable(results.scores), GENOTYPES, [model]) for model in ("lasso", "ols"))
    assert results.gain(lasso, ols).value == pytest.approx(lasso.mean() - ols.drop(0).mean())


@pytest.mark.parametrize(
    ("model", "widths", "sentence"),
    [
        ("lasso", range(99), "No model could be fitted to the genotypes: Lasso failed because"),
        ("lasso", [11], "No model could be fitted to the control data set: Lasso failed because"),
        ("ols", [9], "Least squares failed in the ladder’s step “Covariates” because"),
    ],
)
def test_a_ladder_that_lacks_a_step_is_not_estimable(spoil, model, widths, sentence):
    spoil(model, lambda problem, _: problem.x.shape[1] in widths)
    with pytest.raises(NotEstimable) as raised:
        compared(COHORT, models=("lasso",), splits=1)
    assert str(raised.value) == f"{sentence} {STOPPED}."


def test_the_score_passes_over_a_failed_model_and_says_so(spoil):
    spoil("lasso")
    score = GeneticScore.from_bytes(fit_score(["ols", "lasso"], 0, COHORT).to_bytes())
    assert (score.model, score.failures) == ("ols", {"lasso": STOPPED})
    with pytest.raises(NotEstimable, match=f"Lasso failed because {STOPPED}"):
        fit_score(["lasso"], 0, COHORT)


def test_a_failed_refit_gives_no_importance(spoil):
    task = (0, tuned(["lasso"])[0])
    expected = split_importance(COHORT, 0, True, task)
    ranks = stats.rankdata(COHORT.inputs[SPLIT.train, 0])
    spoil("lasso", lambda problem, _: (stats.rankdata(problem.x[:, 0]) != ranks).any())
    expected.loc[expected["feature"] == "Age", "retrain"] = np.nan
    pd.testing.assert_frame_equal(split_importance(COHORT, 0, True, task), expected)
    spoil("lasso")
    for fit in (task[1], tuned(["lasso"])[0]):
        assert split_importance(COHORT, 0, True, (0, fit))[["retrain", "quick"]].isna().all(axis=None)


def test_a_failed_booster_gives_no_shap_values(spoil, monkeypatch):
    monkeypatch.setattr(shap_values, "boosted_trees", raises)
    with pytest.raises(NotEstimable, match=f"no SHAP values: XGBoost failed because {STOPPED}"):
        shap_values.explain_fold(COHORT, 0, SPLIT.test)
    spoil("xgboost")
    with pytest.raises(NotEstimable, match=f"genotypes: XGBoost failed because {STOPPED}"):
        shap_values.explain_fold(COHORT, 0, SPLIT.test)
