"""Plain twins, properties and hard cases of the methods."""

from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from dementia_cohorts import by_age, by_years, simulate
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import binomtest

from prsight.errors import NotEstimable
from prsight.estimates import Estimate
from prsight.folds import Folds
from prsight.outcomes.accuracy import Accuracy, flag_out_of_fold
from prsight.outcomes.concordance import Ranking
from prsight.outcomes.cox import fit_cox
from prsight.outcomes.follow_up import FollowUp
from prsight.outcomes.incidence import Incidence
from prsight.outcomes.kaplan_meier import common_start, kaplan_meier
from prsight.outcomes.logistic import fit_logistic
from prsight.outcomes.risk_models import judge, out_of_fold_risks

seeds = st.integers(0, 10_000)


def intervals(*rows):
    entry, exit, event = np.array(rows, dtype=float).T
    return FollowUp(entry, exit, event == 1, event == 2)


def singletons(count):
    return Folds.of(np.arange(count))


@given(seeds)
def test_concordance_equals_counting_every_pair(seed):
    people = simulate(60, seed, decimals=0, rate=0.1)
    risk = people["score"].round().to_numpy()
    entry, exit, event, *_ = astuple(by_age(people))
    agreements = [
        (np.sign(risk[case] - risk[other]) + 1) / 2
        for case in np.flatnonzero(event)
        for other in range(len(people))
        if entry[other] < exit[case] <= exit[other] and not (event[other] and exit[other] == exit[case])
    ]
    assert Ranking(by_age(people)).concordance(risk).value == pytest.approx(np.mean(agreements))


@given(seeds)
def test_cox_ignores_row_order_origin_and_redundant_columns(seed):
    people = simulate(150, seed, decimals=0, rate=0.1)
    plain = fit_cox(people[["male", "score"]].to_numpy(), by_age(people)).effect(1)
    mixed = people.sample(frac=1, random_state=seed)
    columns = np.column_stack([np.ones(150), mixed["male"], 1 - mixed["male"], 1e6 + 2 * mixed["score"]])
    other = fit_cox(columns, by_age(mixed)).effect(3)
    assert (2 * other.beta, 2 * other.se) == pytest.approx((plain.beta, plain.se), abs=1e-6)


@given(seeds, st.floats(1, 12))
def test_dementia_death_and_neither_add_up_to_everyone(seed, horizon):
    follow_up = by_years(simulate(80, seed))
    risks = [Incidence(cause, horizon).estimate() for cause in (follow_up, follow_up.of_death())]
    either = FollowUp(follow_up.entry, follow_up.exit, follow_up.event | follow_up.died, np.zeros(80, bool))
    curve = kaplan_meier(either)
    neither = curve.survival[curve.times <= horizon][-1]
    assert risks[0].value + risks[1].value + neither == pytest.approx(1)
    assert all(0 <= risk.low <= risk.value <= risk.high <= 1 for risk in risks)


def test_firth_on_a_table_with_an_empty_cell_adds_a_half_to_each():
    exposed = np.repeat([1.0, 0.0, 0.0], [6, 8, 20])
    fit = fit_logistic(exposed[:, None], np.repeat([True, True, False], [6, 8, 20]))
    assert fit.firth
    assert fit.effect(0).ratio == pytest.approx((6.5 / 0.5) / (8.5 / 20.5), rel=1e-5)


def test_firth_maximises_the_penalised_likelihood():
    people = simulate(120, 1)
    outcome = people["event"].to_numpy() | (people["e4"] == 1).to_numpy()
    x = np.column_stack([np.ones(120), people["e4"] == 1, people["score"]])

    def loss(beta):
        p = expit(x @ beta)
        penalty = np.log(np.linalg.det(x.T @ np.diag(p * (1 - p)) @ x)) / 2
        return -np.log(np.where(outcome, p, 1 - p)).sum() - penalty

    fit = fit_logistic(x[:, 1:], outcome)
    assert fit.firth
    assert fit.effect(1).beta == pytest.approx(minimize(loss, np.zeros(3)).x[2], abs=1e-4)


def test_a_score_that_separates_gives_no_ratio():
    score = np.linspace(-2, 2, 200)[:, None]
    with pytest.raises(NotEstimable):
        fit_logistic(score, score[:, 0] > 0).effect(0)
    in_order = FollowUp(np.zeros(200), 3 - score[:, 0], np.ones(200, bool), np.zeros(200, bool))
    with pytest.raises(NotEstimable):
        fit_cox(score, in_order).effect(0)


