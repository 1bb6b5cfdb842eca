"""The mixed model with relatives and with a slope for each cohort."""

import numpy as np
import pytest
from dementia_cohorts import ask_r
from numpy.testing import assert_allclose
from related_cohorts import relatives, trajectory, visits_of

from prsight.errors import NotEstimable
from prsight.study.codec import decode, encode

# The sandwich is built from each person's dense covariance, with lme4's variances.
CODE = """
    suppressMessages(library(lme4))
    people <- d[d$years == 0, ]; twice <- people$person %in% d$person[d$years > 0]
    d$first <- d$age - d$years - mean(people$age)
    control <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-9), calc.derivs = FALSE)
    models <- list(
        True = value ~ male + (first + cohort + score) * years + (years | person),
        False = value ~ male + first + (cohort + score) * years + (1 | person)
    )
    for (name in names(models)) {
        fit <- lmer(models[[name]], d, REML = FALSE, control = control)
        x <- getME(fit, "X"); left <- d$value - x %*% fixef(fit); random <- VarCorr(fit)$person
        parts <- t(sapply(split(seq_len(nrow(d)), d$person), function(rows) {
            z <- cbind(1, d$years[rows])[, seq_len(nrow(random)), drop = FALSE]
            v <- z %*% random %*% t(z) + sigma(fit)^2 * diag(length(rows))
            crossprod(x[rows, , drop = FALSE], solve(v, left[rows]))
        }))
        bread <- as.matrix(vcov(fit))
        robust <- bread %*% crossprod(rowsum(parts, people$family)) %*% bread
        own <- c("score", "score:years"); beta <- fixef(fit)[own]
        at <- setNames(numeric(ncol(x)), colnames(x))
        at[c("(Intercept)", "male", "cohort", "score")] <- c(1, mean(people$male), mean(people$cohort), 1)
        at[c("years", "cohort:years", "score:years")] <- 3 * c(1, mean(people$cohort[twice]), 1)
        say(paste0("model", name), c(beta, sqrt(diag(bread)[own]), at %*% fixef(fit)))
        say(paste0("robust", name), c(sqrt(diag(robust)[own]), sqrt(at %*% robust %*% at),
                                      beta %*% solve(robust[own, own], beta)))
    }
"""


def pooled(seed, effect=0.0):
    """One cohort has higher scores and changes faster."""
    people = relatives(seed, 250, 3, effect)
    cohort = people["family"] % 2
    people = people.assign(
        cohort=cohort, score=people["score"] + cohort, slope=people["slope"] + 0.3 * cohort
    )
    return visits_of(people, 1000 + seed)


def test_equals_lme4_and_a_dense_sandwich(rscript, tmp_path):
    visits = pooled(0, effect=0.1)
    r = ask_r(rscript, tmp_path, visits, CODE)
    for slopes in (True, False):
        plain, robust = (trajectory(visits, families, ["cohort"], slopes) for families in (False, True))
        (mean,), (band,) = robust.mean_course(np.array([3.0]), 1.0)
        ours = [robust.level.estimate, robust.slope.estimate, plain.level.se, plain.slope.se, mean]
        assert_allclose(ours, r[f"model{slopes}"], rtol=1e-4)
        ours = [robust.level.se, robust.slope.se, band, -2 * np.log(robust.likelihood_ratio_p)]
        assert_allclose(ours, r[f"robust{slopes}"], rtol=1e-4)
        assert (plain.joint_test, robust.joint_test) == ("likelihood ratio", "Wald, by family")


def test_a_slope_for_each_cohort_removes_their_confounding():
    samples = [pooled(seed) for seed in range(100)]
    assert np.mean([trajectory(visits).slope.p < 0.05 for visits in samples]) > 0.8
    assert np.mean([trajectory(visits, on_slope=["cohort"]).slope.p < 0.05 for visits in samples]) < 0.11


def test_a_cohort_seen_only_once_needs_no_slope_whichever_is_the_reference():
    visits = pooled(1).assign(cohort=lambda rows: rows["family"] % 3).query("cohort > 0 or years == 0")
    visits = visits.assign(**{name: visits["cohort"] == code for code, name in enumerate("abc")})
    constant, collinear = (trajectory(visits, on_slope=names) for names in (["a", "b"], ["b", "c"]))
    assert (constant.slope.estimate, constant.slope.se) == pytest.approx(
        (collinear.slope.estimate, collinear.slope.se)
    )
    assert_allclose(constant.mean_course(np.arange(4.0), 1.0), collinear.mean_course(np.arange(4.0), 1.0))


def test_a_score_that_is_the_cohort_among_the_followed_has_no_slope():
    visits = pooled(2)
    visits["score"] = visits["score"].where(~visits["person"].duplicated(keep=False), visits["cohort"])
    with pytest.raises(NotEstimable, match="too little"):
        trajectory(visits, on_slope=["cohort"])


@pytest.mark.parametrize("families", [12, 200])
def test_a_fit_by_family_can_be_stored(families):
    fit = trajectory(visits_of(relatives(0, families, 5)))
    stored = decode(encode(fit))
    assert (stored.slope, stored.likelihood_ratio_p) == (fit.slope, fit.likelihood_ratio_p)
    assert_allclose(stored.mean_course(np.arange(3.0), 1.0), fit.mean_course(np.arange(3.0), 1.0))
