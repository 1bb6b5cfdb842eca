"""Curves and tests by thirds of a score, in pooled cohorts that differ in both score and risk."""

from dataclasses import astuple, replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from related_cohorts import followed, relatives

from prsight.errors import NotEstimable
from prsight.outcomes.balance import balancing_weights
from prsight.outcomes.follow_up import FollowUp
from prsight.outcomes.incidence import Incidence
from prsight.outcomes.kaplan_meier import kaplan_meier, log_rank_p

HAZARDS = np.array([0.03, 0.15])


def pooled(seed):
    """Within a cohort the score means nothing."""
    rng, cohort = np.random.default_rng(seed), np.repeat([0, 1], 300)
    score = rng.normal(size=600) + cohort
    onset, end = rng.exponential(1 / HAZARDS[cohort]), rng.uniform(2, 14, 600)
    follow_up = FollowUp(np.zeros(600), np.minimum(onset, end), onset < end, np.zeros(600, bool))
    return follow_up, np.digitize(score, np.quantile(score, [1 / 3, 2 / 3])), cohort


def test_every_group_gets_the_mix_of_those_who_are_kept():
    _, groups, strata = pooled(0)
    strata = np.where((groups < 2) & (np.arange(600) % 10 == 0), 40, 5 * strata)
    weights, kept = balancing_weights(groups, strata), strata != 40
    assert not weights[~kept].any()
    for group in range(3):
        own = kept & (groups == group)
        assert weights[own].mean() == pytest.approx(1)
        assert np.average(strata[own], weights=weights[own]) == pytest.approx(strata[kept].mean())
    assert_array_equal(balancing_weights(groups, np.full(600, 9)), np.ones(600))


def test_cohorts_that_share_no_group_leave_no_curve_and_no_test():
    follow_up, _, cohort = pooled(0)
    with pytest.raises(NotEstimable):
        kaplan_meier(replace(follow_up, weights=balancing_weights(cohort, cohort)))
    assert np.isnan(log_rank_p(follow_up, cohort, cohort))


def test_the_stratified_test_is_calibrated_where_the_pooled_one_is_not():
    samples = [pooled(seed) for seed in range(400)]
    assert np.mean([log_rank_p(follow_up, groups) < 0.05 for follow_up, groups, _ in samples]) > 0.9
    assert 0.025 < np.mean([log_rank_p(*sample) < 0.05 for sample in samples]) < 0.08


def test_balanced_curves_cover_the_truth_where_plain_ones_do_not():
    truth, covered = np.exp(-6 * HAZARDS).mean(), []
    for seed in range(150):
        follow_up, groups, cohort = pooled(seed)
        top = replace(follow_up, weights=balancing_weights(groups, cohort)).take(groups == 2)
        curve, risk = kaplan_meier(top).on(np.array([6.0])), Incidence(top, 6).estimate()
        plain = Incidence(replace(top, weights=None), 6).estimate()
        covered.append(
            (
                curve.low[0] < truth < curve.high[0],
                *(each.low < 1 - truth < each.high for each in (risk, plain)),
            )
        )
    curve, risk, plain = np.mean(covered, axis=0)
    assert min(curve, risk) > 0.9
    assert plain < 0.4


def test_a_weight_of_zero_is_absence_and_the_scale_of_weights_is_nothing():
    people = relatives(0, 60, 4)
    absent = people.index % 3 == 0
    zeroed = followed(people.assign(weight=people["weight"] * ~absent / 1000), weights=True)
    dropped = followed(people[~absent], weights=True)
    assert_allclose(astuple(kaplan_meier(zeroed)), astuple(kaplan_meier(dropped)))
    assert_allclose(astuple(Incidence(zeroed, 6).estimate()), astuple(Incidence(dropped, 6).estimate()))


def test_a_weighted_curve_falls_to_zero_with_its_last_person():
    for seed in range(10):
        people = relatives(seed, 30, 2).assign(event=True, died=False, entry=0.0)
        follow_up = followed(people, weights=True)
        curve = kaplan_meier(follow_up)
        assert curve.survival[-1] == 0
        assert np.isnan(curve.low[-1]) and np.isfinite(curve.low[:-1]).all()
        assert Incidence(follow_up, 99).estimate().value == 1


def test_families_and_weights_follow_their_people():
    people = relatives(0, 60, 4)
    part = followed(people, weights=True).since(2).until(3).of_death()
    expected = people.query("exit > 2 and entry < 3")[["family", "weight"]]
    assert_array_equal(pd.DataFrame({"family": part.families, "weight": part.weights}), expected)
