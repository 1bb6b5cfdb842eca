"""Data sets, splits, metrics, tests and verdicts against independent references."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ml_cohorts import compared, make_cohort
from scipy import stats
from sklearn import metrics as sklearn_metrics

from prsight.estimates import Estimate
from prsight.ml import diagnostics, inference, metrics
from prsight.ml.cohort import E4
from prsight.ml.datasets import CONTROL, DATASETS, GENOTYPES, GENOTYPES_INTERACTIONS, encode, features
from prsight.ml.importance import split_importance
from prsight.ml.interactions import product_tests
from prsight.ml.ladder import KNOTS, natural_spline
from prsight.ml.results import ladder_of
from prsight.ml.search import tune
from prsight.ml.splits import make_split
from prsight.protocols import AS_PUBLISHED, HELD_OUT


def test_the_data_sets_hold_what_the_paper_says():
    cohort = make_cohort(100)
    inputs, training = cohort.inputs, cohort.inputs[:50]
    made = {name: features(cohort.layout, name, inputs, training) for name in (*DATASETS, CONTROL)}
    assert [matrix.shape[1] for matrix in made.values()] == [8, 20, 19, 31, 19, 11]
    np.testing.assert_allclose(made["prs"][:, -1], inputs[:, 7:] @ cohort.layout.weights)
    e4, age = inputs[:, 7], 2 * (inputs[:, 0] - training[:, 0].min()) / np.ptp(training[:, 0])
    np.testing.assert_allclose(made["interactions"][:, -1], e4**2 + e4 * age + age**2)
    assert len({encode(a, b, "quadratic") for a in range(3) for b in range(a + 1)}) == 6
    assert encode(2, 2, "product") == 4


@given(st.integers(0, 1000), st.integers(0, 99), st.booleans())
def test_splits_keep_families_together_and_a_fifth_for_testing(seed, index, binary):
    cohort = make_cohort(300, binary=binary)
    split = make_split(cohort, seed, index)
    assert sorted([*split.train, *split.test]) == list(range(300))
    assert not set(cohort.families[split.train]) & set(cohort.families[split.test])
    assert pd.Series(split.folds).groupby(cohort.families[split.train]).nunique().max() == 1
    assert abs(len(split.test) - 60) <= 4
    assert not binary or abs(cohort.outcome[split.test].mean() - 0.4) < 0.06
    assert set(split.test) != set(make_split(cohort, seed, index + 1).test)


@given(st.integers(0, 1000))
def test_metrics_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    y = rng.permutation(80) % 2.0
    predicted = np.round(y + rng.normal(size=80))
    assert metrics.auc(y, predicted) == pytest.approx(sklearn_metrics.roc_auc_score(y, predicted))
    assert metrics.explained(y, predicted) == pytest.approx(sklearn_metrics.r2_score(y, predicted))
    assert metrics.squared_correlation(y, predicted) == pytest.approx(stats.pearsonr(y, predicted)[0] ** 2)
    false, true, _ = sklearn_metrics.roc_curve(y, predicted)
    np.testing.assert_allclose(
        metrics.roc_curve(y, predicted), np.interp(metrics.FALSE_POSITIVE_RATES, false, true)
    )


def test_intervals_equal_scipys_and_nadeau_and_bengios():
    first, second = np.random.default_rng(0).normal([[0.02], [0.0]], 0.03, (2, 10))
    theirs, ours = stats.ttest_ind(first, second), inference.independent_difference(first, second)
    assert (ours.low, ours.high, ours.p) == pytest.approx((*theirs.confidence_interval(), theirs.pvalue))
    error = np.sqrt(first.var(ddof=1) * (1 / 10 + 1 / 4))
    corrected = inference.mean_over_splits(first, overlap=1 / 4)
    assert (corrected.low, corrected.high) == pytest.approx(stats.t.interval(0.95, 9, first.mean(), error))
    assert corrected.p == pytest.approx(2 * stats.t.sf(abs(first.mean()) / error, 9))
    assert [inference.stars(p) for p in (0.06, 0.05, 0.01, 0.001, 0.0001)] == ["ns", "*", "**", "***", "****"]


def test_the_verdict_has_three_answers():
    clear, tight, wide = (
        Estimate(0.02, 0.01, 0.03, 0),
        Estimate(0, -0.004, 0.004, 1),
        Estimate(0, -0.03, 0.03, 1),
    )
    assert inference.verdict([clear, clear]) == inference.BETTER
    assert inference.verdict([clear, tight]) == inference.NO_GAIN
    assert inference.verdict([clear, wide]) == inference.TOO_FEW
    assert inference.verdict([inference.mean_over_splits(np.array([0.5]), 0.25)]) == inference.TOO_FEW


def test_the_papers_test_finds_differences_between_equals_and_the_corrected_one_does_not():
    plain = corrected = 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(2, 300))
        y = x.sum(axis=0) + rng.normal(size=300)
        tests = [rng.permutation(300)[:60] for _ in range(100)]
        first, second = (
            np.array([np.corrcoef(y[rows], one[rows])[0, 1] ** 2 for rows in tests]) for one in x
        )
        plain += inference.independent_difference(first, second).p < 0.05
        corrected += inference.mean_over_splits(first - second, 0.25).p < 0.05
    assert plain >= 15
    assert corrected <= 4


def test_the_ladder_credits_each_step_with_its_own_effect():
    additive = ladder_of(compared(make_cohort(3000, additive=0.25)), "all")
    assert [additive.verdicts[step] for step in ("apoe", "prs")] == [inference.BETTER] * 2
    assert [additive.verdicts[step] for step in ("linear", "ml")] == [inference.NO_GAIN] * 2
    assert ladder_of(compared(make_cohort(3000, interaction=1.2)), "all").verdicts["ml"] == inference.BETTER


def test_without_the_age_spline_ml_is_credited_with_what_age_and_apoe_do():
    cohort = make_cohort(4000, variants=3)
    age, e4 = cohort.inputs[:, 0], cohort.layout.column(cohort.inputs, E4)
    cohort = replace(cohort, outcome=cohort.outcome + 3 * e4 * np.maximum(age - 72, 0))
    published, held_out = (
        ladder_of(compared(cohort, rule, ("xgboost",), 2), "all") for rule in (AS_PUBLISHED, HELD_OUT)
    )
    assert published.gains["ml"].value > 0.01
    assert held_out.gains["ml"].value < 0.002


@pytest.mark.parametrize("binary", [False, True])
def test_a_shuffled_outcome_leaves_every_model_at_chance(binary):
    cohort = make_cohort(1000, binary=binary, variants=3)
    cohort = replace(cohort, outcome=np.random.default_rng(0).permutation(cohort.outcome))
    models = (
        ("logistic", "knn", "svm", "random_forest", "stack")
        if binary
        else ("ols", "adaboost", "xgboost", "stack")
    )
    scores = compared(cohort, models=models, splits=2).scores.groupby("model").mean(numeric_only=True)
    assert (abs(scores["auc"] - 0.5) < 0.08).all() if binary else (scores["explained"] < 0.01).all()


def test_copies_of_e4_hide_it_unless_they_are_shuffled_with_it():
    cohort = make_cohort(1500)
    split = make_split(cohort, 0, 0)
    falls = {}
    for dataset, grouped in (
        (GENOTYPES, True),
        (GENOTYPES_INTERACTIONS, True),
        (GENOTYPES_INTERACTIONS, False),
    ):
        fit = tune(cohort, dataset, ["ols"], split, cohort.inputs[split.test])[0]
        falls[dataset, grouped] = split_importance(cohort, 0, grouped, (0, fit)).set_index("feature")
    alone = falls[GENOTYPES, True]
    assert falls[GENOTYPES_INTERACTIONS, True].at[E4, "retrain"] > 0.7 * alone.at[E4, "retrain"] > 0.03
    assert falls[GENOTYPES_INTERACTIONS, False].at[E4, "retrain"] < 0.02
    assert alone.at[E4, "quick"] > alone.at[E4, "retrain"]

    def r2(columns):
        x = np.column_stack([np.ones(1500), columns])
        slopes = np.linalg.lstsq(x[split.train], cohort.outcome[split.train])[0]
        return stats.pearsonr(x[split.test] @ slopes, cohort.outcome[split.test])[0] ** 2

    dropped = r2(cohort.inputs) - r2(np.delete(cohort.inputs, 7, axis=1))
    assert alone.at[E4, "retrain"] == pytest.approx(dropped, abs=0.005)


@pytest.mark.parametrize("binary", [False, True])
def test_product_tests_equal_rs(rscript, tmp_path, binary):
    cohort = make_cohort(800, binary=binary, interaction=0.6, variants=3)
    names = ["age", "sex", "p1", "p2", "p3", "p4", "p5", "e4", "e2", "V0", "V1", "V2"]
    pd.DataFrame(cohort.inputs, columns=names).assign(y=cohort.outcome, f=cohort.families).to_csv(
        tmp_path / "d.csv"
    )
    script = f"""d <- read.csv("d.csv"); k <- quantile(d$age, c{KNOTS})
    s <- splines::ns(d$age, knots = k[2:3], Boundary.knots = k[c(1, 4)])
    for (v in c("V0", "V1", "V2")) {{
      d$product <- d$e4 * d[[v]]
      m <- glm(y ~ product + s * (e4 + e2) + e4:e2 + I(e4 == 2) + sex + p1 + p2 + p3 + p4 + p5 + V0 + V1 + V2,
               {"binomial" if binary else "gaussian"}, d)
      x <- model.matrix(m); u <- rowsum(x * (d$y - fitted(m)), d$f); b <- summary(m)$cov.unscaled
      small <- nrow(u) / (nrow(u) - 1) * (nrow(x) - 1) / (nrow(x) - ncol(x))
      cat(coef(m)[2], 2 * pnorm(-abs(coef(m)[2]) / sqrt(small * (b %*% crossprod(u) %*% b)[2, 2])), "")
    }}"""
    (tmp_path / "tests.R").write_text(script)
    expected = np.array(rscript("tests.R", cwd=tmp_path).split(), float).reshape(3, 2)
    table = product_tests(cohort, flexible=True)
    np.testing.assert_allclose(table.sort_values("variant")[["estimate", "p"]], expected, rtol=2e-3)
    assert table["variant"][0] == "V0"
    np.testing.assert_allclose(table["holm"], np.minimum(np.maximum.accumulate(table["p"] * [3, 2, 1]), 1))


def test_the_spline_is_straight_beyond_its_knots():
    far = natural_spline(np.array([100.0, 110, 120, 10, 20, 30]), np.linspace(55, 90, 200))
    np.testing.assert_allclose(np.diff(far.reshape(2, 3, 3), 2, axis=1), 0, atol=1e-8)


def test_calibration_and_reclassification_equal_plain_counts():
    rng = np.random.default_rng(0)
    before = rng.random(900)
    after = np.clip(before + rng.normal(0, 0.1, 900), 0, 1)
    y = (rng.random(900) < after).astype(float)
    table = diagnostics.calibration_table(y, before, binary=True)
    lowest = y[np.argsort(before)[:90]]
    wilson = stats.binomtest(int(lowest.sum()), 90).proportion_ci(method="wilson")
    assert tuple(table.loc[0, ["n", "observed", "low", "high"]]) == pytest.approx(
        (90, lowest.mean(), *wilson)
    )
    assert diagnostics.calibration_slope(y, before) == pytest.approx(stats.linregress(before, y).slope)
    thirds = [pd.qcut(values, 3, labels=False) for values in (before, after)]
    cells, moves = diagnostics.reclassification_table(y, before, after), np.sign(thirds[1] - thirds[0])
    np.testing.assert_array_equal(cells["n"], pd.crosstab(*thirds).to_numpy().ravel())
    assert diagnostics.net_reclassification(cells) == pytest.approx(
        moves[y == 1].mean() - moves[y == 0].mean()
    )
