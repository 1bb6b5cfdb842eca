import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prsight.endophenotype.lasso import Lasso, cross_validate, fit_lasso, penalty_path
from prsight.endophenotype.resampling import bootstrap_counts, folds_among_drawn

# glmnet rescales its penalty factors to sum to the number of columns, so its λ is ours times this share.
GLMNET = """
suppressMessages(library(glmnet))
glmnet.control(fdev = 0, devmax = 1)
d <- as.matrix(read.table("data.txt")); y <- d[, 1]; counts <- d[, 2]; folds <- d[, 3] + 1; x <- d[, -(1:3)]
penalised <- rep(0:1, c(3, ncol(x) - 3)); share <- mean(penalised)
lambda <- scan("path.txt", quiet = TRUE) * share
"""


def problem(seed, people, snps):
    rng = np.random.default_rng(seed)
    calls = rng.binomial(2, rng.uniform(0.1, 0.5, (snps, 1)), (snps, people)).astype(float)
    covariates = np.column_stack(
        [rng.normal(72, 7, people), rng.integers(0, 2, people), rng.normal(size=people)]
    )
    outcome = 0.4 * calls[:5].sum(axis=0) + 0.03 * covariates[:, 0] + rng.normal(size=people)
    outcome = (outcome - outcome.mean()) / outcome.std()
    lasso = Lasso.of((calls - calls.mean(axis=1, keepdims=True)).astype(np.float32), covariates, outcome)
    return lasso, calls, covariates, outcome


def in_r(rscript, folder, code, columns, path):
    np.savetxt(folder / "data.txt", np.column_stack(columns))
    np.savetxt(folder / "path.txt", path)
    return np.array(rscript("-e", GLMNET + code, cwd=folder).split(), dtype=float)


@pytest.mark.parametrize(
    ("people", "snps", "steps"),
    [(200, 40, 30), (120, 600, 100), (1600, 80, 40)],
    ids=["few SNPs", "nearly saturated", "many people"],
)
def test_a_bootstrap_equals_glmnet_on_the_repeated_rows(rscript, tmp_path, people, snps, steps):
    lasso, calls, covariates, outcome = problem(0, people, snps)
    counts = bootstrap_counts(people, 1, 0, "selection")
    path = penalty_path(lasso, np.ones(people))[:steps]
    code = """rows <- rep(seq_along(y), counts)
    fit <- glmnet(x[rows, ], y[rows], penalty.factor = penalised, lambda = lambda,
                  thresh = 1e-18, maxit = 1e8)
    cat(format(fit$beta[-(1:3), length(lambda)], digits = 12))"""
    expected = in_r(rscript, tmp_path, code, [outcome, counts[0], counts[0], covariates, calls.T], path)
    found = fit_lasso(lasso, counts, path[-1:])[0]
    assert np.count_nonzero(expected) > 10
    np.testing.assert_allclose(found, expected, atol=1e-5)
    np.testing.assert_array_equal(found != 0, expected != 0)


@pytest.mark.parametrize("snps", [30, 300])
def test_the_path_and_cross_validation_equal_glmnets(rscript, tmp_path, snps):
    lasso, calls, covariates, outcome = problem(1, 200, snps)
    once = np.ones(200, dtype=np.int64)
    folds, path = folds_among_drawn(np.arange(len(once)), once, 10, 0), penalty_path(lasso, once)
    code = """own <- glmnet(x, y, penalty.factor = penalised, thresh = 1e-12)$lambda / share
    tuned <- cv.glmnet(x, y, penalty.factor = penalised, lambda = lambda, foldid = folds, thresh = 1e-11)
    cat(format(c(own, tuned$cvm), digits = 12))"""
    own, errors = in_r(rscript, tmp_path, code, [outcome, once, folds, covariates, calls.T], path).reshape(
        2, -1
    )
    found = cross_validate(lasso, once, folds, path)
    np.testing.assert_allclose(path, own, rtol=1e-4)
    np.testing.assert_allclose(found[:60], errors[:60], rtol=2e-3)
    assert found.argmin() == errors.argmin()


@given(st.integers(0, 10_000), st.sampled_from([6, 40, 400]), st.sampled_from([0, 40, 99]))
def test_every_fit_is_optimal_despite_copied_and_constant_snps(seed, snps, step):
    _, calls, covariates, outcome = problem(seed, 50, snps)
    calls[1], calls[2], calls[3], calls[4] = calls[0], 2 - calls[0], np.arange(50) == 0, covariates[:, 1]
    covariates[:, 2] = np.arange(50) == 1  # like ε2, absent from some bootstraps
    lasso = Lasso.of((calls - calls.mean(axis=1, keepdims=True)).astype(np.float32), covariates, outcome)
    penalty = penalty_path(lasso, np.ones(50))[step]
    bootstraps = bootstrap_counts(50, 4, seed, "selection")
    for counts, coefficients in zip(
        bootstraps, fit_lasso(lasso, bootstraps, np.full(4, penalty)), strict=True
    ):
        rows = np.repeat(np.arange(50), counts)
        free, left = np.column_stack([np.ones(50), covariates])[rows], (outcome - coefficients @ calls)[rows]
        pulls = calls[:, rows] @ (left - free @ np.linalg.lstsq(free, left)[0]) / 50
        limits, selected = penalty * calls[:, rows].std(axis=1), coefficients != 0
        assert np.all(np.abs(pulls) <= limits + 1e-5)
        np.testing.assert_allclose(pulls[selected], (np.sign(coefficients) * limits)[selected], atol=1e-5)


def test_copies_of_a_person_never_judge_each_other():
    """With copies in different folds, pure noise would seem predictable."""
    _, calls, covariates, _ = problem(2, 150, 500)
    centred = (calls - calls.mean(axis=1, keepdims=True)).astype(np.float32)
    lasso = Lasso.of(centred, covariates, np.random.default_rng(0).normal(size=150))
    counts = bootstrap_counts(150, 1, 0, "selection")[0]
    errors = cross_validate(
        lasso, counts, folds_among_drawn(np.arange(len(counts)), counts, 10, 0), penalty_path(lasso, counts)
    )
    assert errors[-1] > 0.9 * errors[0]
