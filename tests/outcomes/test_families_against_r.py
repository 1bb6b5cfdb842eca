"""Errors by family, weighted curves and the stratified log-rank test beside R's survival and sandwich."""

import numpy as np
import pytest
from dementia_cohorts import ask_r
from numpy.testing import assert_allclose
from related_cohorts import TERMS, followed, relatives
from scipy.special import chdtrc, stdtrit

from prsight.clustering import effective_size
from prsight.genetics.association import partial_correlation
from prsight.outcomes.cox import fit_cox
from prsight.outcomes.incidence import Incidence
from prsight.outcomes.kaplan_meier import kaplan_meier, log_rank_p
from prsight.outcomes.linear import fit_linear
from prsight.outcomes.logistic import fit_logistic
from prsight.outcomes.proportional_hazards import check_drift

CODE = """
    library(sandwich)
    errors <- function(fit, ...) sqrt(diag(vcovCL(fit, cluster = d$family, ...)))[-1]
    odds <- glm(event ~ male + score, binomial, d, control = list(epsilon = 1e-13))
    say("odds", errors(odds, cadjust = FALSE)); say("odds_default", errors(odds))
    line <- lm(level ~ male + score, d)
    say("line", c(coef(line)[3], confint(line)[3, ], coef(summary(line))[3, 4]))
    say("line_se", errors(line, cadjust = FALSE)); say("line_default", errors(line))
    mean <- lm(level ~ 1, d)
    say("design_effect", vcovCL(mean, cluster = d$family, cadjust = FALSE) / vcovHC(mean, "HC0"))

    d$y <- Surv(d$entry, d$exit, d$event); d$id <- seq_len(nrow(d)); d$one <- 1
    say("cox", sqrt(diag(vcov(coxph(y ~ male + score, d, cluster = family)))))

    d$state <- factor(d$event + 2 * d$died, 0:2)
    for (by in c("id", "family")) for (weighted in c("one", "weight")) {
        d$by <- d[[by]]; d$w <- d[[weighted]]
        km <- summary(survfit(y ~ 1, d, weights = w, cluster = by, robust = TRUE, conf.type = "log-log"))
        say(paste0("km_", by, weighted), c(km$surv, km$lower, km$upper))
        # With several states survfit's own error ignores `cluster`, so its influences are summed here.
        risk <- survfit(Surv(entry, exit, state) ~ 1, d, weights = w, id = id, influence = TRUE)
        last <- findInterval(8, risk$time)
        moves <- risk$influence.pstate[, last + 1, 2] * d$w
        say(paste0("risk_", by, weighted), c(risk$pstate[last, 2], sqrt(sum(rowsum(moves, d$by)^2))))
    }

    say("stratified", survdiff(Surv(exit, event) ~ group + strata(male), d)$pvalue)
    null <- coxph(y ~ factor(group) + strata(male), d, ties = "breslow", iter.max = 0)
    parts <- residuals(null, "score")
    statistic <- function(parts) colSums(parts) %*% solve(crossprod(parts), colSums(parts))
    say("robust_score", statistic(rowsum(parts, d$family)))

    cox <- coxph(y ~ male + score, d)
    km <- survfit(y ~ 1, d); clock <- stepfun(km$time, 1 - c(1, km$surv), right = TRUE)
    long <- survSplit(Surv(entry, exit, event) ~ male + score + id, d, cut = unique(d$exit[d$event == 1]))
    wider <- coxph(Surv(entry, exit, event) ~ male + score + I(score * clock(exit)), long,
                   init = c(coef(cox), 0), iter.max = 0)
    moves <- residuals(wider, "dfbeta")[, 3]
    squares <- function(by) sum(rowsum(rowsum(moves, long$id) - sum(moves) / nrow(d), by)^2)
    say("drift", cox.zph(cox)$table["score", "chisq"] / max(1, squares(d$family) / squares(d$id)))
"""


@pytest.fixture(scope="module", params=[0, 1], ids=["whole years", "fewer ties"])
def case(request, rscript, tmp_path_factory):
    people = relatives(request.param, families=250, size=3, effect=0.2, decimals=request.param)
    return people, ask_r(rscript, tmp_path_factory.mktemp("r"), people, CODE)


def arrays(people, outcome):
    return people[TERMS].to_numpy(), people[outcome].to_numpy(), people["family"].to_numpy()


def test_logistic(case):
    people, r = case
    fit = fit_logistic(*arrays(people, "event"))
    errors = [fit.effect(term).se for term in range(2)]
    assert_allclose(errors, r["odds"], rtol=1e-6)
    assert_allclose(errors, r["odds_default"], rtol=0.0025)


def test_linear(case):
    people, r = case
    columns, outcome, families = arrays(people, "level")
    plain = fit_linear(columns, outcome).effect(1)
    assert_allclose([*plain.with_interval, plain.p], r["line"], rtol=1e-9)
    effects = [fit_linear(columns, outcome, families).effect(term) for term in range(2)]
    errors = [(effect.high - effect.value) / stdtrit(len(people) - 3, 0.975) for effect in effects]
    assert_allclose(errors, r["line_se"], rtol=1e-9)
    assert_allclose(errors, r["line_default"], rtol=0.0025)


def test_effective_size(case):
    people, r = case
    assert_allclose(len(people) / effective_size(*arrays(people, "level")[1:]), r["design_effect"])


def test_partial_correlation_is_near_the_sandwich_test_of_the_slope(case):
    people, r = case
    columns, outcome, families = arrays(people, "level")
    found = partial_correlation(outcome, columns[:, 1], columns[:, :1], families)
    assert_allclose(-stdtrit(len(people) - 3, found.p), r["line"][0] / r["line_se"][1], rtol=0.06)


def test_cox_ignores_weights(case):
    people, r = case
    fit = fit_cox(people[TERMS].to_numpy(), followed(people, weights=True))
    assert_allclose([fit.effect(term).se for term in range(2)], r["cox"], rtol=1e-4)


def test_drift(case):
    people, r = case
    drift = check_drift(fit_cox(people[TERMS].to_numpy(), followed(people)), 1)
    assert_allclose(drift.p, chdtrc(1, r["drift"]), rtol=1e-3)


@pytest.mark.parametrize(("families", "weights"), [(True, False), (False, True), (True, True)])
def test_curve_and_risk(case, families, weights):
    people, r = case
    name = ("family" if families else "id") + ("weight" if weights else "one")
    follow_up = followed(people, families, weights)
    at = kaplan_meier(follow_up).on(np.unique(people["exit"][people["event"]]))
    assert_allclose(np.concatenate([at.survival, at.low, at.high]), r[f"km_{name}"], atol=1e-8)
    assert_allclose(Incidence(follow_up, 8).risk_and_error(), r[f"risk_{name}"], rtol=1e-8)


def test_log_rank(case):
    people, r = case
    groups, strata = people["group"].to_numpy(), people["male"].to_numpy(int)
    from_zero = followed(people.assign(entry=0.0), families=False, weights=True)
    assert_allclose(log_rank_p(from_zero, groups, strata), r["stratified"], rtol=1e-8)
    statistic = -2 * np.log(log_rank_p(followed(people), groups, strata))
    assert_allclose(statistic, r["robust_score"], rtol=0.1)
