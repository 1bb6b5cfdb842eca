"""A real cohort, from its files to the numbers on the pages."""

import numpy as np
import pandas as pd
import pytest
from dementia_cohorts import ask_r, by_years, simulate
from numpy.testing import assert_allclose

from prsight.analyses.dementia.clinic import Patients
from prsight.analyses.dementia.odds import odds_table, quantile_odds
from prsight.analyses.dementia.onset import onset_prediction
from prsight.analyses.dementia.risk import added_value, risk_groups
from prsight.analyses.dementia.survival import hazard_check, hazard_table
from prsight.analyses.dementia.survival_curves import survival_curves
from prsight.analyses.selection import Selection
from prsight.folds import Folds
from prsight.outcomes.cox import fit_cox
from prsight.outcomes.risk_models import absolute_risk, step_hazards

CODE = """
    d$z <- as.vector(scale(d$score)); d$tenth <- 10 * (d$score - min(d$score)) / diff(range(d$score))
    d$share <- (rank(d$score) - 0.5) / nrow(d); d$years <- round(d$exit - d$age, 6)
    row <- function(fit, term) c(exp(coef(fit)[[term]]), sqrt(vcov(fit)[term, term]))

    d$fifth <- relevel(factor(floor(5 * d$share)), "2")
    say("fifths", exp(coef(glm(event ~ fifth + age + sex + education, binomial, d))[2:5]))
    say("published_odds", row(glm(event ~ tenth + exit + sex + education, binomial, d), "tenth"))
    published <- coxph(Surv(exit, event) ~ tenth + sex + education, d)
    say("published_hazard", row(published, "tenth"))
    cases <- d[d$event == 1, ]
    cases$predicted <- summary(survfit(published, newdata = cases))$table[, "median"]
    say("published_onset", c(cor(cases$predicted, cases$exit), mean(abs(cases$predicted - cases$exit))))

    d <- d[d$years > 0, ]; d$third <- floor(3 * d$share)
    say("years_hazard", row(coxph(Surv(years, event) ~ z + age + sex + education, d), "z"))
    say("years_log_rank", survdiff(Surv(years, event) ~ third, d)$pvalue)
    at <- summary(survfit(Surv(years, event) ~ third, d, conf.type = "logit"), times = 10)
    say("risks", 1 - c(at$surv, at$upper, at$lower))

    d$seen <- d$event == 1 & d$years <= 10; d$time <- pmin(d$years, 10)
    for (k in 0:4) for (model in c("without", "with")) {
      terms <- c("age", "sex", if (model == "with") "z")
      fit <- coxph(reformulate(terms, "Surv(time, seen)"), d[d$fold != k, ])
      curves <- survfit(fit, newdata = d[d$fold == k, ])
      d[d$fold == k, model] <- 1 - as.vector(summary(curves, times = 10)$surv)
    }
    c_of <- function(risk) concordance(Surv(time, seen) ~ risk + strata(fold), cbind(d, risk), reverse = TRUE)
    say("c", c(c_of(d$without)$concordance, c_of(d$with)$concordance))
    benefit <- function(threshold) {
      flagged <- d[d$with >= threshold, ]
      risk <- 1 - summary(survfit(Surv(time, seen) ~ 1, flagged), times = 10, extend = TRUE)$surv
      nrow(flagged) / nrow(d) * (risk - (1 - risk) * threshold / (1 - threshold))
    }
    say("benefit", sapply(c(0.1, 0.2, 0.3), benefit)); say("mean_risk", mean(d$with))
"""


@pytest.fixture(scope="module")
def r(shared, rscript, tmp_path_factory):
    folder = shared / "data" / "paquid"
    visits = pd.read_csv(folder / "visits.csv", dtype={"participant_id": str}).sort_values("age")
    scores = pd.read_csv(folder / "scores.csv", dtype={"participant_id": str}, index_col=0)["low_fluency"]
    people = visits.groupby("participant_id").first().assign(score=scores).dropna(subset="score")
    last = visits.groupby("participant_id")[["age", "last_contact_age"]].max().max(axis=1)
    people["event"] = people["dementia_age"].notna()
    people["exit"] = people["dementia_age"].fillna(last)
    followed = people.index[people["exit"] > people["age"]]
    people["fold"] = pd.Series(Folds.of(np.arange(len(followed))).fold, followed)
    return ask_r(rscript, tmp_path_factory.mktemp("r"), people, CODE)


