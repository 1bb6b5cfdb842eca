"""Each method beside R's survival and glm, with delayed entry and with ties."""

import numpy as np
import pytest
from dementia_cohorts import ask_r, by_age, simulate
from numpy.testing import assert_allclose

from prsight.outcomes.concordance import Ranking
from prsight.outcomes.cox import fit_cox
from prsight.outcomes.follow_up import merge_near_ties
from prsight.outcomes.incidence import Incidence
from prsight.outcomes.kaplan_meier import kaplan_meier, log_rank_p
from prsight.outcomes.logistic import fit_logistic
from prsight.outcomes.onset import predict_onset
from prsight.outcomes.proportional_hazards import check_drift

TERMS = ["male", "e4", "score"]
CODE = """
    y <- Surv(d$entry, d$exit, d$event)
    cox <- coxph(y ~ male + e4 + score, d)
    say("beta", coef(cox)); say("se", sqrt(diag(vcov(cox))))
    zph <- cox.zph(cox)
    say("zph", zph$table[, "p"]); say("residuals", sort(zph$y[, "score"]))
    curves <- survfit(cox, newdata = d[1:25, ])
    say("cumhaz", curves$cumhaz[curves$n.event > 0, 1]); say("onset", summary(curves)$table[, "median"])

    d$rough <- round(d$score)
    one <- concordance(y ~ rough, d, reverse = TRUE, influence = 1)
    two <- concordance(y ~ e4, d, reverse = TRUE, influence = 1)
    say("c", c(one$concordance, sqrt(one$var), sqrt(sum(rowsum(one$dfbeta - two$dfbeta, d$family)^2))))
    say("c_folds", concordance(y ~ score + strata(family %% 3), d, reverse = TRUE)$concordance)

    km <- survfit(y ~ 1, conf.type = "log-log")
    at <- summary(km); say("km", c(at$surv, at$lower, at$upper)); say("at_risk", at$n.risk)
    say("median", at$table[c("median", "0.95LCL", "0.95UCL")])
    say("log_rank", survdiff(Surv(exit, event) ~ group, d)$pvalue)
    exact <- coxph(y ~ factor(group), d, ties = "exact", iter.max = 0)
    say("log_rank_entry", pchisq(exact$score, 2, lower.tail = FALSE))

    d$state <- factor(d$event + 2 * d$died, 0:2)
    states <- summary(survfit(Surv(entry, exit, state) ~ 1, d, id = seq_len(nrow(d))), times = 80)
    say("incidence", c(states$pstate[2:3], states$std.err[2:3]))

    odds <- glm(event ~ male + e4 + score, binomial, d, control = list(epsilon = 1e-13))
    say("odds", coef(summary(odds))["score", c(1, 2, 4)])
"""


@pytest.fixture(scope="module", params=[0, 3], ids=["whole years", "few ties"])
def case(request, rscript, tmp_path_factory):
    people = simulate(400, seed=request.param, decimals=request.param)
    people["family"] = np.arange(len(people)) // 2
    people["group"] = np.digitize(people["score"], [-0.4, 0.4])
    # R's exact partial likelihood, the log-rank test with entry, enumerates the subsets of tied events.
    code = CODE if request.param else CODE.replace('ties = "exact"', 'ties = "efron"')
    return people, ask_r(rscript, tmp_path_factory.mktemp("r"), people, code), request.param


def test_cox_and_its_baseline_hazard(case):
    people, r, _ = case
    columns = people[TERMS].to_numpy()
    fit = fit_cox(columns, by_age(people))
    assert_allclose([fit.effect(term).beta for term in range(3)], r["beta"], atol=2e-5)
    assert_allclose([fit.effect(term).se for term in range(3)], r["se"], rtol=1e-4)
    assert_allclose(fit.baseline_hazard * np.exp(fit.predict(columns[:1])), r["cumhaz"], rtol=1e-4)
    assert_allclose(predict_onset(fit, columns[:25]).age, r["onset"])


def test_proportional_hazards(case):
    people, r, _ = case
    fit = fit_cox(people[TERMS].to_numpy(), by_age(people))
    drifts = [check_drift(fit, term) for term in range(3)]
    assert_allclose([*(drift.p for drift in drifts), drifts[0].global_p], r["zph"], rtol=2e-4)
    assert_allclose(np.sort(drifts[2].log_ratios), r["residuals"], atol=2e-4)


def test_concordance_and_the_error_of_a_difference(case):
    people, r, _ = case
    ranking, families = Ranking(by_age(people)), people["family"].to_numpy()
    one, two = (
        ranking.concordance(people["score"].round().to_numpy()),
        ranking.concordance(people["e4"].to_numpy()),
    )
    gain = one.minus(two).estimate(families)
    assert_allclose(
        [one.value, np.linalg.norm(one.influence), (gain.high - gain.value) / 1.959964], r["c"], 1e-6
    )
    within = Ranking(by_age(people), families % 3).concordance(people["score"].to_numpy())
    assert_allclose(within.value, r["c_folds"])


def test_kaplan_meier(case):
    people, r, _ = case
    follow_up, times = by_age(people), np.unique(people["exit"][people["event"]])
    curve = kaplan_meier(follow_up)
    at = curve.on(times)
    assert_allclose(np.concatenate([at.survival, at.low, at.high]), r["km"], atol=1e-9)
    assert [follow_up.reaching(time) for time in times] == list(r["at_risk"])
    assert_allclose([curve.median.value, curve.median.low, curve.median.high], r["median"])


def test_log_rank(case):
    people, r, decimals = case
    groups = people["group"].to_numpy()
    assert_allclose(log_rank_p(by_age(people.assign(entry=0.0)), groups), r["log_rank"], rtol=1e-8)
    if decimals:
        assert_allclose(log_rank_p(by_age(people), groups), r["log_rank_entry"], rtol=1e-8)


def test_aalen_johansen(case):
    people, r, _ = case
    causes = (by_age(people), by_age(people).of_death())
    risks, errors = zip(*(Incidence(cause, 80).risk_and_error() for cause in causes), strict=True)
    assert_allclose([*risks, *errors], r["incidence"], rtol=1e-8)


def test_logistic(case):
    people, r, _ = case
    effect = fit_logistic(people[TERMS].to_numpy(), people["event"].to_numpy()).effect(2)
    assert_allclose([effect.beta, effect.se, effect.p], r["odds"], rtol=1e-5)


def test_times_that_differ_by_rounding_error_tie():
    entry, exit = merge_near_ties(np.array([70.0, 85.6167]), np.array([85.61670089, 90.0]))
    assert exit[0] == entry[1] == 85.6167
    assert (entry[0], exit[1]) == (70, 90)
