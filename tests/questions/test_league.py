import numpy as np
import pandas as pd
import pytest

import prsight
from outcomes.dementia_cohorts import ask_r
from prsight.analyses.league import _sample
from prsight.folds import Folds
from prsight.outcomes.league import on_liability_scale
from questions.clinics import study_from, visits_of

QUESTIONS = {"r2": "ptau", "auc": "mci", "c-index": "mci"}
CODE = """
    terms <- grep("^x", names(d), value = TRUE)
    judged <- function(more) {
        f <- function(y) reformulate(c(terms, more), y)
        for (k in 0:4) {
            rest <- d[d$fold != k, ]
            fit <- switch(metric, r2 = lm(f("value"), rest), auc = glm(f("value"), binomial, rest),
                          coxph(f("Surv(entry, exit, value)"), rest))
            d$risk[d$fold == k] <- predict(fit, d[d$fold == k, ])
        }
        switch(metric, r2 = 1 - sum((d$value - d$risk)^2) / sum((d$value - mean(d$value))^2),
               auc = concordance(value ~ risk + strata(fold), d, keepstrata = FALSE)$concordance,
               concordance(Surv(entry, exit, value) ~ risk + strata(fold), d, reverse = TRUE)$concordance)
    }
    say("gains", sapply(c("prs", "blurred", "noise"), judged) - judged(NULL))
"""


@pytest.fixture(scope="module")
def rivals(tmp_path_factory):
    visits, rng = visits_of(2400, seed=1), np.random.default_rng(101)
    prs = visits.groupby("participant_id")["prs"].first().to_numpy()
    scores = {"blurred": prs + rng.normal(0, 1.5, len(prs)), "noise": rng.normal(size=len(prs))}
    return study_from(tmp_path_factory.mktemp("rivals"), visits, scores)


@pytest.mark.parametrize("metric", QUESTIONS)
def test_gains_are_those_of_r_on_the_same_folds(rivals, rscript, tmp_path, metric):
    names, question = ["prs", "blurred", "noise"], {"outcome": QUESTIONS[metric], "covariates": "site,array"}
    sample = _sample(rivals, prsight.Selection(**question), names, metric)
    rows = pd.DataFrame(sample.columns(), sample.people.index).add_prefix("x")
    rows = rows.join(sample.people.filter(["value", "entry", "exit"]))
    rows = rows.assign(fold=Folds.of(sample.families).fold, **{name: sample.score(name) for name in names})
    theirs = ask_r(rscript, tmp_path, rows, f"metric <- '{metric}'" + CODE)["gains"]
    ours = prsight.table(rivals, "league", metric=metric, **question).set_index("score")
    assert ours.loc[names, "gain"].tolist() == pytest.approx(theirs, abs=2e-5)


@pytest.mark.parametrize("metric", QUESTIONS)
def test_a_better_score_wins(rivals, metric):
    question = {"outcome": QUESTIONS[metric], "metric": metric}
    table = prsight.table(rivals, "league", **question)
    assert table["score"].tolist() == ["prs", "blurred", "noise"] and table["n"].nunique() == 1
    assert (table["gain_ci_low"] > 0).iloc[[0, 2]].tolist() == [True, False]
    assert (table["behind_best_ci_low"] > 0).tolist() == [False, True, True]
    answer = prsight.view(rivals, "league", **question).answer
    assert "prs adds most" in answer and "Every other score is behind it" in answer


def test_twenty_null_scores_seldom_claim_a_gain(tmp_path):
    """Each is correlated with APOE, and so with the outcome, but adds nothing.

    `benchmarks/league_calibration.py` measures the rate.
    """
    visits, rng, leagues = visits_of(600, seed=2), np.random.default_rng(102), 6
    e4 = visits.groupby("participant_id")["apoe"].first().str.count("4").to_numpy()
    scores = {f"s{number}": e4 + rng.normal(size=len(e4)) for number in range(20 * leagues)}
    study = study_from(tmp_path, visits, scores)
    tables = [
        prsight.table(study, "league", score=list(names), outcome=outcome, metric=metric)
        for names in np.reshape(list(scores), (leagues, 20))
        for metric, outcome in QUESTIONS.items()
    ]
    assert sum((table["gain_ci_low"] > 0).any() for table in tables) <= 1


def test_the_liability_scale_recovers_what_was_planted():
    rng = np.random.default_rng(3)
    score = rng.normal(size=2_000_000)
    is_case = 0.1**0.5 * score + 0.9**0.5 * rng.normal(size=len(score)) > 1.6449
    rows = np.concatenate([np.flatnonzero(is_case), np.flatnonzero(~is_case)[: is_case.sum()]])
    observed = np.corrcoef(score[rows], is_case[rows])[0, 1] ** 2
    assert on_liability_scale(observed, 0.05, 0.5) == pytest.approx(0.1, abs=0.003)


def test_every_kind_of_score_stands_in_it_and_none_is_judged_by_its_builders(compared_study):
    table = prsight.table(compared_study, "league", prevalence=0.1)
    assert {"alzheimer", "PRS_A", "ML-PRS"} <= set(table["score"])
    assert table["r2_liability"].notna().any()
    assert table["n"][0] <= (prsight.table(compared_study, "participants")["split"] == "test").sum()