def test_the_published_reference_values(paquid_study, shared):
    expected = pd.read_csv(shared / "data" / "paquid" / "expected-mmse.csv", index_col=0)["value"]
    odds, hazard = (table(paquid_study, Selection()).iloc[0] for table in (odds_table, hazard_table))
    found = {
        "odds_n": odds["n"],
        "odds_ratio": odds["estimate"],
        "odds_se": odds["se"],
        "hazard_n": hazard["n"],
        "hazard_events": hazard["events"],
        "hazard_ratio": hazard["estimate"],
        "hazard_se": hazard["se"],
        "ph_test_p": hazard_check(paquid_study, Selection()).p,
        "c_index": hazard["c_index"],
        "km_median_age": survival_curves(paquid_study, Selection()).everyone.value,
    }
    assert found == pytest.approx(expected[list(found)].to_dict(), rel=1e-4)


def test_odds_by_fifth(paquid_study, r):
    table = quantile_odds(paquid_study, Selection(), 5).table
    assert_allclose(table.loc[~table["reference"], "estimate"], r["fifths"], rtol=1e-5)


def test_years_since_baseline(paquid_study, r):
    assert_allclose(
        hazard_table(paquid_study, Selection(), "years").loc[0, ["estimate", "se"]].tolist(),
        r["years_hazard"],
        1e-4,
    )
    assert_allclose(survival_curves(paquid_study, Selection(), "years").log_rank_p, r["years_log_rank"], 1e-4)


def test_as_published(paquid_study, r):
    selection = Selection(protocol="as-published")
    for table, name in ((odds_table, "published_odds"), (hazard_table, "published_hazard")):
        assert_allclose(table(paquid_study, selection).loc[0, ["estimate", "se"]].tolist(), r[name], 1e-4)
    model = onset_prediction(paquid_study, selection).models[0]
    assert_allclose([model.r_people, model.error_years], r["published_onset"], 1e-4)


def test_risks_by_third(paquid_study, r):
    risks = [third.dementia for third in risk_groups(paquid_study, Selection(), Patients(), 10).thirds]
    found = [getattr(risk, end) for end in ("value", "low", "high") for risk in risks]
    assert_allclose(found, r["risks"], rtol=1e-6)


def test_out_of_fold_c_index_calibration_and_net_benefit(paquid_study, r):
    result = added_value(paquid_study, Selection(), Patients(), 10)
    assert_allclose([result.without.value, result.with_score.value], r["c"], rtol=1e-4)
    benefits = result.decisions.set_index("threshold")["with_score"]
    assert_allclose(benefits[[0.1, 0.2, 0.3]], r["benefit"], rtol=1e-6)
    groups = result.calibration[result.calibration["with_score"]]
    assert_allclose(np.average(groups["predicted"], weights=groups["n"]), r["mean_risk"], rtol=1e-4)


def test_predicted_risk_with_deaths_equals_a_multi_state_model(rscript, tmp_path):
    """Paquid records no deaths, so these people are simulated."""
    people = simulate(1000, 0, decimals=5)
    code = """
        d$state <- factor(d$event + 2 * d$died, 0:2)
        fit <- coxph(Surv(years, state) ~ entry + score, d, id = seq_len(nrow(d)))
        curves <- survfit(fit, newdata = d[1:10, ])
        say("risk", curves$pstate[max(which(curves$time <= 5)), , 2])
    """
    columns, follow_up = people[["entry", "score"]].to_numpy(), by_years(people)
    hazards = [
        step_hazards(fit_cox(columns, cause), columns[:10], np.linspace(0, 5, 21))
        for cause in (follow_up, follow_up.of_death())
    ]
    assert_allclose(absolute_risk(*hazards), ask_r(rscript, tmp_path, people, code)["risk"], rtol=2e-3)