def test_a_covariate_with_no_events_leaves_the_hazard_ratio_of_the_others():
    people = simulate(400, 2)
    spared = ~people["event"] & (people.index < 30)
    whole = fit_cox(np.column_stack([spared, people["score"]]), by_age(people)).effect(1)
    rest = fit_cox(people[["score"]][~spared].to_numpy(), by_age(people[~spared])).effect(0)
    assert astuple(whole) == pytest.approx(astuple(rest), abs=1e-4)


def test_medians_on_a_level_stretch_and_never_reached():
    assert kaplan_meier(intervals((0, 1, 1), (0, 2, 1), (0, 4, 1), (0, 5, 0))).median.value == 3
    assert np.isnan(kaplan_meier(intervals((0, 1, 1), (0, 2, 0), (0, 3, 0))).median.value)


def test_a_curve_ends_where_nobody_is_at_risk():
    curve = kaplan_meier(intervals((0, 1, 1), (0, 2, 0), *[(5, 6 + year, 1) for year in range(9)]))
    assert (list(curve.times), list(curve.survival)) == ([0, 1, 2], [1, 0.5, 0.5])


def test_curves_start_once_every_group_has_twenty_at_risk():
    early, late = (intervals(*[(first + year, 99, 0) for year in range(25)]) for first in (50, 60))
    assert common_start([early, late]) == 79
    with pytest.raises(NotEstimable):
        common_start([early, late.take(np.arange(19))])


def test_no_events_is_not_no_risk():
    risk = Incidence(intervals(*[(0, 6, 0)] * 30, *[(0, 1, 0)] * 50), 5).estimate()
    assert risk.with_interval == pytest.approx((0, 0, binomtest(0, 30).proportion_ci().high))


def test_accuracy_by_counting_and_by_bayes():
    flag = Accuracy(true_positives=30, false_negatives=10, false_positives=15, true_negatives=45)
    assert flag.sensitivity.with_interval == pytest.approx(
        (0.75, *binomtest(30, 40).proportion_ci(method="wilson"))
    )
    assert flag.positive_predictive_value(0.4).value == pytest.approx(30 / 45)
    assert flag.negative_predictive_value(0.4).value == pytest.approx(45 / 55)
    assert flag.positive_predictive_value(0.1).value == pytest.approx(0.075 / (0.075 + 0.9 * 0.25))
    assert np.isnan(Accuracy(0, 40, 0, 60).positive_predictive_value(0.3).value)


def test_relatives_share_a_fold_whatever_the_order():
    family = pd.Series(np.arange(300) // 3)
    shuffled = family.sample(frac=1, random_state=0)
    folds = pd.Series(Folds.of(family.to_numpy()).fold)
    assert folds.groupby(family).nunique().max() == 1
    assert list(folds.value_counts()) == [60] * 5
    assert list(folds[shuffled.index]) == list(Folds.of(shuffled.to_numpy()).fold)


def test_nobodys_outcome_reaches_their_own_prediction():
    people, folds = simulate(600, 3), singletons(600)
    columns, own = people[["entry", "score"]].to_numpy(), folds.fold == 0
    changed = people.assign(event=people["event"] ^ (own & ~people["died"]))
    before, after = (
        out_of_fold_risks([columns], columns, by_years(each).until(5), folds, 5)[0].risk
        for each in (people, changed)
    )
    assert_allclose(before[own], after[own])
    assert not np.allclose(before[~own], after[~own])
    flags = [flag_out_of_fold(columns, each["event"].to_numpy(), folds, 0.3) for each in (people, changed)]
    assert (flags[0][own] == flags[1][own]).all()


def verdicts(count, effect, runs):
    folds, found = singletons(count), []
    for seed in range(runs):
        people = simulate(count, seed, effect)
        follow_up, columns = by_years(people).until(5), people[["entry", "e4", "score"]].to_numpy()
        risks = out_of_fold_risks([columns[:, :2], columns], columns[:, :1], follow_up, folds, 5)
        before, after = (Ranking(follow_up, folds.fold).concordance(each.log_hazard) for each in risks)
        found.append(judge(after.minus(before).estimate(folds.families), follow_up.events))
    return pd.Series(found).value_counts(normalize=True)


def test_the_verdict_tells_a_gain_from_none_and_from_too_few_events():
    assert verdicts(2000, effect=0, runs=40)["no detectable gain"] >= 0.9
    assert verdicts(2000, effect=0.6, runs=10)["gain"] == 1
    assert verdicts(250, effect=0, runs=40)["too few events"] >= 0.9
    assert judge(Estimate(0.01, -0.01, 0.03), events=500) == "too few events"
