"""Each model against GridSearchCV on scikit-learn's own estimator."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ml_cohorts import make_cohort
from sklearn.ensemble import AdaBoostRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from benchmarks.ml_reference import grid_search, predictions, stacking
from prsight.errors import InputError
from prsight.ml.catalogue import CLASSIFIERS, REGRESSORS, choose_models
from prsight.ml.datasets import GENOTYPES, GENOTYPES_INTERACTIONS
from prsight.ml.learners.neighbours import at_most
from prsight.ml.learners.problem import standardised
from prsight.ml.learners.registry import learn, predict_grid
from prsight.ml.learners.trees import bin_columns, descend, grow
from prsight.ml.plan import without_stack
from prsight.ml.search import problem_for, stack, tune
from prsight.ml.splits import make_split

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

DETERMINED = [(False, model) for model in ("ols", "lasso", "elastic_net", "pls", "xgboost")]
DETERMINED += [(True, model) for model in without_stack(CLASSIFIERS) if model != "random_forest"]


@pytest.mark.parametrize(("binary", "model"), DETERMINED)
def test_search_equals_grid_search_cv(binary, model):
    cohort = make_cohort(300, binary=binary, additive=0.2, variants=4)
    split = make_split(cohort, 0, 0)
    test = cohort.inputs[split.test]
    fit = tune(cohort, GENOTYPES_INTERACTIONS, [model], split, test)[0]
    search = grid_search(cohort, GENOTYPES_INTERACTIONS, model, split)

    assert {
        name.split("__")[-1]: value for name, value in search.best_params_.items()
    }.items() <= fit.setting.items()
    assert fit.inner == pytest.approx(search.best_score_, abs=2e-3 if model == "mlp" else 2e-4)
    expected = predictions(search, test, binary)
    if model == "svm":  # Platt's scaling is linear in the log odds
        assert np.corrcoef(np.log(fit.predicted / (1 - fit.predicted)), expected)[0, 1] > 0.9999
    else:
        np.testing.assert_allclose(fit.predicted, expected, atol=0.005 * cohort.outcome.std())


@pytest.mark.parametrize(
    ("binary", "models"),
    [(False, ["ols", "lasso", "pls", "xgboost"]), (True, ["logistic", "lda", "knn", "qda", "naive_bayes"])],
)
def test_stack_equals_scikit_learns(binary, models):
    cohort = make_cohort(300, binary=binary, additive=0.2, variants=4)
    split = make_split(cohort, 0, 1)
    test = cohort.inputs[split.test]
    ours = stack(cohort, split, tune(cohort, GENOTYPES, models, split, test))
    theirs = stacking(
        cohort, {model: grid_search(cohort, GENOTYPES, model, split) for model in models}, split
    )
    assert ours.setting["members"].split(", ") == list(theirs.named_estimators_)
    np.testing.assert_allclose(
        ours.predicted, predictions(theirs, test, binary), atol=0.02 * cohort.outcome.std()
    )


@given(st.integers(0, 10_000), st.integers(1, 4), st.integers(3, 12))
def test_tree_equals_scikit_learns_where_bins_lose_nothing(seed, depth, leaf):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, [3, 3, 10, 40], (200, 4)).astype(float)
    y, weights = x[:, 0] * x[:, 1] + rng.normal(size=200), rng.integers(0, 3, 200).astype(float)
    binned = bin_columns(x)
    tree = grow(binned.x, binned.bins, y, weights, 4, leaf, 4, rng.random(4))
    plain = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=leaf).fit(x, y, weights)
    used = weights > 0
    np.testing.assert_allclose(descend(binned.x, *tree, 4)[depth, used], plain.predict(x[used]))


@pytest.mark.parametrize(
    ("model", "plain", "setting"),
    [
        ("random_forest", RandomForestRegressor, REGRESSORS["random_forest"].settings[-1]),
        ("adaboost", AdaBoostRegressor, {"learning_rate": 0.3, "n_estimators": 50}),
    ],
)
def test_ensembles_differ_from_scikit_learns_as_two_seeds_do(model, plain, setting):
    cohort = make_cohort(700, interaction=0.5)
    split = make_split(cohort, 0, 0)
    problem, new = problem_for(cohort, GENOTYPES, split.train, cohort.inputs[split.test], seed=0)
    first, second = (
        plain(**setting, random_state=seed).fit(problem.x, problem.y).predict(problem.scaling.apply(new))
        for seed in (0, 1)
    )
    ours = learn(model, problem, [setting]).predict(new)[0]
    assert np.abs(ours - first).mean() < 1.6 * np.abs(second - first).mean()


@pytest.mark.parametrize("model", ["random_forest", "adaboost"])
def test_one_ensemble_gives_each_grid_point_its_own_fit(model):
    cohort = make_cohort(300)
    problem, new = problem_for(cohort, GENOTYPES, np.arange(240), cohort.inputs[240:], seed=0)
    settings = REGRESSORS[model].settings
    for together, setting in zip(predict_grid(model, problem, settings, new)[0], settings, strict=True):
        np.testing.assert_allclose(together, learn(model, problem, [setting]).predict(new)[0])


@pytest.mark.parametrize("binary", [False, True])
def test_no_model_sees_a_test_persons_outcome_or_inputs(binary):
    cohort = make_cohort(150, binary=binary, variants=3)
    split = make_split(cohort, 0, 0)
    outcome, inputs = cohort.outcome.copy(), cohort.inputs.copy()
    outcome[split.test] = 1 - outcome[split.test]
    inputs[split.test[1:]] *= 3
    models = without_stack(choose_models(None, binary))
    before, after = (
        tune(one, GENOTYPES_INTERACTIONS, models, split, one.inputs[split.test])
        for one in (cohort, replace(cohort, outcome=outcome, inputs=inputs))
    )
    for first, second in zip(before, after, strict=True):
        assert (first.inner, first.setting) == (second.inner, second.setting)
        assert first.predicted[0] == pytest.approx(second.predicted[0], rel=1e-9)


def test_no_regressor_minds_the_outcomes_unit():
    cohort = make_cohort(200, variants=3)
    split, models = make_split(cohort, 0, 0), without_stack(REGRESSORS)
    usual, tiny = (
        tune(replace(cohort, outcome=cohort.outcome * unit), GENOTYPES, models, split, cohort.inputs[:1])
        for unit in (1, 2.0**-30)
    )
    assert [fit.inner for fit in tiny] == pytest.approx([fit.inner for fit in usual], abs=1e-6)


def test_a_capped_sample_keeps_the_share_of_cases():
    y = (np.arange(10_000) % 10 == 0).astype(float)
    sample = at_most(standardised(y[:, None], y, True, 0), 500)
    assert (len(sample.y), sample.y.sum()) == (500, 50)
    np.testing.assert_array_equal(sample.x[:, 0] > 0, sample.y)


def test_the_catalogue_is_the_papers_and_every_tunable_model_has_a_grid():
    assert (len(REGRESSORS), len(CLASSIFIERS)) == (8, 12)
    untuned = {
        name for models in (REGRESSORS, CLASSIFIERS) for name in models if len(models[name].settings) < 3
    }
    assert untuned == {"ols", "stack"}


def test_models_are_chosen_as_people_type_them():
    assert choose_models(" XGBoost, ols,random-forest,", False) == ("ols", "random_forest", "xgboost")
    assert choose_models("ols,xgboost", True) == ("logistic", "xgboost")
    for asked, message in (("olz", "no model 'olz'"), ("svm", "continuous"), ("ols,stack", "two more")):
        with pytest.raises(InputError, match=message):
            choose_models(asked, False)
